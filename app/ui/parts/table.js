// Tables, whose rows turn into cards on a narrow screen, and lists that grow page by page.

import { addressWith } from "../core/address.js";
import { button, h, setChildren } from "../core/dom.js";
import { integer } from "../core/formatting.js";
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
 */

/** @param {string} sort */
const reversed = (sort) => (sort.startsWith("-") ? sort.slice(1) : `-${sort}`);

/**
 * @param {TableColumn<any>} column
 * @param {string} sorted
 */
function heading({ title, term, help, sort, isText }, sorted) {
  const words = [h("span", {}, title), term && h("small", {}, term)];
  const isSorted = sort && [sort, reversed(sort)].includes(sorted);
  const order = isSorted && (sorted.startsWith("-") ? "descending" : "ascending");
  const href = sort && addressWith({ sort: sort === sorted ? reversed(sort) : sort });
  return h(
    "th",
    { scope: "col", class: !isText && "number", title: help, "aria-sort": order },
    href ? h("a", { href, "data-key": `sort ${title}` }, words) : words,
  );
}

/**
 * @template R
 * @param {TableColumn<R>[]} columns
 * @param {R[]} rows
 */
const tableRows = (columns, rows) =>
  rows.map((row) =>
    h(
      "tr",
      {},
      columns.map(({ title, cell, isText }) =>
        h("td", isText ? {} : { class: "number", "data-title": title }, cell(row)),
      ),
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
    h("tbody", {}, tableRows(columns, rows)),
  );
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
        const added = tableRows(columns, next.results);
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
