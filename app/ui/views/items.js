// A selection's items, commonest first.

import { here, itemAddress } from "../core/address.js";
import { get } from "../core/api.js";
import { bar, h, note } from "../core/dom.js";
import { counted, percent, whole } from "../core/numbers.js";
import { slot } from "../parts/messages.js";
import { pagedTable } from "../parts/table.js";

const PAGE_ROWS = 50;

/**
 * @param {Place} place
 * @returns {Promise<View>}
 */
export async function itemList(place) {
  const baskets = place.job?.result?.transactions ?? place.profile.transactions;
  const { node, load } = slot(place.signal);
  const words = "Find an item";
  const input = h("input", { type: "search", placeholder: words, "aria-label": words });
  // Back should not step through every letter.
  input.addEventListener("input", () => location.replace(here({ search: input.value })));

  /** @param {URLSearchParams} query */
  function update(query) {
    const search = query.get("search") ?? "";
    if (document.activeElement !== input) input.value = search;
    return load(async (signal) => {
      /** @param {string | null} cursor @returns {Promise<Page<Item>>} */
      const fetchPage = (cursor) => get(place.items, { search, limit: PAGE_ROWS, cursor }, signal);
      const page = await fetchPage(null);
      if (!page.total) return h("p", { class: "empty" }, "No item has that in its name.");
      const most = Number(page.results[0]?.count);
      /** @type {import("../parts/table.js").TableColumn<Item>[]} */
      const columns = [
        { title: "Item", isText: true, cell: itemLink },
        { title: "Baskets", cell: ({ count = 0 }) => whole(count) },
        { title: "Share", cell: ({ count = 0 }) => [percent(count / baskets), bar(count / most)] },
      ];
      return [
        note(
          `${counted(page.total, "item")}. Open one for what goes with it, and what replaces it.`,
        ),
        pagedTable(columns, page, fetchPage),
      ];
    });
  }
  await update(place.query);
  const content = [
    h("div", { class: "toolbar" }, h("div", { class: "search" }, input)),
    h("section", { class: "card results" }, node),
  ];
  return { content, update };
}

/** @param {Item} entry */
const itemLink = ({ item, label }) =>
  h(
    "a",
    { class: "rule", href: itemAddress(item) },
    h("bdi", {}, label || item),
    label && h("small", {}, ` ${item}`),
  );
