// A selection's items, commonest first.

import { itemAddress } from "../core/address.js";
import { get } from "../core/api.js";
import { bar, h, note } from "../core/dom.js";
import { counted, percent, whole } from "../core/numbers.js";
import { categoryOf, plainCategories } from "../parts/categories.js";
import { searchBar } from "../parts/forms.js";
import { labelAndCode } from "../parts/items.js";
import { slot } from "../parts/messages.js";
import { pagedTable } from "../parts/table.js";

const PAGE_ROWS = 50;

/**
 * @param {Place} place
 * @returns {Promise<View>}
 */
export async function itemList(place) {
  const { node, load } = slot(place.signal);
  const searching = searchBar("Find an item");
  const categories = plainCategories(place);

  /** @param {URLSearchParams} query */
  function update(query) {
    const asked = { search: searching.read(query), columns: categories, limit: PAGE_ROWS };
    return load(async (signal) => {
      /** @param {string | null} cursor @returns {Promise<Page<Item>>} */
      const fetchPage = (cursor) => get(place.items, { ...asked, cursor }, signal);
      const page = await fetchPage(null);
      if (!page.total) return h("p", { class: "empty" }, "No item has that in its name.");
      const most = Number(page.results[0]?.count);
      /** @type {import("../parts/table.js").TableColumn<Item>[]} */
      const columns = [
        { title: "Item", isText: true, cell: itemLink },
        { title: "Baskets", cell: ({ count = 0 }) => whole(count) },
        {
          title: "Share",
          cell: ({ count = 0 }) => [percent(count / place.baskets), bar(count / most)],
        },
      ];
      if (categories.length) {
        const cell = (/** @type {Item} */ item) => h("small", {}, categoryOf(item));
        columns.splice(1, 0, { title: categories.join(" › "), isText: true, cell });
      }
      return [
        note(
          `${counted(page.total, "item")}. Open one for what goes with it, and what replaces it.`,
        ),
        pagedTable(columns, page, fetchPage),
      ];
    });
  }
  await update(place.query);
  const content = [searching.node, h("section", { class: "card results" }, node)];
  return { content, update };
}

/** @param {Item} entry */
const itemLink = (entry) =>
  h("a", { class: "rule", href: itemAddress(entry.item) }, labelAndCode(entry));
