// Choosing which of a data set's lines to work on.

import { button, h, newId, note, setChildren } from "../core/dom.js";
import { countOf } from "../core/formatting.js";
import {
  DATE_OPERATORS,
  listOf,
  nonBreaking,
  OPERATORS,
  parseCondition,
  TIME_OPERATORS,
} from "../core/labels.js";
import { basketColumns, categoryColumns, categorySelect, commonestValues } from "./categories.js";
import {
  columnOptions,
  columnsField,
  fieldGrid,
  numberField,
  repeatableField,
  select,
  textInput,
} from "./forms.js";

const FEW_VALUES = 200;
// About three months of days, or two years of weeks. More leave too few baskets in each.
const MAX_PERIODS = 100;
const MILLISECONDS_PER_DAY = 86_400_000;
const PICKERS = { date: /^(\d{4}-\d\d-\d\d)?$/, time: /^(\d\d:\d\d)?$/ };

/**
 * The first date column, and a day about three quarters through its range, moved back to the start
 * of its month where possible.
 * @param {Profile} profile
 */
export function suggestedSplitDate(profile) {
  const column = profile.columns.find(({ first }) => first);
  if (!(column?.first && column.last)) return undefined;
  const [first, last] = [column.first.slice(0, 10), column.last.slice(0, 10)];
  const day = new Date((Date.parse(first) + 3 * Date.parse(last)) / 4).toISOString().slice(0, 10);
  const month = `${day.slice(0, 8)}01`;
  const span = nonBreaking(`${column.name} runs from ${first} to ${last}.`);
  return { column: column.name, day: month > first ? month : day, span };
}

/**
 * Rows of a column, an operator and a value. Each is a `where` of its form.
 * @param {ViewContext} context
 * @param {string[]} conditions
 */
export function conditionsField(context, conditions) {
  const { columns } = context.profile;
  if (!columns.length) return note("This data set has no columns to choose baskets by.");
  const rows = h(
    "div",
    { class: "stack tight" },
    conditions.map((condition) => conditionRow(context, condition)),
  );
  const add = button("Add a condition", () => {
    const row = conditionRow(context, "");
    rows.append(row);
    row.querySelector("select")?.focus();
  });
  return h(
    "div",
    { class: "stack tight conditions", "data-field": "where" },
    rows,
    h(
      "div",
      { class: "row" },
      add,
      h("small", {}, "For one of several values, use “matches” and A|B."),
    ),
  );
}

/**
 * @param {ViewContext} context
 * @param {string} condition If blank, the row starts on the column with the fewest values.
 */
function conditionRow(context, condition) {
  const { columns } = context.profile;
  const [likely = columns[0]] = basketColumns(context.profile);
  const parts = parseCondition(condition || `${likely?.name}=`);
  const known = columns.some(({ name }) => name === parts.column);
  const options = columnOptions(known ? columns : [{ name: parts.column }, ...columns]);
  const column = select(null, options, parts.column, { "aria-label": "Column" });
  const operator = h("select", { "aria-label": "Comparison" });
  const suggestions = h("datalist", { id: newId() });
  const value = textInput("_value", parts.value, { "aria-label": "Value", list: suggestions.id });
  const where = h("input", { type: "hidden", name: "where" });
  const removeButton = button("×", remove, { "aria-label": "Remove the condition" });
  const row = h(
    "div",
    { class: "condition" },
    column,
    operator,
    value,
    removeButton,
    suggestions,
    where,
  );

  /** @param {string} [chosen] The operator. */
  function updateControls(chosen) {
    const { kind, has_days } = columns.find(({ name }) => name === column.value) ?? {};
    const picker = kind === "date" && (has_days ? "date" : "time");
    const pickerOperators = picker && { date: DATE_OPERATORS, time: TIME_OPERATORS }[picker];
    const words = Object.entries(pickerOperators || OPERATORS);
    setChildren(operator, [...select(null, words, null).options]);
    operator.value = chosen ?? (kind === "date" ? ">=" : "=");
    value.type = picker && PICKERS[picker].test(value.value) ? picker : "text";
    setChildren(suggestions);
    if (kind === "text") suggestValues(column.value);
  }

  /** @param {string} name */
  async function suggestValues(name) {
    const values = await commonestValues(context, name, FEW_VALUES);
    if (name === column.value)
      setChildren(
        suggestions,
        values.map((value) => h("option", { value })),
      );
  }

  function remove() {
    const rows = row.parentElement;
    row.remove();
    rows?.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function updateCondition() {
    const isPattern = operator.value.endsWith("~");
    value.placeholder = isPattern ? "France|Germany, or C*" : "";
    // Only "is not" allows a blank, to leave out the lines that lack a value.
    value.required = operator.value !== "!=";
    where.value = value.validity.valid ? column.value + operator.value + value.value : "";
  }

  column.addEventListener("change", () => {
    value.value = "";
    updateControls();
  });
  row.addEventListener("change", updateCondition);
  row.addEventListener("input", updateCondition);
  updateControls(condition ? parts.operator : undefined);
  updateCondition();
  return row;
}

/**
 * `where`, `basket_by`, `level`, `max_basket_size` and `add_items`.
 * @param {ViewContext} context
 * @param {Fields} values
 */
export function selectionFields(context, values) {
  const { profile } = context;
  const categories = categoryColumns(profile);
  const segments = segmentOptions(profile);
  const customerFirst = segments.toSorted(
    ([a], [b]) =>
      Number(b === profile.read_as.customer_column) - Number(a === profile.read_as.customer_column),
  );
  const level = (/** @type {string} */ chosen) =>
    categorySelect(context, "level", chosen, "Each product");
  return [
    conditionsField(context, listOf(values.where)),
    fieldGrid(
      (categories.length > 0 || Boolean(values.level)) &&
        repeatableField("level", values.level, level, {
          help: "Choose a category column to see how whole categories go together.",
        }),
      numberField("max_basket_size", values.max_basket_size, {
        placeholder: "Any size",
        help: `Leaves out bulk orders, which can drown the rest. The largest has ${countOf(profile.basket_sizes.max, "item")}.`,
      }),
      columnsField("basket_by", customerFirst, values.basket_by, {
        none: "Receipt",
        help: "Such as all that a customer bought, or bought in a month.",
      }),
      columnsField(
        "add_items",
        uniqueOptions([...columnOptions(categories), ...segments]),
        values.add_items,
        {
          none: "Nothing",
          help: "A category, for rules that mix levels; or a store or weekday, for rules that hold only there.",
        },
      ),
    ),
  ];
}

/** @param {[string, string][]} options */
const uniqueOptions = (options) => [...new Map(options)];

/**
 * The periods that split a date column into a useful number of segments.
 * @param {Column} column
 */
function periodsOf({ first, last, has_times }) {
  const [firstDay, lastDay] = [first?.slice(0, 10) ?? "", last?.slice(0, 10) ?? ""];
  // NaN if the dates cannot be read, which rules out days and weeks.
  const days = 1 + (Date.parse(lastDay) - Date.parse(firstDay)) / MILLISECONDS_PER_DAY;
  const differ = (/** @type {number} */ length) =>
    firstDay.slice(0, length) !== lastDay.slice(0, length);
  const isUseful = {
    month: differ("2024-01".length),
    quarter: differ("2024-01".length),
    year: differ("2024".length),
    weekday: first !== last,
    week: days > 7 && days / 7 <= MAX_PERIODS,
    day: days > 1 && days <= MAX_PERIODS,
    hour: has_times,
  };
  return Object.entries(isUseful).flatMap(([period, useful]) => (useful ? [period] : []));
}

/**
 * The values of `segment_by`, those with the fewest segments first.
 * @param {Profile} profile
 * @returns {[string, string][]}
 */
export function segmentOptions(profile) {
  const columns = basketColumns(profile);
  const [few, dates, many] = [
    columns.filter(({ kind, distinct }) => kind !== "date" && distinct <= FEW_VALUES),
    columns.filter(({ kind }) => kind === "date"),
    columns.filter(({ kind, distinct }) => kind !== "date" && distinct > FEW_VALUES),
  ];
  /** @type {[string, string][]} */
  const periods = dates.flatMap((column) =>
    periodsOf(column).map((period) => [`${column.name}:${period}`, `${column.name}, by ${period}`]),
  );
  return [...columnOptions(few), ...periods, ...columnOptions(many)];
}
