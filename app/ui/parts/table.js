// Tables, whose rows turn into cards on a narrow screen, and lists that grow page by page.

import { addressWith, navigate } from "../core/address.js";
import { button, h, setChildren } from "../core/dom.js";
import { integer } from "../core/formatting.js";
import { select } from "./forms.js";
import { errorBox, isAbortError } from "./messages.js";

/**
 * @template R
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {(row: R) => Child} cell
 * @property {string} [term] A few words under the title.
 * @property {string} [help]
 * @property {string} [sort] The `sort` that a first click on it asks for.
 * @property {boolean} [isText]
 * @property {boolean} [isMinor] Whether it is hidden where there is little room, unless sorted by.
 */

/** @param {string} sort */
const reversed = (sort) =>
  sort.replace(/[^,]+/g, (key) => (key.startsWith("-") ? key.slice(1) : `-${key}`));

/** @type {(column: TableColumn<any>, sorted: string) => boolean} */
const isSortedBy = ({ sort }, sorted) =>
  sort !== undefined && [sort, reversed(sort)].includes(sorted);

/** @type {(column: TableColumn<any>, sorted: string) => string | false} */
const classOf = (column, sorted) =>
  !column.isText && (column.isMinor && !isSortedBy(column, sorted) ? "number minor" : "number");

/**
 * @param {TableColumn<any>} column
 * @param {string} sorted
 */
function heading(column, sorted) {
  const { title, term, help, sort } = column;
  const words = [h("span", {}, title), term && h("small", {}, term)];
  const order = isSortedBy(column, sorted) && (sorted.startsWith("-") ? "descending" : "ascending");
  const href = sort && addressWith({ sort: sort === sorted ? reversed(sort) : sort });
  return h(
    "th",
    { scope: "col", class: classOf(column, sorted), title: help, "aria-sort": order },
    href ? h("a", { href, "data-key": `sort ${title}` }, words) : words,
  );
}

/**
 * @template R
 * @param {TableColumn<R>[]} columns
 * @param {R[]} rows
 * @param {string} sorted
 */
const tableRows = (columns, rows, sorted) =>
  rows.map((row) =>
    h(
      "tr",
      {},
      columns.map((column) => {
        const title = !column.isText && column.title;
        return h("td", { class: classOf(column, sorted), "data-title": title }, column.cell(row));
      }),
    ),
  );

/**
 * @template R
 * @param {TableColumn<R>[]} columns
 * @param {R[]} rows
 */
export function table(columns, rows, sorted = "") {
  const headings = columns.map((column) => heading(column, sorted));
  return h(
    "table",
    {},
    h("thead", {}, h("tr", {}, headings)),
    h("tbody", {}, tableRows(columns, rows, sorted)),
  );
}

/**
 * A table whose headings do not sort, as the address's order is that of the view beside it.
 * @template R
 * @param {TableColumn<R>[]} columns
 * @param {R[]} rows
 */
export const plainTable = (columns, rows) =>
  table(
    columns.map((column) => ({ ...column, sort: undefined })),
    rows,
  );

/**
 * The order, for a graph and for screens too narrow for a table's headings.
 * @param {TableColumn<any>[]} columns
 * @param {string} chosen
 */
export function sortChoice(columns, chosen) {
  /** @type {[string, string][]} */
  const options = columns.flatMap(({ title, sort }) => {
    if (!sort) return [];
    if (!sort.startsWith("-")) return [[sort, "Clearest change first"]];
    return [
      [sort, `${title}, highest first`],
      [sort.slice(1), `${title}, lowest first`],
    ];
  });
  if (!options.some(([sort]) => sort === chosen)) options.unshift([chosen, chosen]);
  const change = (/** @type {{ target: HTMLSelectElement }} */ { target }) =>
    navigate(addressWith({ sort: target.value }));
  return select(null, options, chosen, { "aria-label": "Order", "data-key": "order", change });
}

/**
 * A table of a first page, and a button that adds the next.
 * @template R
 * @param {TableColumn<R>[]} columns
 * @param {Page<R>} first
 * @param {(cursor: string | null) => Promise<Page<R>>} fetchPage
 */
export function pagedTable(columns, first, fetchPage, sorted = "") {
  const element = table(columns, first.results, sorted);
  const footer = h("div", { class: "row more" });
  let shown = 0;

  /**
   * @param {Page<R>} page
   * @param {Child} [problem]
   */
  function offerNext(page, problem) {
    if (!problem) shown += page.results.length;
    const more = button("Show more", async () => {
      if (footer.ariaBusy) return;
      footer.ariaBusy = "true";
      try {
        const next = await fetchPage(page.next_cursor);
        const added = tableRows(columns, next.results, sorted);
        element.tBodies[0]?.append(...added);
        offerNext(next);
        // Keyboard focus moves to the new rows.
        added[0]?.setAttribute("tabindex", "-1");
        added[0]?.focus({ preventScroll: true });
      } catch (error) {
        if (!isAbortError(error)) offerNext(page, errorBox(error));
      }
      footer.ariaBusy = null;
    });
    more.dataset.key = "more";
    const count = h("small", {}, `${integer(shown)} of ${integer(page.total)}`);
    setChildren(footer, problem, page.next_cursor && [more, count]);
  }
  offerNext(first);
  return [element, footer];
}
