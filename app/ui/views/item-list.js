// A selection's items with their measures, commonest first.

import { itemAddress, withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { h, note, setChildren } from "../core/dom.js";
import { countOf, percent } from "../core/formatting.js";
import { listOf } from "../core/labels.js";
import { anonymousBasketsNote } from "../parts/anonymous-baskets.js";
import { categoryOf, clearCategories } from "../parts/categories.js";
import { fileLinks, scriptLines, TABLE_FORMATS } from "../parts/downloads.js";
import { searchBar } from "../parts/forms.js";
import { labelAndCode } from "../parts/items.js";
import { ITEM_MEASURES, measureColumns } from "../parts/measures.js";
import { asyncSlot } from "../parts/messages.js";
import { pagedTable, sortChoice } from "../parts/table.js";
import { menu } from "./filters.js";

const PAGE_ROWS = 50;

/**
 * @param {ViewContext} context
 * @returns {Promise<View>}
 */
export async function itemList(context) {
  const { node, load } = asyncSlot(context.signal);
  const searching = searchBar("Find an item");
  const downloadPanel = h("div", { class: "stack" });
  const downloadMenu = menu("Download", downloadPanel);
  searching.node.append(downloadMenu.toggle);

  /** @param {URLSearchParams} query */
  function update(query) {
    const sort = query.get("sort") ?? "-count";
    const asked = { search: searching.read(query), columns: clearCategories(context), sort };
    const path = withQuery(context.items, { ...asked, measures: "all" });
    setChildren(downloadPanel, fileLinks(path, TABLE_FORMATS), scriptLines(path));
    return load(async (signal) => {
      /** @param {string | null} cursor @returns {Promise<Page<MeasuredItem>>} */
      const fetchPage = (cursor) => get(path, { limit: PAGE_ROWS, cursor }, signal);
      const page = await fetchPage(null);
      const [first] = page.results;
      if (!first) return h("p", { class: "empty" }, "No item has that in its name.");
      const columns = itemColumns(context, first);
      return [
        h(
          "div",
          { class: "row" },
          h("p", { class: "count", role: "status" }, countOf(page.total, "item")),
          h("div", { class: "sorting" }, sortChoice(columns, sort)),
        ),
        note("Open one for what goes with it, and what replaces it."),
        pagedTable(columns, page, fetchPage, sort),
      ];
    });
  }
  await update(context.query);
  const results = h("section", { class: "card results" }, node, anonymousBasketsNote(context));
  return { content: [searching.node, downloadMenu.panel, results], update };
}

/**
 * @param {ViewContext} context
 * @param {MeasuredItem} sample
 * @returns {import("../parts/table.js").TableColumn<MeasuredItem>[]}
 */
function itemColumns({ job, baskets }, sample) {
  const leftOut = listOf(job?.parameters.exclude_items);
  /** @param {MeasuredItem} entry */
  const name = (entry) => [
    h("a", { class: "rule", href: itemAddress(entry.item) }, labelAndCode(entry)),
    leftOut.includes(entry.item) && h("small", {}, " (left out of this job)"),
    entry.columns && h("small", { class: "categories" }, categoryOf(entry)),
  ];
  const measures = measureColumns(sample, ITEM_MEASURES);
  return [
    { title: "Item", isText: true, cell: name },
    ...measures.slice(0, 1),
    { title: "Share", term: "of baskets", cell: ({ count = 0 }) => percent(count / baskets) },
    ...measures.slice(1),
  ];
}
