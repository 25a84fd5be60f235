// A rule's customers to write to: those who buy its first items, with or without the others.

import { withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { h, note } from "../core/dom.js";
import { countOf, integer, money } from "../core/formatting.js";
import { conditionText, listOf } from "../core/labels.js";
import { fileLinks } from "../parts/downloads.js";
import { select } from "../parts/forms.js";
import { joinWithAnd, sideNames } from "../parts/items.js";
import { asyncSlot } from "../parts/messages.js";
import { pagedTable } from "../parts/table.js";

const PAGE_ROWS = 5;

/** @typedef {{ id: string, length: number, value?: number }} Customer */

/**
 * @param {ViewContext} context
 * @param {Row} rule
 */
export function ruleCustomers({ profile, transactions, job, signal }, rule) {
  const { antecedent = [], consequent = [] } = rule;
  const [left, right] = sideNames(rule);
  const column = String(profile.read_as.customer_column);
  const isAdded = (/** @type {string} */ name) =>
    [...antecedent, ...consequent].some((item) => item.startsWith(`${name}=`));
  const everyCustomer = withQuery(transactions, {
    basket_by: column,
    // It would now limit all that a customer ever bought.
    max_basket_size: null,
    add_items: listOf(job?.parameters.add_items).filter(isAdded),
    show_items: false,
    measures: "all",
    sort: "value" in rule ? "-value" : "-length",
  });
  const { node, load } = asyncSlot(signal, "Counting…");

  const either = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(right);

  function show() {
    const [items, words] =
      choice.value === "never"
        ? [
            { contains: antecedent, excludes: consequent },
            `${joinWithAnd(left)}, but never ${either}`,
          ]
        : [{ contains: [...antecedent, ...consequent] }, "all of these, together or not"];
    const path = withQuery(everyCustomer, items);
    load((signal) => customerList(path, column, `bought ${words}.`, signal));
  }
  /** @type {[string, string][]} */
  const options = [
    ["never", "Those yet to buy the rest"],
    ["all", "Those who bought it all"],
  ];
  const choice = select(null, options, null, { "aria-label": "Which customers", change: show });
  show();
  const conditions = listOf(job?.parameters.where).map(conditionText).join(" and ");
  return [
    h("div", {}, choice),
    conditions && note(`Only their purchases where ${conditions} count.`),
    node,
  ];
}

/**
 * @param {string} path
 * @param {string} column The one that names the customer.
 * @param {string} words What they did.
 * @param {AbortSignal} signal
 */
async function customerList(path, column, words, signal) {
  /** @param {string | null} cursor @returns {Promise<Page<Customer>>} */
  const fetchPage = (cursor) => get(path, { limit: PAGE_ROWS, cursor }, signal);
  const first = await fetchPage(null);
  if (!first.results[0]) return note(`No customer ${words}`);
  /** @type {import("../parts/table.js").TableColumn<Customer>[]} */
  const columns = [
    { title: column, isText: true, cell: ({ id }) => String(id) },
    { title: "Different items", cell: ({ length }) => integer(length) },
  ];
  if ("value" in first.results[0])
    columns.push({ title: "Spent in all", cell: ({ value = 0 }) => money(value) });
  return [
    h("p", {}, h("strong", {}, countOf(first.total, "customer")), ` ${words}`),
    pagedTable(columns, first, fetchPage),
    fileLinks(path, { xlsx: "Download for Excel", csv: "As CSV" }),
  ];
}
