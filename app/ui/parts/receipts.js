// Baskets as they are in the data.

import { withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { button, h, note } from "../core/dom.js";
import { counted, money } from "../core/numbers.js";
import { downloadLink } from "./downloads.js";
import { chips, namesOf } from "./items.js";
import { pagedTable } from "./table.js";

const PAGE_ROWS = 5;
const MOST_ITEMS = 8;

/**
 * A basket's items, those that were asked about first.
 * @param {Omit<Receipt, "id">} receipt
 * @param {string[]} stressed
 */
export function basket({ items, labels }, stressed = []) {
  const names = namesOf(items, labels);
  const isStressed = (/** @type {number} */ at) => stressed.includes(items[at] ?? "");
  const others = names.filter((_, at) => !isStressed(at));
  const rest = others.slice(MOST_ITEMS);
  const more = button(
    `and ${rest.length} more`,
    () => more.replaceWith(h("span", {}, chips(rest))),
    { class: "link" },
  );
  return [
    chips(
      names.filter((_, at) => isStressed(at)),
      "then",
    ),
    chips(others.slice(0, MOST_ITEMS)),
    rest.length > 0 && more,
    !items.length && h("small", {}, "Empty"),
  ];
}

/**
 * @param {Place} place
 * @param {{ contains?: string[], excludes?: string[] }} filters
 * @param {AbortSignal} signal
 */
export async function receipts(place, filters, signal) {
  const path = withQuery(place.transactions, filters);
  /** @param {string | null} cursor @returns {Promise<Page<Receipt>>} */
  const fetchPage = (cursor) => get(path, { limit: PAGE_ROWS, cursor }, signal);
  const first = await fetchPage(null);
  if (!first.total) return note("There is no such basket.");
  /** @type {import("./table.js").TableColumn<Receipt>[]} */
  const columns = [
    { title: "Basket", isText: true, cell: ({ id }) => h("small", { class: "key" }, id) },
    { title: "Items", isText: true, cell: (receipt) => basket(receipt, filters.contains) },
  ];
  if (typeof first.results[0]?.value === "number") {
    columns.push({ title: "Total", cell: ({ value = 0 }) => money(value) });
  }
  const messages = h("div");
  const all = downloadLink(
    `Download ${counted(first.total, "basket")}`,
    path.replace("/transactions", "$&.csv"),
    messages,
  );
  return [pagedTable(columns, first, fetchPage), h("div", {}, all), messages];
}
