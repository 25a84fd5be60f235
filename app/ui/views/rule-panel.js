// One rule: its count beside the expected one, its money, segments, customers and receipts.

import { itemAddress, ruleKey } from "../core/address.js";
import { get, pageError } from "../core/api.js";
import { bar, definitionList, h, note, section, setChildren } from "../core/dom.js";
import { countOf, integer, money, multiplier, percent, threeDigits } from "../core/formatting.js";
import { withTemporaryJob } from "../core/jobs.js";
import { conditionsOf, listOf, withFullStop } from "../core/labels.js";
import { anonymousBasketsNote } from "../parts/anonymous-baskets.js";
import { categoriesText, sideCategories } from "../parts/columns.js";
import { comparedColumns } from "../parts/comparison-columns.js";
import { dateQuestion } from "../parts/dataset-versions.js";
import { select } from "../parts/forms.js";
import { isNegativeRule, joinWithAnd, sideNames, withArrow } from "../parts/items.js";
import { formatMeasure, roughCount } from "../parts/measures.js";
import { asyncContent, asyncSlot } from "../parts/messages.js";
import { receipts } from "../parts/receipts.js";
import { tabbedSections } from "../parts/sections.js";
import { segmentOptions } from "../parts/selection.js";
import { plainTable, table } from "../parts/table.js";
import { ruleCustomers } from "./rule-customers.js";

const MAX_SEGMENTS = 100;
const OTHER_MEASURES = {
  support: ["Support", "The share of all baskets that hold it all"],
  leverage: ["Leverage", "That share, less what independent items would give"],
  conviction: ["Conviction", "How many times as often it would fail with independent sides"],
  zhangs_metric: ["Zhang’s metric", "From −1, never together, to 1, only together"],
  jaccard: ["Jaccard", "Of the baskets with either side, the share with both"],
  certainty: ["Certainty", "How much of the way from independent to always it goes"],
  kulczynski: ["Kulczynski", "The mean of how often it holds in each direction"],
  cosine: ["Cosine", "The geometric mean of the same two"],
  p_value: [
    "p-value",
    "How likely so many are with independent sides, had only this rule been tried",
  ],
};

/**
 * @param {ViewContext} context
 * @param {string} only The rule, as the address has it.
 */
export async function rulePanel(context, only) {
  const { comparison, signal } = context;
  const path = context.job?.links.rules;
  /** @type {Row | undefined} */
  const rule = path && (await get(path, { only, measures: "all", limit: 1 }, signal)).results[0];
  if (!rule)
    throw pageError("This job has no such rule", "Close this, and choose one from the list.");
  const [left, right] = sideNames(rule);
  /** @type {(items: string[] | undefined, names: string[], look: string) => Child} */
  const links = (items, names, look) =>
    items?.map((item, index) => [
      h(
        "a",
        { class: `chip ${look}`, href: itemAddress(item), title: item },
        h("bdi", {}, names[index]),
      ),
      " ",
    ]);
  return [
    h(
      "h2",
      {},
      withArrow(
        rule,
        links(rule.antecedent, left, ""),
        links(rule.consequent, right, isNegativeRule(rule) ? "" : "then"),
      ),
    ),
    h(
      "p",
      {},
      `Of the ${countOf(Number(rule.antecedent_count), "basket")} with ${joinWithAnd(left)}, `,
      isNegativeRule(rule) && "only ",
      h("strong", {}, percent(Number(rule.confidence))),
      withFullStop(` also have ${joinWithAnd(right)}`),
    ),
    categories(context, rule),
    againstExpected(context, rule, joinWithAnd(right)),
    figures(context, rule, joinWithAnd(right)),
    tabbedSections([
      comparison && [
        "Compared",
        () => asyncContent(signal, (own) => comparedRows(comparison, rule, own)),
      ],
      ["Receipts", () => ruleReceipts(context, rule, joinWithAnd(right))],
      !comparison &&
        Boolean(context.profile.read_as.customer_column) && [
          "Customers",
          () => ruleCustomers(context, rule),
        ],
      !comparison &&
        segmentOptions(context.profile).length > 0 && [
          "Where it holds",
          () => bySegment(context, rule),
        ],
      ["Measures", () => moreMeasures(rule)],
    ]),
  ];
}

/**
 * The categories of a rule's two sides, once they have loaded.
 * @param {ViewContext} context
 * @param {Row} rule
 */
function categories(context, rule) {
  const columns = sideCategories(context, rule);
  if (!columns.length) return undefined;
  const line = note("…");
  get(String(context.job?.links.rules), { only: ruleKey(rule), columns, limit: 1 }).then(
    ({ results }) => setChildren(line, categoriesText(results[0], columns)),
    // The job's data set may have been deleted.
    () => line.remove(),
  );
  return line;
}

/**
 * @param {ViewContext} context
 * @param {Row} rule
 * @param {string} consequent
 */
function figures(context, rule, consequent) {
  /** @type {(title: string, name: string) => [string, Child]} */
  const figure = (title, name) => [title, rule[name] != null && formatMeasure(rule, name)];
  const pairs = [
    figure("Customers", "customers"),
    figure("Money of these items", "value"),
    /** @type {[string, Child]} */ ([
      `Of that, ${consequent}`,
      rule.value != null && money(Number(rule.consequent_value)),
    ]),
    ...(isNegativeRule(rule) ? [] : [figure("Extra money", "excess_value")]),
  ];
  if (!pairs.some(([, value]) => value)) return undefined;
  const items = [...listOf(rule.antecedent), ...listOf(rule.consequent)];
  const anonymous = rule.customers != null && anonymousBasketsNote(context, items);
  return h("section", {}, definitionList(pairs, "figures"), anonymous);
}

/** @param {Row} rule */
function moreMeasures(rule) {
  /** @param {string} name */
  function formatValue(name) {
    const value = rule[name];
    if (typeof value !== "number") return "Infinite";
    if (name === "p_value" && value < 1e-4) return "Under 0.0001";
    return value && Math.abs(value) < 1e-4 ? value.toExponential(1) : threeDigits(value);
  }
  return table(
    [
      { title: "Measure", isText: true, cell: ([, [title, help]]) => [title, note(help)] },
      { title: "Value", cell: ([name]) => formatValue(name) },
    ],
    Object.entries(OTHER_MEASURES),
  );
}

/**
 * @param {ViewContext} context
 * @param {Row} rule
 * @param {string} consequent
 */
function againstExpected({ baskets, job }, rule, consequent) {
  const baseRate = Number(rule.consequent_count) / baskets;
  const alike = ["size", ...listOf(job?.parameters.given)];
  // Only findings are judged against chance. Other rules have just their lift.
  const isFinding = rule.expected != null;
  const expected = Number(rule.expected ?? baseRate * Number(rule.antecedent_count));
  const most = Math.max(rule.count, expected);
  /** @type {(title: string, count: number, look?: string) => Child} */
  const line = (title, count, look) => [
    h("span", {}, title),
    bar(count / most, look),
    h("strong", {}, roughCount(count)),
  ];
  return section(
    isFinding ? "Against chance" : "Lift",
    h(
      "div",
      { class: "lines" },
      line("Baskets together", rule.count),
      line(isFinding ? "By chance" : "If independent", expected, "faint"),
    ),
    note(
      isFinding &&
        job?.parameters.chance === "matched" &&
        `Chance is what baskets of the same ${joinWithAnd(alike)} would give. `,
      `They meet ${multiplier(Number(rule.lift))} as often as independent items would (their lift), since ` +
        withFullStop(`${percent(baseRate)} of all baskets have ${consequent}`),
    ),
  );
}

/**
 * A rule's rows in a comparison: periods in their order, and other segments from the largest down.
 * @param {Job} comparison
 * @param {Row} rule
 * @param {AbortSignal} signal
 */
async function comparedRows(comparison, rule, signal) {
  const by = comparison.parameters.segment_by;
  const isColumn = comparison.dataset?.columns.some(({ name }) => name === by);
  const sort = isColumn ? "-other_antecedent_count" : null;
  const query = { only: ruleKey(rule), min_other_antecedent_count: 1, sort, limit: MAX_SEGMENTS };
  /** @type {Page<Row>} */
  const { results, total } = await get(String(comparison.links.rules), query, signal);
  if (!total) return note("None of the compared baskets has this rule’s first items.");
  const { segment, own, other, baskets, verdict } = comparedColumns(comparison);
  const columns = by ? [segment, baskets, { ...other, title: "How often" }] : [own, other, baskets];
  return [
    plainTable(
      [...columns, verdict].map((column) => ({ ...column, term: undefined })),
      results,
    ),
    total > results.length && note(`The first ${results.length} of ${integer(total)}.`),
  ];
}

/**
 * @param {ViewContext} context
 * @param {Row} rule
 */
function bySegment(context, rule) {
  const { job, profile, signal } = context;
  const { node, load } = asyncSlot(signal, "Counting…");
  const contains = [...(rule.antecedent ?? []), ...(rule.consequent ?? [])];
  const show = () =>
    load((signal) => {
      const fields = { segment_by: choice.value, contains, max_length: contains.length };
      return withTemporaryJob(`${job?.links.self}/comparisons`, fields, signal, (comparison) =>
        comparedRows(comparison, rule, signal),
      );
    });
  const choice = select(null, segmentOptions(profile), null, {
    "aria-label": "Split by",
    change: show,
  });
  show();
  const words =
    "Each against the rest, for this rule alone. Compare tests every rule at once, and so is stricter.";
  return [h("div", {}, choice), note(words), node, dateQuestion(context)];
}

/**
 * @param {ViewContext} context
 * @param {Row} rule
 * @param {string} consequentText The name of its consequent.
 */
function ruleReceipts(context, { antecedent = [], consequent = [], count }, consequentText) {
  const node = h("div", { class: "stack" });
  const all = { contains: [...antecedent, ...consequent] };
  const missed = { contains: antecedent, excludes: consequent };
  const { comparison } = context;
  const from = comparison && {
    ...context,
    datasetId: comparison.dataset_id,
    profile: /** @type {Profile} */ (comparison.dataset),
    transactions: String(comparison.links.transactions),
  };
  const conditions = comparison && conditionsOf(comparison);
  const show = () =>
    setChildren(node, receipts(from ?? context, choice.value === "all" ? all : missed));
  /** @type {[string, string][]} */
  const options = [["all", "Baskets with all of these"]];
  // `excludes` drops baskets with any of its items, so it finds exceptions only for one item.
  if (consequent.length === 1) options.push(["missed", `Those that lack ${consequentText}`]);
  const choice = select(null, options, count ? "all" : "missed", {
    "aria-label": "Which receipts",
    change: show,
  });
  show();
  return [
    conditions && note(`Only those where ${conditions}.`),
    options.length > 1 && h("div", {}, choice),
    node,
  ];
}
