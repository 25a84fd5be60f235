// A selection's items, commonest first.

import { itemAddress } from "../core/address.js";
import { get } from "../core/api.js";
import { bar, h, note } from "../core/dom.js";
import { countOf, integer, percent } from "../core/formatting.js";
import { categoryOf, clearCategories } from "../parts/categories.js";
import { searchBar } from "../parts/forms.js";
import { labelAndCode } from "../parts/items.js";
import { asyncSlot } from "../parts/messages.js";
import { pagedTable } from "../parts/table.js";

const PAGE_ROWS = 50;

/**
 * @param {ViewContext} context
 * @returns {Promise<View>}
 */
export async function itemList(context) {
  const { node, load } = asyncSlot(context.signal);
  const searching = searchBar("Find an item");
  const categories = clearCategories(context);

  /** @param {URLSearchParams} query */
  function update(query) {
    const asked = { search: searching.read(query), columns: categories, limit: PAGE_ROWS };
    return load(async (signal) => {
      /** @param {string | null} cursor @returns {Promise<Page<Item>>} */
      const fetchPage = (cursor) => get(context.items, { ...asked, cursor }, signal);
      const page = await fetchPage(null);
      if (!page.total) return h("p", { class: "empty" }, "No item has that in its name.");
      const most = Number(page.results[0]?.count);
      /** @type {import("../parts/table.js").TableColumn<Item>[]} */
      const columns = [
        { title: "Item", isText: true, cell: itemLink },
        { title: "Baskets", cell: ({ count = 0 }) => integer(count) },
        {
          title: "Share",
          cell: ({ count = 0 }) => [percent(count / context.baskets), bar(count / most)],
        },
      ];
      if (categories.length) {
        const cell = (/** @type {Item} */ item) => h("small", {}, categoryOf(item));
        columns.splice(1, 0, { title: categories.join(" › "), isText: true, cell });
      }
      return [
        note(
          `${countOf(page.total, "item")}. Open one for what goes with it, and what replaces it.`,
        ),
        pagedTable(columns, page, fetchPage),
      ];
    });
  }
  await update(context.query);
  const content = [searching.node, h("section", { class: "card results" }, node)];
  return { content, update };
}

/** @param {Item} entry */
const itemLink = (entry) =>
  h("a", { class: "rule", href: itemAddress(entry.item) }, labelAndCode(entry));
