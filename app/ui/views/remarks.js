// What the explorer says around its rows: how to read them, what they lack, and where to go next.

import { here, withQuery } from "../core/address.js";
import { h, note } from "../core/dom.js";
import { counted, percent, times, whole } from "../core/numbers.js";
import { listOf } from "../core/words.js";
import { plainCategories } from "../parts/categories.js";
import { SIGNIFICANT } from "../parts/columns.js";
import { sidesOf, together } from "../parts/items.js";
import { askAddress } from "./ask.js";

/**
 * What more this data could tell.
 * @param {JobPlace} place
 */
export function nextSteps(place) {
  const { columns, read_as: read, catalog, items } = place.profile;
  const { direction, across, within } = place.job.parameters;
  const used = [read.transaction_column, read.item_column, read.quantity_column].flatMap(listOf);
  const couldBeMoney = columns.some(({ kind, name }) => kind === "number" && !used.includes(name));
  const lacksMoney = read.layout === "long" && !(read.price_column || read.value_column);
  const naming = h("a", { href: `${place.path}/data?to=money` }, "say which column is the money");

  const avoids = direction === "negative";
  const links = plainCategories(place).map((name, at) => [
    at > 0 && ", ",
    h("a", { href: askAddress(place, { [avoids ? "within" : "across"]: name }) }, name),
  ]);
  const matched =
    catalog &&
    `The catalogue has ${whole(items - catalog.missing_items)} of the ${whole(items)} items. `;
  return [
    avoids &&
      note("These pairs avoid each other. They may be substitutes, or suit different shoppers."),
    lacksMoney && couldBeMoney && note("To see what each rule is worth, ", naming, "."),
    links.length > 0 &&
      !(across || within) &&
      note(matched, `Look ${avoids ? "inside" : "between"} categories: `, links, "."),
  ];
}

/**
 * @param {Page<Row>} page
 * @param {string} noun
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 */
export async function changeSummary({ total }, noun, fetchPage) {
  const changed = { max_adjusted_change_p_value: SIGNIFICANT, limit: 1, sort: null };
  const [stronger, weaker] = await Promise.all([
    fetchPage({ ...changed, min_confidence_change: 0 }),
    fetchPage({ ...changed, max_confidence_change: 0 }),
  ]);
  const rest = total - stronger.total - weaker.total;
  return h(
    "p",
    {},
    `Of ${counted(total, noun)}: `,
    h("strong", {}, `${whole(stronger.total)} stronger, ${whole(weaker.total)} weaker`),
    `, and ${whole(rest)} with no clear difference.`,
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
