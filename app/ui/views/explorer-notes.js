// The notes around the explorer's rows: how to read them, what they lack, and where to go next.

import { addressWith, withQuery } from "../core/address.js";
import { h, note } from "../core/dom.js";
import { countOf, integer, multiplier, percent } from "../core/formatting.js";
import { clearCategories, moneyColumns } from "../parts/categories.js";
import { isNegativeRule, joinWithAnd, sideNames } from "../parts/items.js";
import { hasSubstitutes, roughCount } from "../parts/measures.js";
import { askAddress } from "./ask.js";

/** @type {[Verdict, string][]} */
const OTHER_VERDICTS = [
  ["unclear", "with no clear difference"],
  ["too_few", "with too few baskets to tell"],
  ["not_sold", "with an item that was not sold there"],
  ["untested", "not tested"],
];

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
 * How many of a comparison's rows have each verdict.
 * @param {Page<Row>} page
 * @param {string} noun
 * @param {URLSearchParams} address
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 */
export async function changeSummary({ total, results }, noun, address, fetchPage) {
  const wanted = address.getAll("verdict");
  /** @param {Verdict} verdict */
  const count = async (verdict) =>
    wanted.length && !wanted.includes(verdict)
      ? 0
      : (await fetchPage({ verdict, limit: 1, sort: null })).total;
  const [stronger, weaker, ...others] = await Promise.all([
    count("stronger"),
    count("weaker"),
    ...OTHER_VERDICTS.map(async ([verdict, words]) => {
      const rows = await count(verdict);
      return rows ? `${integer(rows)} ${words}` : "";
    }),
  ]);
  const rest = others.filter(Boolean);
  return h(
    "p",
    {},
    `Of ${countOf(total, noun)}: `,
    h("strong", {}, `${integer(stronger)} stronger, ${integer(weaker)} weaker`),
    rest.map((words, index) => `, ${index > 0 && index === rest.length - 1 ? "and " : ""}${words}`),
    ".",
    results.some(isNegativeRule) &&
      " These pairs avoid each other, so one is stronger where its items meet less often.",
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
  const byExtraMoney = h(
    "a",
    { href: askAddress(context, { rank_by: "excess_value" }) },
    "search for the most extra money",
  );
  return h(
    "small",
    {},
    `This only reorders the ${context.job.parameters.top_rules} strongest findings. For others, `,
    sort === "-value" && [byMoney, " or "],
    sort === "-excess_value" && [byExtraMoney, " or "],
    h(
      "a",
      { href: askAddress(context, { min_confidence: 0.1 }) },
      "ask for every rule above thresholds",
    ),
    ".",
  );
}

/**
 * @param {Job} job
 * @param {Row | undefined} rule
 */
export function howToReadNote(job, rule) {
  if (!rule) return undefined;
  const [left, right] = sideNames(rule).map(joinWithAnd);
  const share = percent(Number(rule.confidence));
  const baskets = countOf(rule.count, "basket");
  const byChance = `where chance would give ${roughCount(Number(rule.expected))}`;
  /** @type {[applies: boolean, reading: string][]} */
  const readings = [
    [
      job.kind === "sequences",
      `${share} of the customers who bought ${left} bought ${right} within ${job.parameters.days} days after`,
    ],
    [hasSubstitutes(job), `${right} can replace ${left}`],
    [isNegativeRule(rule), `${left} and ${right} meet in ${baskets}, ${byChance}`],
    [
      rule.expected != null,
      `${share} of the baskets with ${left} also have ${right}. That is ${baskets}, ${byChance}`,
    ],
  ];
  const reading =
    readings.find(([applies]) => applies)?.[1] ??
    `${share} of the baskets with ${left} also have ${right}, which is ${multiplier(Number(rule.lift))} as often as in all baskets (its lift)`;
  return note(`Read the first row as: ${reading}. Open any row for more.`);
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
