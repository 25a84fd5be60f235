// Baskets as they are in the data.

import { withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { button, h, note } from "../core/dom.js";
import { countOf, money } from "../core/formatting.js";
import { basketColumns } from "./categories.js";
import { downloadLink, downloadPath } from "./downloads.js";
import { chips, namesOf } from "./items.js";
import { joinWithDots } from "./job-entry.js";
import { asyncSlot } from "./messages.js";
import { pagedTable } from "./table.js";

const PAGE_ROWS = 5;
const MAX_ITEMS = 8;
const MAX_COLUMNS = 12;

/**
 * A basket's items, those that were asked about first.
 * @param {Omit<Receipt, "id">} receipt
 * @param {string[]} highlighted
 */
export function basket({ items, labels }, highlighted = []) {
  const names = namesOf(items, labels);
  const isHighlighted = (/** @type {number} */ index) => highlighted.includes(items[index] ?? "");
  const others = names.filter((_, index) => !isHighlighted(index));
  const rest = others.slice(MAX_ITEMS);
  const more = button(
    `and ${rest.length} more`,
    () => more.replaceWith(h("span", {}, chips(rest))),
    { class: "link" },
  );
  return [
    chips(
      names.filter((_, index) => isHighlighted(index)),
      "then",
    ),
    chips(others.slice(0, MAX_ITEMS)),
    rest.length > 0 && more,
    !items.length && h("small", {}, "Empty"),
  ];
}

/**
 * The extra columns that the user has ticked, by data set.
 * @type {Map<string, string[]>}
 */
const shownColumns = new Map();

/**
 * @param {ViewContext} context
 * @param {{ contains?: string[], excludes?: string[] }} filters
 */
export function receipts(context, filters) {
  const { node, load } = asyncSlot(context.signal);
  const shown = () => shownColumns.get(context.datasetId) ?? [];
  const show = () =>
    load((signal) =>
      receiptTable(
        withQuery(context.transactions, { ...filters, columns: shown() }),
        filters.contains,
        signal,
      ),
    );
  const { date_column, customer_column } = context.profile.read_as;
  const isKey = (/** @type {Column} */ { name }) => [date_column, customer_column].includes(name);
  const boxes = basketColumns(context.profile)
    .sort((a, b) => Number(isKey(b)) - Number(isKey(a)))
    .slice(0, MAX_COLUMNS)
    .map(({ name }) =>
      h("input", { type: "checkbox", value: name, checked: shown().includes(name) }),
    );
  function change() {
    shownColumns.set(
      context.datasetId,
      boxes.flatMap((box) => (box.checked ? [box.value] : [])),
    );
    show();
  }
  show();
  const labels = boxes.map((box) => h("label", { class: "check" }, box, box.value));
  return [boxes.length > 0 && h("small", { class: "row also", change }, "Also show", labels), node];
}

/** @param {[name: string, cell: string]} column */
function cellText([name, cell]) {
  if (!cell) return `No ${name}`;
  // A number needs its column's name to make sense.
  return Number.isNaN(Number(cell)) ? cell : `${name} ${cell}`;
}

/**
 * @param {string} path
 * @param {string[] | undefined} highlighted
 * @param {AbortSignal} signal
 */
async function receiptTable(path, highlighted, signal) {
  /** @param {string | null} cursor @returns {Promise<Page<Receipt>>} */
  const fetchPage = (cursor) => get(path, { limit: PAGE_ROWS, cursor }, signal);
  const first = await fetchPage(null);
  if (!first.total) return note("There is no such basket.");
  /** @param {Receipt} receipt */
  const content = (receipt) => [
    receipt.columns && note(joinWithDots(...Object.entries(receipt.columns).map(cellText))),
    basket(receipt, highlighted),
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
    `Download ${countOf(first.total, "basket")}`,
    downloadPath(path, "csv"),
    messages,
  );
  return [pagedTable(columns, first, fetchPage), h("div", {}, all), messages];
}
