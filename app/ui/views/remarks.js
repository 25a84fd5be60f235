// What the explorer says around its rows: how to read them, what they lack, and where to go next.

import { here, withQuery } from "../core/address.js";
import { h, note } from "../core/dom.js";
import { counted, percent, times, whole } from "../core/numbers.js";
import { moneyColumns, plainCategories } from "../parts/categories.js";
import { FEW_BASKETS, SIGNIFICANT } from "../parts/changes.js";
import { sidesOf, together } from "../parts/items.js";
import { askAddress } from "./ask.js";

/**
 * What more this data could tell.
 * @param {JobPlace} place
 */
export function nextSteps(place) {
  const { read_as: read, catalog, items } = place.profile;
  const { direction, across, within } = place.job.parameters;
  const lacksMoney = read.layout === "long" && !(read.price_column || read.value_column);
  const naming = h("a", { href: `${place.path}/data?to=money` }, "say which column is the money");

  const avoids = direction === "negative";
  const categories = across || within ? [] : plainCategories(place);
  /** @param {string} parameter */
  const links = (parameter) =>
    categories.map((name, at) => [
      at > 0 && " or ",
      h("a", { href: askAddress(place, { [parameter]: name }) }, name),
    ]);
  const lacking =
    catalog &&
    catalog.missing_items > 0 &&
    ` The catalogue lacks ${whole(catalog.missing_items)} of the ${whole(items)} items.`;
  const questions = avoids
    ? ["For likelier substitutes, keep to products of the same ", links("within")]
    : [
        "See which whole categories go together, by ",
        links("level"),
        ". Or see the products that lead from one ",
        links("across"),
        " to another",
      ];
  return [
    avoids &&
      note("These pairs avoid each other. They may be substitutes, or suit different shoppers."),
    lacksMoney &&
      moneyColumns(place.profile).length > 0 &&
      note("To see what each rule is worth, ", naming, "."),
    categories.length > 0 && note(questions, ".", lacking),
  ];
}

/**
 * Which combinations a job has, since an order by money cannot reach the others.
 * @param {JobPlace} place
 */
export function whichCombinations(place) {
  const { result, parameters } = place.job;
  const least = Number(result?.min_count);
  const lower = askAddress(place, {
    min_count: Math.ceil(least / 2),
    min_confidence: parameters.min_confidence ?? 0.1,
  });
  return h(
    "small",
    {},
    parameters.top_k ? "These are only the commonest: each" : "Each of these",
    ` is in ${counted(least, "basket")} or more.`,
    least > 1 && [" For rarer ones, ", h("a", { href: lower }, "lower the threshold"), "."],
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
  const [stronger, weaker, steady] = await Promise.all([
    count({ ...changed, min_confidence_change: 0 }),
    count({ ...changed, max_confidence_change: 0 }),
    count({
      min_adjusted_change_p_value: SIGNIFICANT + 1e-9,
      min_other_antecedent_count: FEW_BASKETS,
    }),
  ]);
  const untold = total - stronger - weaker - steady;
  return h(
    "p",
    {},
    `Of ${counted(total, noun)}: `,
    h("strong", {}, `${whole(stronger)} stronger, ${whole(weaker)} weaker`),
    `, ${whole(steady)} with no clear difference`,
    untold > 0 && `, and ${whole(untold)} with too few baskets to tell`,
    ".",
  );
}

/**
 * Findings are chosen by their strength, so the first in another order may not be among them.
 * @param {JobPlace} place
 * @param {string} sort
 */
export function onlyTheStrongest(place, sort) {
  const byMoney = h(
    "a",
    { href: `${place.path}/itemsets?min_length=2&sort=-value` },
    "see the commonest combinations by money",
  );
  return h(
    "small",
    {},
    `This only reorders the ${place.job.parameters.top_rules} strongest findings. For others, `,
    sort === "-value" && [byMoney, " or "],
    h(
      "a",
      { href: askAddress(place, { min_confidence: 0.1 }) },
      "ask for every rule above thresholds",
    ),
    ".",
  );
}

/** @param {Row | undefined} rule */
export function howToRead(rule) {
  if (!rule) return undefined;
  const [left, right] = sidesOf(rule).map(together);
  return note(
    `Read the first row as: ${percent(Number(rule.confidence))} of the baskets with ${left} also ` +
      `have ${right}, which is ${times(Number(rule.lift))} what chance would give. Open any row ` +
      "for more.",
  );
}

/**
 * @param {JobPlace} place
 * @param {string} noun
 * @param {URLSearchParams} address
 */
export function nothingPasses(place, noun, address) {
  const bare = withQuery(location.hash.replace(/\?.*/s, ""), { look: address.get("look") });
  const item = address.get("contains");
  return h(
    "p",
    { class: "empty" },
    `No ${noun} of this job passes these filters. `,
    h("a", { href: bare }, "Clear the filters"),
    item &&
      !place.job.source_job_id && [
        ", or ",
        h("a", { href: here({ item }) }, "see what goes with the item"),
      ],
    ".",
  );
}
