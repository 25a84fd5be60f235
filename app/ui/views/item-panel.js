// One item: its measures, what goes with it, what replaces it, and what follows it.

import { withQuery } from "../core/address.js";
import { definitionList, h, note, section } from "../core/dom.js";
import { countOf, percent } from "../core/formatting.js";
import { listOf } from "../core/labels.js";
import { anonymousBasketsNote } from "../parts/anonymous-baskets.js";
import { categoryOf, clearCategories } from "../parts/categories.js";
import { lookUpItem } from "../parts/items.js";
import { joinWithDots } from "../parts/job-entry.js";
import { formatMeasure, ITEM_MEASURES, measureLabel } from "../parts/measures.js";
import { receipts } from "../parts/receipts.js";
import { tabbedSections } from "../parts/sections.js";
import { askAddress } from "./ask.js";
import { boughtLater, partners, substitutes } from "./item-partners.js";

/**
 * @param {ViewContext} context
 * @param {string} item
 */
export async function itemPanel(context, item) {
  const { job, profile } = context;
  const measured = { items: withQuery(context.items, { measures: "all" }) };
  const found = /** @type {MeasuredItem} */ (
    await lookUpItem(measured, item, clearCategories(context))
  );
  const { label, count } = found;
  const about = [
    label !== item && label && item,
    categoryOf(found),
    count !== undefined && `In ${countOf(count, "basket")} (${percent(count / context.baskets)})`,
    listOf(job?.parameters.exclude_items).includes(item) && "This job left it out",
  ];
  /** @type {[string, Child][]} */
  const figures = Object.keys(ITEM_MEASURES).map((name) => [
    measureLabel(name, ITEM_MEASURES),
    name !== "count" && found[name] != null && formatMeasure(found, name, ITEM_MEASURES),
  ]);
  const rulesAddress = job?.links.rules && withQuery(`${context.path}/rules`, { contains: item });
  const isProduct = !listOf(job?.parameters.add_items).some((name) => item.startsWith(`${name}=`));
  const hasVisits = Boolean(profile.read_as.customer_column && profile.read_as.date_column);
  return [
    h("h2", {}, h("bdi", {}, label || item)),
    note(joinWithDots(...about)),
    definitionList(figures, "figures"),
    found.customers != null && anonymousBasketsNote(context, [item]),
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
    tabbedSections([
      [
        "Partners",
        () => [
          section("Goes with", partners(context, item, "positive")),
          section("Seldom bought with it", partners(context, item, "negative")),
        ],
      ],
      isProduct && ["Substitutes", () => substitutes(context, item)],
      isProduct && hasVisits && ["Bought later", () => boughtLater(context, item)],
      ["Receipts", () => receipts(context, { contains: [item] })],
    ]),
  ];
}
