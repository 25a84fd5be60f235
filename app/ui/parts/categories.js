// What a data set's columns are good for: a category of items, a group of baskets, or money.

import { get } from "../core/api.js";
import { countOf } from "../core/formatting.js";
import { listOf } from "../core/labels.js";
import { field, including, select } from "./forms.js";

const EXAMPLES = 3;
const MAX_SHOWN = 2;
// Each column's examples cost a pass over the lines.
const MAX_WITH_EXAMPLES = 8;
export const MONEY_NAME = /price|amount|total|revenue|sales/i;

/**
 * The columns that have no role in the reading, those with the fewest values first. A number that
 * differs from line to line is an amount, and groups nothing.
 * @param {Profile} profile
 */
function groupingColumns({ columns, items, read_as: read }) {
  const roles = ["item", "quantity", "price", "value", "weight"];
  const keys = listOf(read.transaction_column);
  // One of several key columns, such as the date of a customer and a date, still groups baskets.
  const used = [
    ...roles.flatMap((role) => listOf(read[`${role}_column`])),
    keys.length === 1 && keys[0],
  ];
  // A label that many items share, such as a type of product, is still a category.
  const labels = listOf(read.label_column);
  return columns
    .filter(({ name, distinct }) => distinct > 1 && !used.includes(name))
    .filter(({ name, distinct }) => !labels.includes(name) || 2 * distinct <= items)
    .filter(({ kind, per }) => kind !== "number" || per !== "line")
    .sort((a, b) => a.distinct - b.distinct);
}

/** @param {Profile} profile */
export const basketColumns = (profile) =>
  groupingColumns(profile).filter(({ per }) => per !== "item");

/**
 * The columns that may be an item's category. That includes one that differs between an item's
 * lines, since an item can move to another category.
 * @param {Profile} profile
 */
export const categoryColumns = (profile) =>
  groupingColumns(profile).filter(
    ({ kind, per, distinct }) =>
      per !== "transaction" && kind !== "date" && distinct < profile.items,
  );

/**
 * The names of the columns that are clearly categories, to show beside an item. One of two values
 * is more often a flag, such as own brand or not.
 * @param {ViewContext} context
 */
export const clearCategories = ({ profile, job }) =>
  categoryColumns(profile)
    .filter(({ kind, per }) => kind === "text" && per === "item" && !job?.parameters.level)
    .filter(({ distinct }) => 2 * distinct <= profile.items)
    .sort((a, b) => Number(a.distinct === 2) - Number(b.distinct === 2))
    .slice(0, MAX_SHOWN)
    .map(({ name }) => name);

/**
 * The columns that may be a line's money. One that is the same on all of a basket's lines is not.
 * A single `tbc` makes a column text, so one of text counts if it is named as money.
 * @param {Profile} profile
 */
export function moneyColumns({ columns, read_as: read, basket_sizes }) {
  const used = [read.transaction_column, read.item_column, read.quantity_column].flatMap(listOf);
  const inUse = [read.price_column, read.value_column];
  return columns.filter(
    ({ name, kind, per }) =>
      inUse.includes(name) ||
      ((kind === "number" || (kind === "text" && MONEY_NAME.test(name))) &&
        !used.includes(name) &&
        (per !== "transaction" || basket_sizes.median < 2)),
  );
}

/** @param {Item} item */
export const categoryOf = ({ columns = {} }) => Object.values(columns).filter(Boolean).join(" › ");

/** @type {Map<string, Promise<string[]>>} */
const valuesCache = new Map();

/**
 * A column's commonest values, which are its items when it is taken as the level.
 * @param {ViewContext} context
 * @param {string} level
 * @param {number} limit
 */
export function commonestValues({ datasetId }, level, limit) {
  const key = JSON.stringify([datasetId, level, limit]);
  const values =
    valuesCache.get(key) ??
    get(`/v1/datasets/${datasetId}/items`, { level, limit }).then(
      (/** @type {Page<Item>} */ page) => page.results.map(({ item }) => item),
      () => {
        valuesCache.delete(key);
        return [];
      },
    );
  valuesCache.set(key, values);
  return values;
}

/**
 * Adds a few of a category's values to an element, once they have loaded.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {ViewContext} context
 * @param {Column} column
 * @param {string} before
 */
export function withExamples(element, context, { name, distinct }, before = "") {
  const first = categoryColumns(context.profile).slice(0, MAX_WITH_EXAMPLES);
  if (!first.some((column) => column.name === name)) return element;
  commonestValues(context, name, EXAMPLES).then((values) => {
    if (values.length) element.append(before, values.join(", "), distinct > EXAMPLES ? ", …" : "");
  });
  return element;
}

/**
 * @param {ViewContext} context
 * @param {string} name
 * @param {string} chosen
 * @param {string} none The text of the option for no category.
 */
export function categorySelect(context, name, chosen, none) {
  const offered = categoryColumns(context.profile);
  /** @type {[string, string][]} */
  const options = offered.map((each) => [
    each.name,
    `${each.name}, ${countOf(each.distinct, "value")}`,
  ]);
  const choice = select(name, including([["", none], ...options], chosen), chosen);
  for (const option of choice.options) {
    const column = offered.find((each) => each.name === option.value);
    if (column) withExamples(option, context, column, ": ");
  }
  return choice;
}

/**
 * A choice of a category, if the data set has any.
 * @param {ViewContext} context
 * @param {string} name
 * @param {Fields[string]} chosen
 * @param {{ none: string, help: string }} words
 */
export function categoryField(context, name, chosen, { none, help }) {
  const choice = categorySelect(context, name, String(chosen ?? ""), none);
  return choice.length > 1 && field(name, choice, { help });
}
