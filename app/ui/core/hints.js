// The API's hints and problems in the page's words. Only their codes and data are read, so the API
// is free to reword its sentences.

import { countOf, integer, percent } from "./formatting.js";
import {
  conditionText,
  fieldLabel,
  listOf,
  OPTION_LABELS,
  settingText,
  withFieldLabels,
} from "./labels.js";

const listFormat = new Intl.ListFormat("en-GB");

/** @param {string[]} names */
export const quotedList = (names) => listFormat.format(names.map((name) => `“${name}”`));

/**
 * @param {Hinted} source
 * @returns {Hint[]}
 */
export const hintsOf = ({ hints, hint_details }) =>
  hint_details.map((detail, index) => ({ ...detail, sentence: hints[index] ?? "" }));

/**
 * The fields with a hint's change made. A null removes a field, and a list adds to it, in
 * its own order.
 * @param {Fields} fields
 * @param {Fields} change
 */
export function applyChange(fields, change) {
  const changed = { ...fields };
  for (const [name, value] of Object.entries(change)) {
    if (value === null) delete changed[name];
    else if (!Array.isArray(value)) changed[name] = value;
    else changed[name] = [...listOf(fields[name]).filter((old) => !value.includes(old)), ...value];
  }
  return changed;
}

/**
 * A sentence that says what a change would give, or nothing if there is no change.
 * @param {Fields | null} change
 * @param {string} outcome
 */
function changeText(change, outcome) {
  if (!change) return "";
  const settings = Object.entries(change)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => settingText(name, String(value)));
  return settings.length ? ` With ${listFormat.format(settings)}, ${outcome}.` : "";
}

/** @param {string[]} nearest */
const didYouMean = (nearest) => (nearest.length ? ` The nearest: ${quotedList(nearest)}.` : "");

/** @param {Hint["values"]} values */
const outsizedBaskets = ({ baskets, size, share_of_baskets, share_of_pairs }) =>
  `${countOf(baskets, "basket")} of over ${countOf(size, "item")} (${percent(share_of_baskets)}), with ${percent(share_of_pairs)} of all pairs of items`;

/**
 * By code. A hint is not here if its own sentence suits the page, or says more than its values.
 * @type {Record<string, (values: Hint["values"], change: Fields | null) => string>}
 */
const HINT_TEXTS = {
  all_transactions_shared: () =>
    "All the job’s baskets are in the compared data too, so none is left to test a change against. To test one, compare with one period or group.",
  change_not_testable: () =>
    "No change is tested, because some of these baskets made the rules and the job’s data set has gone. Compare with new baskets only, or make the job again.",
  filter_column_missing: ({ where, column }) =>
    `The job’s condition “${conditionText(where)}” is not applied to the compared data, which has no column “${column}”.`,
  filter_keeps_nothing: ({ where, nearest }) =>
    `The condition “${conditionText(where)}” keeps no row.${didYouMean(nearest)}`,
  filter_removes_nothing: ({ where, nearest }) =>
    `The condition “${conditionText(where)}” removes no row.${didYouMean(nearest)}`,
  filters_not_kept: ({ where }) =>
    `The compared data is not narrowed by the job’s ${quotedList(where.map(conditionText))}.`,
  findings_below_thresholds: () =>
    "There are findings, but none is as sure or as strong as was asked. Try it without those limits.",
  findings_explained_by_customers: () =>
    "There are no findings: what stands out comes from too few customers, who bought the same items again and again. Try it with each of their trips counted.",
  findings_explained_by_given: () =>
    "There are no findings: the columns that were allowed for explain them all. Try it without those.",
  findings_explained_by_size: () =>
    "There are no findings against baskets of the same size: either the sizes explain how often items meet, or they vary too little to tell. Try it with no notice taken of sizes.",
  findings_given_up: ({ searched_length }) =>
    `Only combinations of up to ${searched_length} items were searched: very many longer ones are common, and few stand out.`,
  item_may_be_missing_value: ({ item }) =>
    `“${item}” is read as an item. It may only mean that there was none.`,
  level_merges_names: ({ parent, names, examples }) =>
    `A name that is under several values of “${parent}” counts as one item. That goes for ${countOf(names, "name")}, such as ${quotedList(examples)}. Try it with them kept apart.`,
  lookup_lacks_keys: ({ column, missing_keys, keys, examples }) =>
    `The table by “${column}” lacks ${integer(missing_keys)} of its ${countOf(keys, "value")}, such as ${quotedList(examples)}. Their cells in the table’s columns are blank.`,
  maximal_itemsets_too_long: () =>
    `Every maximal combination has more items than “${fieldLabel("max_length")}” allows. Try it without that limit.`,
  mostly_returns: ({ column }) =>
    `Most rows were left out as returns, since “${column}” is 0 or less. They may be sales.`,
  no_findings: ({ transactions }, change) =>
    `There are no findings: in ${countOf(transactions, "basket")}, nothing that was asked for stands out from chance.${changeText(change, "there are rules, which may be luck")}`,
  no_itemsets: () => "No threshold gives a combination of the kind that was asked for.",
  no_partners_within: () =>
    "No item has a partner in its own category, so there are no rules. Try it across categories.",
  no_quantity: () => "There is no quantity column, so a line’s money is its price, once.",
  no_rules: (_, change) => {
    if (!change) return "No threshold gives a rule of the kind that was asked for.";
    const test = "max_p_value" in change ? " Try it without the significance test." : "";
    return `No rule passes these settings.${test}${changeText(change, "there are some")}`;
  },
  no_sequences: ({ min_count, days }, change) =>
    `Nothing was bought by ${countOf(min_count, "customer")} within ${countOf(days, "day")} of something else. Try it with ${change?.days ? "more days" : "fewer customers"}, or by category.`,
  other_side_lacks_items: ({ missing_items, items, examples }) =>
    `The compared data lacks ${integer(missing_items)} of the rules’ ${countOf(items, "item")}, such as ${quotedList(examples)}. A rule with such an item cannot hold there.`,
  outsized_baskets: (values, change) =>
    `A few very large baskets hold most of the pairs: ${outsizedBaskets(values)}.${changeText(change, "you see what holds without them")}`,
  outsized_baskets_left_out: (values) =>
    `“${fieldLabel("max_basket_size")}” left out ${outsizedBaskets(values)}.`,
  price_may_be_total: ({ price_column, quantity_column }) =>
    `“${price_column}” rises in step with “${quantity_column}”, so it seems to be the line’s total. Multiplying the two counts the quantity twice.`,
  threshold_too_high: ({ best_count }, change) =>
    `The threshold is too high: the commonest combination is in ${countOf(best_count, "basket")}.${changeText(change, "there are some")}`,
  times_in_utc: ({ columns }) =>
    `The times in ${quotedList(columns)} are in UTC, so their days and hours may not be the shop’s.`,
  unknown_item: ({ item, nearest }) =>
    `“${item}” was not left out, since it is not one of this job’s items.${didYouMean(nearest)}`,
};

/** @param {Hint} hint */
export const hintText = ({ code, values, change, sentence }) =>
  HINT_TEXTS[code]?.(values, change) ?? withFieldLabels(sentence);

/**
 * By code, for the problems whose own sentence is about requests and routes.
 * @type {Record<string, string>}
 */
const PROBLEM_TEXTS = {
  already_ended: "It ended before it could be stopped.",
  forbidden: "The key that you signed in with does not allow this.",
  in_use: "It has a name, or a job that needs it is still running. Reload the page to see which.",
  not_found: "It has been deleted, or has expired.",
  unauthorized: "Your session had ended, so this was not done. Try it again.",
};

/** @param {Problem} problem */
export function problemText({ code, detail, min_count_that_fits }) {
  if (!min_count_that_fits) return PROBLEM_TEXTS[code] ?? withFieldLabels(detail);
  const fits = changeText({ min_count: min_count_that_fits }, "they fit");
  return `There are more combinations than this server allows.${fits} Or ask for shorter ones, or only for closed or maximal ones.`;
}

/**
 * The text of a button that makes a problem's change.
 * @param {Fields} change
 */
export function changeAction({ discard_columns, where, overlap }) {
  if (discard_columns) return `Leave out ${quotedList(listOf(discard_columns))}`;
  if (where) return `Read only lines where ${listFormat.format(listOf(where).map(conditionText))}`;
  return OPTION_LABELS.overlap?.[String(overlap)] ?? "Try it";
}
