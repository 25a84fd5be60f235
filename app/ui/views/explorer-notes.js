// The notes around the explorer's rows: how to read them, what they lack, and where to go next.

import { addressWith, withQuery } from "../core/address.js";
import { h, note } from "../core/dom.js";
import { countOf, integer, multiplier, percent } from "../core/formatting.js";
import { clearCategories, moneyColumns } from "../parts/categories.js";
import { FEW_BASKETS, SIGNIFICANT } from "../parts/comparison-columns.js";
import { joinWithAnd, sideNames } from "../parts/items.js";
import { askAddress } from "./ask.js";

/**
 * Links to further questions that this data can answer.
 * @param {JobContext} context
 */
export function nextSteps(context) {
  const { read_as: read, catalog, items } = context.profile;
  const { direction, across, within } = context.job.parameters;
  const lacksMoney = read.layout === "long" && !(read.price_column || read.value_column);
  const moneyLink = h(
    "a",
    { href: `${context.path}/data?to=money` },
    "say which column is the money",
  );

  const isNegative = direction === "negative";
  const categories = across || within ? [] : clearCategories(context);
  /** @param {string} parameter */
  const links = (parameter) =>
    categories.map((name, index) => [
      index > 0 && " or ",
      h("a", { href: askAddress(context, { [parameter]: name }) }, name),
    ]);
  const missingItemsText =
    catalog &&
    catalog.missing_items > 0 &&
    ` The catalogue lacks ${integer(catalog.missing_items)} of the ${integer(items)} items.`;
  const questions = isNegative
    ? ["To see which alternatives avoid each other, keep to products of the same ", links("within")]
    : [
        "See which whole categories go together, by ",
        links("level"),
        ". Or see the products that lead from one ",
        links("across"),
        " to another",
      ];
  return [
    isNegative &&
      note("These pairs avoid each other. Often they suit different shoppers, or different trips."),
    lacksMoney &&
      moneyColumns(context.profile).length > 0 &&
      note("To see what each rule is worth, ", moneyLink, "."),
    categories.length > 0 && note(questions, ".", missingItemsText),
  ];
}

/**
 * States the job's threshold, since sorting by money cannot show combinations below it.
 * @param {JobContext} context
 */
export function thresholdNote(context) {
  const { result, parameters } = context.job;
  const minCount = Number(result?.min_count);
  const lower = askAddress(context, {
    min_count: Math.ceil(minCount / 2),
    min_confidence: parameters.min_confidence ?? 0.1,
  });
  return h(
    "small",
    {},
    parameters.top_k ? "These are only the commonest: each" : "Each of these",
    ` is in ${countOf(minCount, "basket")} or more.`,
    minCount > 1 && [" For rarer ones, ", h("a", { href: lower }, "lower the threshold"), "."],
  );
}

/**
 * @param {Page<Row>} page
 * @param {string} noun
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 */
export async function changeSummary({ total }, noun, fetchPage) {
  const count = async (/** @type {Fields} */ filters) =>
    (await fetchPage({ ...filters, other_lacks_item: false, limit: 1, sort: null })).total;
  const changed = { max_adjusted_change_p_value: SIGNIFICANT };
  const [stronger, weaker, unchanged] = await Promise.all([
    count({ ...changed, min_confidence_change: 0 }),
    count({ ...changed, max_confidence_change: 0 }),
    count({
      min_adjusted_change_p_value: SIGNIFICANT + 1e-9,
      min_other_antecedent_count: FEW_BASKETS,
    }),
  ]);
  const undecided = total - stronger - weaker - unchanged;
  return h(
    "p",
    {},
    `Of ${countOf(total, noun)}: `,
    h("strong", {}, `${integer(stronger)} stronger, ${integer(weaker)} weaker`),
    `, ${integer(unchanged)} with no clear difference`,
    undecided > 0 && `, and ${integer(undecided)} with too few baskets to tell`,
    ".",
  );
}

/**
 * Warns that sorting only reorders the strongest findings, and cannot bring in other rules.
 * @param {JobContext} context
 * @param {string} sort
 */
export function strongestOnlyNote(context, sort) {
  const byMoney = h(
    "a",
    { href: `${context.path}/itemsets?min_length=2&sort=-value` },
    "see the commonest combinations by money",
  );
  return h(
    "small",
    {},
    `This only reorders the ${context.job.parameters.top_rules} strongest findings. For others, `,
    sort === "-value" && [byMoney, " or "],
    h(
      "a",
      { href: askAddress(context, { min_confidence: 0.1 }) },
      "ask for every rule above thresholds",
    ),
    ".",
  );
}

/** @param {Row | undefined} rule */
export function howToReadNote(rule) {
  if (!rule) return undefined;
  const [left, right] = sideNames(rule).map(joinWithAnd);
  return note(
    `Read the first row as: ${percent(Number(rule.confidence))} of the baskets with ${left} also ` +
      `have ${right}, which is ${multiplier(Number(rule.lift))} as often as in all baskets (its lift). ` +
      "Open any row for more.",
  );
}

/**
 * @param {JobContext} context
 * @param {string} noun
 * @param {URLSearchParams} address
 */
export function noMatchesNote(context, noun, address) {
  const unfiltered = withQuery(location.hash.replace(/\?.*/s, ""), { look: address.get("look") });
  const item = address.get("contains");
  return h(
    "p",
    { class: "empty" },
    `No ${noun} of this job passes these filters. `,
    h("a", { href: unfiltered }, "Clear the filters"),
    item &&
      !context.job.source_job_id && [
        ", or ",
        h("a", { href: addressWith({ item }) }, "see what goes with the item"),
      ],
    ".",
  );
}
