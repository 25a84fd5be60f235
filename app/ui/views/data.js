// How the files were read, and what can be added to them.

import { get } from "../core/api.js";
import { card, collapsible, definitionList, h, note } from "../core/dom.js";
import { countOf, integer } from "../core/formatting.js";
import { conditionText, fieldLabel, humanize, listOf, OPTION_LABELS } from "../core/labels.js";
import { moneyColumns, withExamples } from "../parts/categories.js";
import { dateQuestion, versionForm } from "../parts/dataset-versions.js";
import { columnOptions, field, fieldGrid, select, selectField } from "../parts/forms.js";
import { chips } from "../parts/items.js";
import { moneyMeaning } from "../parts/money.js";
import { readingForm } from "../parts/read-options.js";
import { receipts } from "../parts/receipts.js";
import { table } from "../parts/table.js";
import { datasetHints } from "./hint-boxes.js";

/** @type {Record<string, string>} */
const DROPPED = {
  blank_items: "Rows with no item",
  blank_keys: "Rows with no basket",
  comment_rows: "Comments",
  filtered_rows: "Rows that a condition removed",
  footer_rows: "Totals and footers",
  missing_values: "Cells that mean “nothing”",
  padding: "Cells that only fill a row",
  repeated_items: "Repeats of an item in a basket",
  returns: "Returns (a quantity of 0 or less)",
  zero_weights: "Baskets with a weight of 0",
};
/** @type {Record<string, string>} */
const DEFAULT_OPTIONS = { names: "folded", overlap: "refuse" };
const MONEY_NAME = /price|amount|total|revenue|sales/i;
const KINDS = { text: "Text", number: "Number", date: "Date" };

/**
 * @param {ViewContext} context
 * @returns {Promise<View>}
 */
export async function dataView(context) {
  const { signal } = context;
  /** @type {Dataset} */
  const dataset = await get(`/v1/datasets/${context.datasetId}`, {}, signal);
  const { median, max } = dataset.basket_sizes;
  const everything = { ...context, transactions: String(dataset.links.transactions) };
  const figures = definitionList(
    [
      ["Baskets", integer(dataset.transactions)],
      ["Items", integer(dataset.items)],
      ["Usual basket", countOf(Math.round(median), "item")],
      ["Largest basket", countOf(max, "item")],
    ],
    "figures",
  );
  const hasColumns = dataset.columns.length > 0;
  const reading = [
    card(
      "How it was read",
      readAs(dataset),
      collapsible("Read it another way", readingForm(dataset, signal)),
    ),
    card("What was left out", dropped(dataset), mergedSpellings(dataset)),
    card("First baskets", receipts(everything, {})),
  ];
  const additions = [
    hasColumns && card("Labels and money", labelsAndMoneyForm(context)),
    card("Add a catalogue", catalogForm(context)),
    card("Add more sales", moreFilesForm(context)),
    hasColumns && card("Columns", columnTable(context)),
  ];
  const content = [
    datasetHints(context, dataset),
    dateQuestion(context),
    h(
      "section",
      { class: "card" },
      figures,
      context.baskets !== dataset.transactions &&
        note(
          `That is the whole data set. This job uses ${countOf(context.baskets, "basket")} of it.`,
        ),
    ),
    h(
      "div",
      { class: "pair" },
      [reading, additions].map((cards) => h("div", { class: "stack" }, cards)),
    ),
  ];
  return { content };
}

/**
 * @param {string} name
 * @param {string} value
 */
function optionText(name, value) {
  if (name === "where") return conditionText(value);
  return OPTION_LABELS[name]?.[value] ?? (value === "true" ? "Yes" : value);
}

/** @param {Dataset} dataset */
function readAs({ read_as, filename }) {
  const shown = Object.entries(read_as).filter(
    ([name, value]) =>
      (value || (name === "header" && value === false)) && value !== DEFAULT_OPTIONS[name],
  );
  /** @type {[string, string][]} */
  const pairs = shown.map(([name, value]) => [
    fieldLabel(name),
    listOf(value)
      .map((each) => optionText(name, each))
      .join(", "),
  ]);
  return definitionList([["File", filename], ...pairs]);
}

/** @param {Dataset} dataset */
function dropped({ dropped }) {
  /** @type {[string, Child][]} */
  const reasons = Object.entries(dropped).map(([reason, { count, rows }]) => [
    DROPPED[reason] ?? humanize(reason),
    [integer(count), rows.length > 0 && h("small", {}, ` first at row ${rows[0]}`)],
  ]);
  return reasons.length ? definitionList(reasons) : note("Nothing: every row was used.");
}

/** @param {Dataset} dataset */
const mergedSpellings = ({ merged_names }) =>
  merged_names.length > 0 &&
  collapsible(
    "Spellings taken as one item",
    definitionList(
      merged_names.map(({ item, spellings }) => [`${item} is also spelt`, chips(spellings)]),
    ),
  );

/** @param {ViewContext} context */
function columnTable(context) {
  const { columns, items, read_as } = context.profile;
  /** @param {Column} column */
  const values = ({ name, distinct }) =>
    name === read_as.item_column && distinct !== items
      ? [countOf(items, "item"), note(`in ${countOf(distinct, "spelling")}`)]
      : integer(distinct);
  /** @param {Column} column */
  const named = (column) => [column.name, withExamples(note(), context, column)];
  return table(
    [
      { title: "Column", isText: true, cell: named },
      { title: "Holds", cell: ({ kind, has_days }) => (has_days === false ? "Time" : KINDS[kind]) },
      { title: "Values", cell: values },
    ],
    columns,
  );
}

/**
 * @param {ViewContext} context
 */
function labelsAndMoneyForm(context) {
  const { columns, read_as } = context.profile;
  const money = read_as.value_column ?? read_as.price_column;
  const numbers = moneyColumns(context.profile);
  const isWanted = context.query.get("to") === "money";
  const named = numbers.find(({ name }) => numbers.length === 1 || MONEY_NAME.test(name));
  const likely = isWanted ? named?.name : undefined;
  const noColumn = isWanted ? "Choose a column" : "None";
  const options = columnOptions(numbers, money ? undefined : noColumn);
  const choice = select("money", options, money ?? likely, {
    autofocus: isWanted,
    required: isWanted,
  });
  const texts = columns.filter(({ kind }) => kind === "text");
  return versionForm(
    "Use these",
    context,
    note("Labels show in place of codes. With money, each rule shows what it is worth."),
    fieldGrid(
      selectField(
        "label_column",
        columnOptions(texts, read_as.label_column ? undefined : "None"),
        read_as.label_column,
      ),
      numbers.length > 0 && field("money", choice, { label: "Money column" }),
    ),
    moneyMeaning(context, choice),
  );
}

/**
 * @param {ViewContext} context
 */
function catalogForm(context) {
  const { catalog } = context.profile;
  const missing = catalog?.missing_items;
  const coverageText =
    catalog &&
    `The one in use ${missing ? `lacks ${countOf(missing, "item")}` : "has every item"}.`;
  return versionForm(
    "Add the catalogue",
    context,
    note("A table with a row for each item, and columns such as its category. ", coverageText),
    field("catalog", h("input", { type: "file", name: "catalog", required: true }), {
      label: "Catalogue file",
    }),
    field("catalog_key", h("input", { name: "catalog_key", placeholder: "Found from the items" })),
  );
}

/**
 * @param {ViewContext} context
 */
function moreFilesForm(context) {
  const input = h("input", { type: "file", name: "file", multiple: true, required: true });
  /** @type {[string, string][]} */
  const overlaps = [
    ["refuse", "Stop, and tell me"],
    ["replace", "Keep the new one"],
    ["merge", "Join the two"],
  ];
  return versionForm(
    "Add the files",
    context,
    note("Such as another month, with the same columns. This data set stays as it is."),
    field("file", input, { label: "Sales files" }),
    selectField("overlap", overlaps, "refuse"),
  );
}
