// One item: what goes with it, and what replaces it.

import { itemAddress, ruleKey, withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { h, note, section } from "../core/dom.js";
import { peek, selectionOf } from "../core/jobs.js";
import { counted, percent, whole } from "../core/numbers.js";
import { categoryOf, plainCategories } from "../parts/categories.js";
import { dotted } from "../parts/entries.js";
import { chips, lookUp, sidesOf } from "../parts/items.js";
import { measureColumn } from "../parts/measures.js";
import { later } from "../parts/messages.js";
import { receipts } from "../parts/receipts.js";
import { table } from "../parts/table.js";
import { askAddress } from "./ask.js";

const MOST_PARTNERS = 8;

/**
 * @param {Place} place
 * @param {string} item
 */
export async function itemPanel(place, item) {
  const found = await lookUp(place, item, plainCategories(place));
  const { label, count } = found;
  const about = [
    label !== item && label && item,
    categoryOf(found),
    count !== undefined && `In ${counted(count, "basket")} (${percent(count / place.baskets)})`,
  ];
  const inRules = place.job?.links.rules && withQuery(`${place.path}/rules`, { contains: item });
  return [
    h("h2", {}, h("bdi", {}, label || item)),
    note(dotted(...about)),
    h(
      "div",
      { class: "row" },
      inRules && h("a", { class: "button", href: inRules }, "Its rules in this job"),
      h(
        "a",
        { class: "button", href: askAddress(place, { must_contain: item }) },
        "Find more rules with it",
      ),
    ),
    section("Goes with", partners(place, item, "positive")),
    section("Bought in its place", partners(place, item, "negative")),
    section("Receipts", receipts(place, { contains: [item] })),
  ];
}

/**
 * The item's strongest pairs, from all the selected baskets and not only from the job's rules.
 * @param {Place} place
 * @param {string} item
 * @param {"positive" | "negative"} direction
 */
function partners(place, item, direction) {
  const fields = {
    ...selectionOf(place.job),
    dataset_id: place.datasetId,
    must_contain: item,
    top_rules: MOST_PARTNERS,
    top_k: 1,
    max_length: 2,
    direction,
  };
  const comesFirst = (/** @type {Row} */ rule) => rule.antecedent?.[0] === item;
  /** @param {Row} rule */
  function partner(rule) {
    const at = comesFirst(rule) ? 1 : 0;
    const other = String([rule.antecedent, rule.consequent][at]?.[0]);
    return h("a", { class: "rule", href: itemAddress(other) }, chips(sidesOf(rule)[at] ?? []));
  }
  /** @type {import("../parts/columns.js").RowColumn[]} */
  const columns = [
    { title: "Item", isText: true, cell: partner },
    { title: "Together", term: "baskets", cell: (rule) => whole(rule.count) },
    {
      title: "How often",
      term: "with this item",
      cell: (rule) =>
        percent(
          rule.count / Number(comesFirst(rule) ? rule.antecedent_count : rule.consequent_count),
        ),
    },
    { ...measureColumn("lift"), title: "Against", term: "chance", sort: undefined },
  ];
  const isPartner = direction === "positive";
  /** @param {Job} job @returns {Promise<Row[]>} */
  const rulesOf = async ({ links }) =>
    links.rules ? (await get(links.rules, { sort: isPartner ? "-count" : "lift" })).results : [];
  /** @param {AbortSignal} signal */
  async function find(signal) {
    // What shares the item's narrowest category is the likeliest to replace it.
    const within = isPartner ? undefined : plainCategories(place).at(-1);
    const [all, alike] = await Promise.all([
      peek("/v1/jobs", fields, signal, rulesOf),
      within ? peek("/v1/jobs", { ...fields, within }, signal, rulesOf) : [],
    ]);
    const others = all.filter((rule) => !alike.map(ruleKey).includes(ruleKey(rule)));
    if (!(others.length || alike.length))
      return note(`No item ${isPartner ? "goes with" : "avoids"} it by more than chance.`);
    const why =
      "These meet it less often than chance would have it. They may replace it, or suit other shoppers.";
    return [
      alike.length > 0 && [
        note("In its own category, and so the likeliest:"),
        table(columns, alike),
      ],
      others.length > 0 && [!isPartner && note(why), table(columns, others)],
      all.length === MOST_PARTNERS && note(`Only the ${MOST_PARTNERS} strongest are shown.`),
    ];
  }
  return later(place.signal, find, "Counting…");
}
