// The page's labels for the API's fields, conditions and jobs.

import { countOf, exactPercent, integer, scale } from "./formatting.js";

/**
 * What each field is called on its form, and so in messages about it.
 * @type {Record<string, string>}
 */
export const FIELD_LABELS = {
  absent: "Words for “not bought”",
  across: "Only between categories of",
  add_items: "Add as further items",
  algorithm: "Algorithm",
  antecedent_items: "Starting from these items",
  as_published: "Run it as its paper has it",
  basket_by: "Make one basket of each",
  best_effort: "Stop a long search early, and keep the shorter findings",
  bins: "Ranges for each column of numbers",
  catalog_key: "Catalogue’s item column",
  chance: "Chance means",
  columns: "Columns of items",
  consequent_items: "Leading to these items",
  dataset_id: "Data set",
  date_order: "Dates",
  customer_column: "Customer column",
  date_column: "Date column",
  decimal_mark: "Decimal mark",
  delimiter: "Separator",
  direction: "What to look for",
  discard_columns: "Columns to leave out",
  drop_redundant: "Leave out rules that a shorter rule explains",
  encoding: "Encoding",
  exclude_items: "Without these items",
  fill_down: "Fill blank baskets from above",
  footer_rows: "Rows to skip at the end",
  given: "Allowing for",
  header: "First row",
  hold_out: "Share to hold back",
  item_column: "Item column",
  items_column: "Column of whole baskets",
  keep_returns: "Keep returned items",
  keep_where: "Keep the job’s conditions",
  label_column: "Label column",
  layout: "Layout",
  level: "Treat as an item",
  list_brackets: "Lists are in brackets",
  list_separator: "Separator inside a list",
  lookup_key: "Column to join on",
  max_antecedent_length: "Most items before the arrow",
  max_basket_size: "Largest basket",
  max_consequent_length: "Most items after the arrow",
  max_length: "Most items together",
  max_p_value: "Significance level",
  min_confidence: "Least confidence",
  min_count: "Fewest baskets",
  min_length: "Fewest items together",
  min_lift: "Least lift",
  min_support: "Least share of baskets",
  must_contain: "With these items",
  overlap: "If a basket is in both",
  p_adjust: "Correction for many tests",
  padding: "Text that fills out rows",
  present: "Words for “bought”",
  price_column: "Unit price column",
  quantity_column: "Quantity column",
  rank_by: "Strongest by",
  repeated_headers: "Leave out repeated headers",
  row_names: "Rows have names",
  segment_by: "Split by",
  sheet: "Sheet",
  skip_columns: "Columns without items",
  strip_decimals: "Take 7.0 as 7",
  strip_quantities: "Take “2 x tea” as “tea”",
  subheader_rows: "Rows to skip below the header",
  target: "Which combinations",
  time_zone: "Time zone",
  title_rows: "Rows to skip at the top",
  top_k: "Number of commonest combinations",
  top_rules: "How many",
  transaction_column: "Basket column",
  value_column: "Line total column",
  weight_column: "Weight column",
  where: "Conditions",
  within: "Only inside one category of",
};

/** @type {Record<string, string>} */
const LAYOUTS = {
  long: "One item a row",
  baskets: "One basket a row",
  onehot: "One item a column",
  attributes: "Each cell is an attribute",
};

/** @type {Record<string, string>} */
const HEADERS = { true: "Names the columns", false: "Is data" };

/** @type {Record<string, string>} */
export const DATE_ORDERS = { day_first: "Day first", month_first: "Month first" };

/** @type {Record<string, string>} */
const DECIMAL_MARKS = { point: "Point, as in 1.50", comma: "Comma, as in 1,50" };

/**
 * The labels of each field's values.
 * @type {Record<string, Record<string, string>>}
 */
export const OPTION_LABELS = {
  layout: LAYOUTS,
  header: HEADERS,
  date_order: DATE_ORDERS,
  decimal_mark: DECIMAL_MARKS,
  delimiter: { ",": "Comma", ";": "Semicolon", "\t": "Tab", " ": "Space" },
  names: { exact: "Exactly as spelt" },
  overlap: { refuse: "Stop, and tell me", replace: "Keep the new one", merge: "Join the two" },
  rank_by: { excess: "Extra baskets", excess_value: "Extra money" },
  chance: { matched: "Baskets of the same size", independent: "Independent items" },
  p_adjust: { holm: "Holm", bonferroni: "Bonferroni", fdr: "False discovery rate", none: "None" },
};

/** The fields that the API takes as a share of 1, and the page as a percentage. */
export const isShare = (/** @type {string} */ name) => /(support|confidence|hold_out)$/.test(name);

/** @type {Record<string, string>} */
export const OPERATORS = {
  "=": "is",
  "!=": "is not",
  ">=": "is at least",
  ">": "is above",
  "<=": "is at most",
  "<": "is below",
  "~": "matches",
  "!~": "does not match",
};

/** @type {Record<string, string>} */
export const DATE_OPERATORS = {
  ...OPERATORS,
  ">=": "is on or after",
  ">": "is after",
  "<=": "is on or before",
  "<": "is before",
};

/** @type {Record<string, string>} */
export const TIME_OPERATORS = { ...OPERATORS, ">=": "is at or after", "<": "is before" };

/**
 * A `where` as its column, operator and value.
 * @param {Scalar} condition
 */
export function parseCondition(condition) {
  const [, column = "", operator = "=", value = ""] =
    /^(.*?)\s*(!=|>=|<=|!~|[=<>~])=?\s*(.*)$/s.exec(String(condition)) ?? [];
  return { column, operator, value };
}

/** @param {Fields[string]} values */
export const listOf = (values) => [values ?? []].flat().map(String);

/** @param {Scalar} condition */
export function conditionText(condition) {
  const { column, operator, value } = parseCondition(condition);
  const nonDateOperators = /^\d\d:\d\d/.test(value) ? TIME_OPERATORS : OPERATORS;
  const labels = /^\d{4}-\d\d-\d\d/.test(value) ? DATE_OPERATORS : nonDateOperators;
  return `${column} ${labels[operator]} ${value || "blank"}`;
}

/** @param {Job} job */
export const conditionsOf = (job) =>
  listOf(job.result?.other_where ?? job.parameters.where)
    .map(conditionText)
    .join(" and ");

/** An API name as words, for a name that has no label. */
export const humanize = (/** @type {string} */ name) =>
  name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

/** Adds a full stop, unless the text ends with one. */
export const withFullStop = (/** @type {string} */ text) => text.replace(/\.?$/, ".");

/** Lower case, without accents, and with single spaces in place of punctuation. */
export const normalizeForSearch = (/** @type {string} */ text) =>
  text
    .normalize("NFKD")
    .replace(/\p{Mark}/gu, "")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .toLowerCase();

/** Uses non-breaking hyphens, so that a date stays on one line. */
export const nonBreaking = (/** @type {string} */ text) => text.replaceAll("-", "\u2011");

/** @param {string} name */
export const fieldLabel = (name) => FIELD_LABELS[name] ?? humanize(name);

/** @type {Record<string, string>} */
const YES_OR_NO = { true: "Yes", false: "No" };

/**
 * One of a field's values, as the page words it.
 * @param {string} name
 * @param {string} value
 */
export function optionText(name, value) {
  if (name === "where") return conditionText(value);
  return OPTION_LABELS[name]?.[value] ?? YES_OR_NO[value] ?? value;
}

/** A column, or a date column with its period, such as `Date:month`. */
export const periodText = (/** @type {string} */ column) =>
  column.replace(/(.*):(year|quarter|month|week|weekday|day|hour)$/, "$2 of $1");

/**
 * A field and its value as a form shows them, such as “Least confidence” set to 40%.
 * @param {string} name
 * @param {string} value
 */
export function settingText(name, value) {
  const option = OPTION_LABELS[name]?.[value] ?? YES_OR_NO[value];
  const shown = isShare(name) ? `${scale(value, 100)}%` : value;
  return `“${fieldLabel(name)}” set to ${option ? `“${option}”` : shown}`;
}

// Text between quotes is the user's own, and stays as it is.
const QUOTED = /((?<!\w)'[^']*'(?!\w))/;
/** @param {string} text */
export const withoutQuotations = (text) => text.replace(new RegExp(QUOTED, "g"), "");
// The parameter `where`, and what may stand before it. In "where its cell ends" it is a plain word.
const WHERE = /(own |its |'s |\ba )?\bwhere\b(?! (?:an?|all|each|its?|no|the\w*)\b)(=)?/g;
// Such as "max_length" or "target=closed".
const PARAMETER = /\b([a-z]+(?:_[a-z]+)+|[a-z]+(?==))(?:=(\w+(?:[./]\w+)*)(?![\w=<>~]))?/g;

/** @type {(match: string, name: string, value?: string) => string} */
function labelParameter(match, name, value) {
  if (!FIELD_LABELS[name]) return match;
  if (value) return settingText(name, value);
  return name.includes("_") ? `“${FIELD_LABELS[name]}”` : match;
}

/** @type {(match: string, before?: string, equals?: string) => string} */
const labelWhere = (_, before, equals) =>
  `${before ?? (equals ? "the " : "a ")}condition${equals ? " " : ""}`;

/** @param {string} text */
const labelParameters = (text) =>
  text
    .replace(WHERE, labelWhere)
    .replaceAll("with base_id", "under “Data”")
    .replace(PARAMETER, labelParameter);

/**
 * A message from the API, with each parameter's name replaced by its field's label.
 * @param {string} text
 */
export const withFieldLabels = (text) =>
  text
    .split(QUOTED)
    .map((part, index) => (index % 2 ? part : labelParameters(part)))
    .join("")
    .replace(/^(a|the)(?= condition)/, humanize);

/** @type {Record<string, string>} */
const OPERATOR_PREFIXES = {
  "=": "",
  "~": "",
  "!=": "Not ",
  "!~": "Not ",
  ">=": "From ",
  "<": "Before ",
};

/**
 * What to call a comparison's two sides.
 * @param {Job} job
 * @returns {[string, string]}
 */
export function comparisonSideNames({ parameters, result }) {
  const conditions = listOf(parameters.where);
  const jobSide = result?.shared_transactions ? "Overall" : "Original";
  if (parameters.segment_by) return [jobSide, "In the segment"];
  if (conditions.length !== 1)
    return [jobSide, conditions.length ? "Chosen baskets" : "Other data"];
  const { operator, value } = parseCondition(String(conditions[0]));
  const prefix = OPERATOR_PREFIXES[operator];
  const isClear = prefix !== undefined && Number.isNaN(Number(value)) && value.length <= 20;
  return [jobSide, isClear ? prefix + value : "Chosen baskets"];
}

/**
 * What a job is, in a few words.
 * @param {Job} job
 */
export function jobTitle(job) {
  const { kind, parameters } = job;
  if (kind === "comparison") {
    const segments = periodText(String(parameters.segment_by ?? ""));
    return segments ? `Comparison by ${segments}` : `Comparison: ${comparisonSideNames(job)[1]}`;
  }
  if (kind === "sequences") return "What is bought later";
  if (parameters.goal === "substitutes") return "Substitutes";
  if (kind !== "mining") return humanize(kind);
  if (parameters.direction === "negative") return "Pairs that avoid each other";
  if (parameters.top_rules) return "Strongest findings";
  return parameters.min_confidence == null ? "Combinations" : "Rules above thresholds";
}

/**
 * The parameters that tell a job from others with the same title.
 * @param {Job} job
 */
export function jobDetails({ kind, parameters }) {
  const minCount = integer(Number(parameters.min_count));
  return [
    ...listOf(parameters.where).map(conditionText),
    ...listOf(parameters.basket_by).map((column) => `a basket for each ${periodText(column)}`),
    parameters.level && `by ${listOf(parameters.level).join(" › ")}`,
    ...listOf(parameters.add_items).map((column) => `with ${periodText(column)} as items`),
    ...listOf(parameters.given).map((column) => `allowing for ${periodText(column)}`),
    parameters.rank_by === "excess_value" && "by extra money",
    parameters.chance === "independent" && "against independent items",
    parameters.personal && "personal",
    parameters.max_basket_size &&
      `baskets of up to ${countOf(Number(parameters.max_basket_size), "item")}`,
    parameters.min_count &&
      (kind === "sequences"
        ? `by ${minCount} customers or more`
        : `in ${minCount} baskets or more`),
    parameters.days && `within ${countOf(Number(parameters.days), "day")}`,
    parameters.min_support &&
      `in ${exactPercent(Number(parameters.min_support))} of baskets or more`,
    parameters.min_confidence &&
      `confidence from ${exactPercent(Number(parameters.min_confidence))}`,
    parameters.min_lift && `lift from ${parameters.min_lift}`,
    Number(parameters.min_length) > 1 && `at least ${parameters.min_length} items together`,
    parameters.max_length && `up to ${countOf(Number(parameters.max_length), "item")} together`,
    parameters.target && parameters.target !== "frequent" && `${parameters.target} only`,
    parameters.across && `across ${parameters.across}`,
    Number(parameters.hold_out || 1) < 1 &&
      `${exactPercent(Number(parameters.hold_out))} held back`,
    parameters.within && `within ${parameters.within}`,
  ].flatMap((labels) => (labels ? [String(labels)] : []));
}

/**
 * What has been added to a data set, which tells its versions apart.
 * @param {Profile} profile
 */
export function additionsText({ read_as: read, catalog, lookups = [] }) {
  const additions = [
    read.label_column && "labels",
    (read.price_column || read.value_column) && "money",
    catalog && "a catalogue",
    ...lookups.map(({ joins_on }) => `a table by ${joins_on}`),
  ];
  const labels = additions.filter(Boolean).join(", ");
  return labels && `with ${labels}`;
}

/** @param {Resource} resource */
export const nameOf = (resource) => resource.names[0] ?? resource.filename;
