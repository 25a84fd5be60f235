// Baskets as they are in the data.

import { withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { button, h, note } from "../core/dom.js";
import { counted, money } from "../core/numbers.js";
import { basketColumns } from "./categories.js";
import { downloadLink } from "./downloads.js";
import { dotted } from "./entries.js";
import { chips, namesOf } from "./items.js";
import { slot } from "./messages.js";
import { pagedTable } from "./table.js";

const PAGE_ROWS = 5;
const MOST_ITEMS = 8;
const MOST_COLUMNS = 8;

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
 * The further columns that the user has asked to see, by data set.
 * @type {Map<string, string[]>}
 */
const asked = new Map();

/**
 * @param {Place} place
 * @param {{ contains?: string[], excludes?: string[] }} filters
 */
export function receipts(place, filters) {
  const { node, load } = slot(place.signal);
  const shown = () => asked.get(place.datasetId) ?? [];
  const show = () =>
    load((signal) =>
      receiptTable(
        withQuery(place.transactions, { ...filters, columns: shown() }),
        filters.contains,
        signal,
      ),
    );
  const boxes = basketColumns(place.profile)
    .slice(0, MOST_COLUMNS)
    .map(({ name }) =>
      h("input", { type: "checkbox", value: name, checked: shown().includes(name) }),
    );
  function change() {
    asked.set(
      place.datasetId,
      boxes.flatMap((box) => (box.checked ? [box.value] : [])),
    );
    show();
  }
  show();
  const labels = boxes.map((box) => h("label", { class: "check" }, box, box.value));
  return [boxes.length > 0 && h("small", { class: "row also", change }, "Also show", labels), node];
}

/** @param {[name: string, cell: string]} column */
function cellWords([name, cell]) {
  if (!cell) return `No ${name}`;
  // A bare number does not tell what it is.
  return Number.isNaN(Number(cell)) ? cell : `${name} ${cell}`;
}

/**
 * @param {string} path
 * @param {string[] | undefined} stressed
 * @param {AbortSignal} signal
 */
async function receiptTable(path, stressed, signal) {
  /** @param {string | null} cursor @returns {Promise<Page<Receipt>>} */
  const fetchPage = (cursor) => get(path, { limit: PAGE_ROWS, cursor }, signal);
  const first = await fetchPage(null);
  if (!first.total) return note("There is no such basket.");
  /** @param {Receipt} receipt */
  const content = (receipt) => [
    receipt.columns && note(dotted(...Object.entries(receipt.columns).map(cellWords))),
    basket(receipt, stressed),
  ];
  /** @type {import("./table.js").TableColumn<Receipt>[]} */
  const columns = [
    { title: "Basket", isText: true, cell: ({ id }) => h("small", { class: "key" }, String(id)) },
    { title: "Items", isText: true, cell: content },
  ];
  if (typeof first.results[0]?.value === "number") {
    columns.push({ title: "Total", cell: ({ value = 0 }) => money(value) });
  }
  const messages = h("div");
  const all = downloadLink(
    `Download ${counted(first.total, "basket")}`,
    path.replace("/transactions", "$&.csv"),
    "baskets.csv",
    messages,
  );
  return [pagedTable(columns, first, fetchPage), h("div", {}, all), messages];
}
