// The columns of a table of rules or itemsets.

import { ruleAddress } from "../core/address.js";
import { h } from "../core/dom.js";
import { signedInteger } from "../core/formatting.js";
import { comparedColumns } from "./comparison-columns.js";
import { rowChips } from "./items.js";
import { measureColumn } from "./measures.js";

/** @typedef {import("./table.js").TableColumn<Row>} RowColumn */

/** @type {RowColumn} */
const RULE = {
  title: "Baskets with these → also have these",
  isText: true,
  cell: (row) => h("a", { class: "rule", href: ruleAddress(row) }, rowChips(row)),
};

/** Only findings have an `excess`. Other rules are in the same order by their leverage. */
const EXCESS_FROM_LIFT = {
  ...measureColumn("excess"),
  term: "beyond independence",
  help: "How many more baskets hold them than independent items would give. Big baskets raise it",
  sort: "-leverage",
  cell: (/** @type {Row} */ { count, lift }) => signedInteger(count - count / Number(lift)),
};

/**
 * The columns for rows such as this one.
 * @param {Row} row
 * @param {Job} job
 * @returns {RowColumn[]}
 */
export function columnsFor(row, job) {
  const measures = (/** @type {string[]} */ ...names) =>
    names.filter((name) => name in row).map(measureColumn);
  if (row.items) {
    const items = { title: "Items bought together", isText: true, cell: rowChips };
    const size = {
      title: "Items",
      sort: "-length",
      cell: (/** @type {Row} */ row) => `${row.items?.length}`,
    };
    return [items, size, ...measures("count", "support", "value")];
  }
  if (job.parameters.direction === "negative") {
    const pair = { ...RULE, title: "Seldom bought together" };
    const shortfall = { ...measureColumn("excess"), title: "Shortfall", term: "below chance" };
    return [pair, ...measures("count", "confidence", "lift"), shortfall];
  }
  if (job.kind !== "comparison") {
    return [
      RULE,
      ...measures("count", "confidence", "lift"),
      "excess" in row ? measureColumn("excess") : EXCESS_FROM_LIFT,
      ...measures("value"),
    ];
  }
  const { segment, own, other, baskets, change, verdict } = comparedColumns(job);
  return [RULE, ...("segment" in row ? [segment] : []), own, other, baskets, change, verdict];
}
