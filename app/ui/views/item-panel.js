// One item: what goes with it, and what replaces it.

import { itemAddress, ruleKey, withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { h, note, section } from "../core/dom.js";
import { countOf, integer, percent } from "../core/formatting.js";
import { selectionOf, withTemporaryJob } from "../core/jobs.js";
import { categoryOf, clearCategories } from "../parts/categories.js";
import { chips, lookUpItem, sideNames } from "../parts/items.js";
import { joinWithDots } from "../parts/job-entry.js";
import { measureColumn } from "../parts/measures.js";
import { asyncContent } from "../parts/messages.js";
import { receipts } from "../parts/receipts.js";
import { table } from "../parts/table.js";
import { askAddress } from "./ask.js";

const MAX_PARTNERS = 8;

/**
 * @param {ViewContext} context
 * @param {string} item
 */
export async function itemPanel(context, item) {
  const found = await lookUpItem(context, item, clearCategories(context));
  const { label, count } = found;
  const about = [
    label !== item && label && item,
    categoryOf(found),
    count !== undefined && `In ${countOf(count, "basket")} (${percent(count / context.baskets)})`,
  ];
  const rulesAddress =
    context.job?.links.rules && withQuery(`${context.path}/rules`, { contains: item });
  return [
    h("h2", {}, h("bdi", {}, label || item)),
    note(joinWithDots(...about)),
    h(
      "div",
      { class: "row" },
      rulesAddress && h("a", { class: "button", href: rulesAddress }, "Its rules in this job"),
      h(
        "a",
        { class: "button", href: askAddress(context, { must_contain: item }) },
        "Find more rules with it",
      ),
    ),
    section("Goes with", partners(context, item, "positive")),
    section("Seldom bought with it", partners(context, item, "negative")),
    section("Receipts", receipts(context, { contains: [item] })),
  ];
}

/**
 * The item's strongest pairs, from all the selected baskets and not only from the job's rules.
 * @param {ViewContext} context
 * @param {string} item
 * @param {"positive" | "negative"} direction
 */
function partners(context, item, direction) {
  const fields = {
    ...selectionOf(context.job),
    dataset_id: context.datasetId,
    must_contain: item,
    top_rules: MAX_PARTNERS,
    top_k: 1,
    max_length: 2,
    direction,
  };
  const comesFirst = (/** @type {Row} */ rule) => rule.antecedent?.[0] === item;
  /** @param {Row} rule */
  function partner(rule) {
    const index = comesFirst(rule) ? 1 : 0;
    const other = String([rule.antecedent, rule.consequent][index]?.[0]);
    return h("a", { class: "rule", href: itemAddress(other) }, chips(sideNames(rule)[index] ?? []));
  }
  /** @type {import("../parts/columns.js").RowColumn[]} */
  const columns = [
    { title: "Item", isText: true, cell: partner },
    { title: "Together", term: "baskets", cell: (rule) => integer(rule.count) },
    {
      title: "How often",
      term: "with this item",
      cell: (rule) =>
        percent(
          rule.count / Number(comesFirst(rule) ? rule.antecedent_count : rule.consequent_count),
        ),
    },
    { ...measureColumn("lift"), term: undefined, sort: undefined },
  ];
  const isPositive = direction === "positive";
  /** @param {Job} job @returns {Promise<Row[]>} */
  const rulesOf = async ({ links }) =>
    links.rules ? (await get(links.rules, { sort: isPositive ? "-count" : "lift" })).results : [];
  /** @param {AbortSignal} signal */
  async function find(signal) {
    // Pairs within the item's narrowest category say the most, and others would crowd them out.
    const within = isPositive ? undefined : clearCategories(context).at(-1);
    const [all, sameCategory] = await Promise.all([
      withTemporaryJob("/v1/jobs", fields, signal, rulesOf),
      within ? withTemporaryJob("/v1/jobs", { ...fields, within }, signal, rulesOf) : [],
    ]);
    const others = all.filter((rule) => !sameCategory.map(ruleKey).includes(ruleKey(rule)));
    if (!(others.length || sameCategory.length))
      return note(`No item ${isPositive ? "goes with" : "avoids"} it by more than chance.`);
    const explanation =
      "These meet it less often than chance would have it. Often they suit other shoppers, or other trips.";
    return [
      sameCategory.length > 0 && [note("In its own category:"), table(columns, sameCategory)],
      others.length > 0 && [!isPositive && note(explanation), table(columns, others)],
      all.length === MAX_PARTNERS && note(`Only the ${MAX_PARTNERS} strongest are shown.`),
    ];
  }
  return asyncContent(context.signal, find, "Counting…");
}
