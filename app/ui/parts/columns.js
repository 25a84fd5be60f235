// The columns of a table of rules or itemsets.

import { itemAddress, ruleAddress } from "../core/address.js";
import { h } from "../core/dom.js";
import { signedInteger } from "../core/formatting.js";
import { clearCategories } from "./categories.js";
import { comparedColumns } from "./comparison-columns.js";
import { isNegativeRule, rowChips } from "./items.js";
import { hasSubstitutes, MEASURES, measureColumn, measureColumns, measuresOf } from "./measures.js";

/** @typedef {import("./table.js").TableColumn<Row>} RowColumn */

/** Only findings have an `excess`. Other rules are in the same order by their leverage. */
const EXCESS_FROM_LIFT = {
  ...measureColumn("excess"),
  term: "beyond independence",
  help: "How many more baskets hold them than independent items would give. Big baskets raise it",
  sort: "-leverage",
  cell: (/** @type {Row} */ { count, lift }) => signedInteger(count - count / Number(lift)),
};

/** Whether a job's rules say what is bought together, as sequences and substitutes do not. */
export const isAboutBaskets = (/** @type {Job} */ job) =>
  job.kind !== "sequences" && !hasSubstitutes(job);

/**
 * The columns of categories that rules such as this one can come with, the widest first.
 * @param {ViewContext} context
 * @param {Row} rule
 */
export const sideCategories = (context, rule) =>
  // One that is called "count" would clash with the rule's own `consequent_count`.
  clearCategories(context).filter((name) => !(`consequent_${name}` in rule));

/**
 * The categories of a rule's two sides.
 * @param {Row} rule
 * @param {string[]} categories Their columns, the widest first.
 */
export function categoriesText(rule, categories) {
  const [left, right] = /** @type {const} */ (["antecedent", "consequent"]).map((side) => {
    const columns = categories.map((name) => /** @type {string[]} */ (rule[`${side}_${name}`]));
    const paths = rule[side]?.map((_, index) => columns.flatMap((values) => values[index] || []));
    return [...new Set(paths?.map((path) => path.join(" › ") || "no category"))].join(", ");
  });
  return left === right ? `All in “${left}”` : `From “${left}” to “${right}”`;
}

/**
 * @param {Row} sample
 * @param {Job} job
 * @param {string[]} categories
 * @returns {RowColumn}
 */
function ruleColumn(sample, job, categories) {
  const titles = [
    job.kind === "sequences" && "Customers who bought this → went on to buy this",
    hasSubstitutes(job) && "In place of this → offer this",
    isNegativeRule(sample) && "Seldom bought together",
  ];
  /** @param {Row} row */
  const href = (row) =>
    isAboutBaskets(job) ? ruleAddress(row) : itemAddress(String(row.antecedent?.[0]));
  return {
    title: titles.find(Boolean) || "Baskets with these → also have these",
    isText: true,
    cell: (row) => [
      h("a", { class: "rule", href: href(row) }, rowChips(row)),
      categories.length > 0 && h("small", { class: "categories" }, categoriesText(row, categories)),
    ],
  };
}

/**
 * The columns for rows such as this one.
 * @param {Row} row
 * @param {Job} job
 * @param {string[]} categories The data set's columns that the rules come with.
 * @returns {RowColumn[]}
 */
export function columnsFor(row, job, categories) {
  const measures = (/** @type {string[]} */ ...names) => measureColumns(row, MEASURES, names);
  if (row.items) {
    const items = { title: "Items bought together", isText: true, cell: rowChips };
    const size = {
      ...measureColumn("length"),
      cell: (/** @type {Row} */ row) => `${row.items?.length}`,
    };
    return [items, size, ...measures("count", "support", "value")];
  }
  const rule = ruleColumn(row, job, categories);
  if (job.kind === "comparison") {
    const { segment, own, other, baskets, change, verdict } = comparedColumns(job);
    return [rule, ...("segment" in row ? [segment] : []), own, other, baskets, change, verdict];
  }
  if (!isAboutBaskets(job)) return [rule, ...measureColumns(row, measuresOf(job))];
  if (isNegativeRule(row)) {
    const shortfall = { ...measureColumn("excess"), title: "Shortfall", term: "below chance" };
    return [rule, ...measures("count", "expected"), shortfall, ...measures("confidence", "lift")];
  }
  return [
    rule,
    ...measures("count", "expected"),
    "excess" in row ? measureColumn("excess") : EXCESS_FROM_LIFT,
    ...measures("confidence", "lift", "customers"),
    ...measures("value").map((column) => ({ ...column, isMinor: "excess_value" in row })),
    ...measures("excess_value"),
  ];
}
