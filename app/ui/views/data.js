// How the files were read, and what can be added to them.

import { get } from "../core/api.js";
import { card, collapsible, definitionList, h, note } from "../core/dom.js";
import { countOf, integer } from "../core/formatting.js";
import { fieldLabel, humanize, listOf, optionText } from "../core/labels.js";
import { MONEY_NAME, moneyColumns, withExamples } from "../parts/categories.js";
import { dateQuestion, readAgain, versionForm } from "../parts/dataset-versions.js";
import {
  columnOptions,
  field,
  fieldGrid,
  including,
  optionsField,
  repeatableField,
  select,
  textInput,
} from "../parts/forms.js";
import { chips } from "../parts/items.js";
import { moneyMeaning } from "../parts/money.js";
import { isSet, readingForm } from "../parts/read-options.js";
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
const SOURCES = { file: "Sales", catalog: "Catalogue", lookup: "Further tables" };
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
      collapsible(
        "Read it another way",
        readingForm(dataset, readAgain.bind(null, { ...context, dataset })),
      ),
    ),
    card("What was left out", dropped(dataset), mergedSpellings(dataset)),
    card("First baskets", receipts(everything, {})),
    hasColumns && card("Columns", columnTable(context)),
  ];
  const additions = [
    hasColumns && card("Labels and money", labelsAndMoneyForm(context)),
    customersAndDatesCard(context),
    card("Add a catalogue", catalogForm(context)),
    hasColumns && card("Add a table about customers or stores", lookupForm(context)),
    card("Add more sales", moreFilesForm(context)),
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

/** @param {Dataset} dataset */
function readAs({ read_as, filename, sources }) {
  /** @type {[string, string][]} */
  const files = Object.entries(SOURCES).map(([role, title]) => [
    title,
    role === "file"
      ? filename
      : (sources ?? []).flatMap((each) => (each.field === role ? each.filename : [])).join(", "),
  ]);
  /** @type {[string, string][]} */
  const options = Object.entries(read_as)
    .filter(isSet)
    .map(([name, value]) => [
      fieldLabel(name),
      listOf(value)
        .map((each) => optionText(name, each))
        .join(", "),
    ]);
  return definitionList([...files, ...options]);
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
 * A choice of the column for a read option. Once there is one, it can be changed but not removed.
 * @param {string} name
 * @param {Column[]} columns
 * @param {Fields[string]} inUse
 */
function columnSelect(name, columns, inUse) {
  const options = columnOptions(columns, inUse ? undefined : "None");
  return select(name, including(options, String(inUse ?? "")), inUse);
}

/** @param {ViewContext} context */
function moneySelect({ profile, query }) {
  const inUse = profile.read_as.value_column ?? profile.read_as.price_column;
  const likely = moneyColumns(profile);
  const isWanted = query.get("to") === "money";
  const named = likely.find(({ name }) => likely.length === 1 || MONEY_NAME.test(name));
  const options = columnOptions(likely, inUse ? undefined : isWanted ? "Choose a column" : "None");
  const choice = select("money", options, inUse ?? (isWanted ? named?.name : undefined), {
    autofocus: isWanted,
    required: isWanted,
  });
  // If one of these is chosen, the API names the cell that is no number, and offers a way out.
  const roles = [profile.read_as.item_column, profile.read_as.label_column].flatMap(listOf);
  const texts = profile.columns
    .filter((column) => column.kind === "text" && column.per !== "transaction")
    .filter((column) => !likely.includes(column) && !roles.includes(column.name))
    .map(({ name }) => h("option", { value: name }, name));
  if (texts.length) choice.append(h("optgroup", { label: "Not only numbers" }, texts));
  return choice;
}

/** @param {ViewContext} context */
function labelsAndMoneyForm(context) {
  const { columns, read_as, basket_sizes } = context.profile;
  const money = moneySelect(context);
  const numbers = moneyColumns(context.profile).filter(({ kind }) => kind === "number");
  const quantity = columnSelect("quantity_column", numbers, read_as.quantity_column);
  // A column that is the same on all of a basket's lines does not describe its items.
  const texts = columns.filter(
    ({ kind, per }) => kind === "text" && (per !== "transaction" || basket_sizes.median < 2),
  );
  const [firstLabel] = listOf(read_as.label_column);
  /** @param {string} chosen */
  function label(chosen) {
    // A version cannot be without labels if its base has them.
    const options = columnOptions(texts, chosen === firstLabel ? undefined : "None");
    return select("label_column", including(options, chosen), chosen);
  }
  const hasMoney = [...money.options].some(({ value }) => value);
  return versionForm(
    "Use these",
    context,
    note("Labels show in place of codes. With money, each rule shows what it is worth."),
    fieldGrid(
      repeatableField("label_column", read_as.label_column, label),
      hasMoney && field("money", money, { label: "Money column" }),
      hasMoney && read_as.layout === "long" && field("quantity_column", quantity),
    ),
    moneyMeaning(context, money, quantity),
  );
}

/** @param {ViewContext} context */
function customersAndDatesCard(context) {
  const { columns, read_as } = context.profile;
  const ofBaskets = columns.filter(({ per }) => per === "transaction");
  /** @type {(name: string, columns: Column[]) => Child} */
  const choice = (name, columns) =>
    columns.length > 0 && field(name, columnSelect(name, columns, read_as[name]));
  const keys = listOf(read_as.transaction_column);
  const customers = ofBaskets.filter(
    ({ name, kind }) => kind !== "date" && !(keys.length === 1 && name === keys[0]),
  );
  const dates = ofBaskets.filter(({ has_days, name }) => has_days || name === read_as.date_column);
  if (!(customers.length || dates.length)) return undefined;
  return card(
    "Who bought, and when",
    versionForm(
      "Use these columns",
      context,
      note(
        "With customers, one household’s habit is not taken for a finding. With dates too, an item shows what is bought later.",
      ),
      fieldGrid(choice("customer_column", customers), choice("date_column", dates)),
    ),
  );
}

/** @param {ViewContext} context */
function lookupForm(context) {
  const inUse = (context.profile.lookups ?? []).map(({ joins_on, columns, missing_keys }) =>
    note(
      `In use: ${columns.join(", ")}, by ${joins_on}.`,
      missing_keys > 0 && ` It lacks ${countOf(missing_keys, "value")} of ${joins_on}.`,
    ),
  );
  const input = h("input", { type: "file", name: "lookup", multiple: true, required: true });
  return versionForm(
    "Add the table",
    context,
    note("A row for each customer, store or week, with columns to choose or split baskets by."),
    inUse,
    fieldGrid(
      field("lookup", input, { label: "Table file" }),
      field("lookup_key", textInput("lookup_key", "", { placeholder: "The one that both have" })),
    ),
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
    fieldGrid(
      field("catalog", h("input", { type: "file", name: "catalog", required: true }), {
        label: "Catalogue file",
      }),
      field("catalog_key", textInput("catalog_key", "", { placeholder: "Found from the items" })),
    ),
  );
}

/**
 * @param {ViewContext} context
 */
function moreFilesForm(context) {
  const input = h("input", { type: "file", name: "file", multiple: true, required: true });
  return versionForm(
    "Add the files",
    context,
    note("Such as another month. The job runs again on all of them, and a name moves there."),
    fieldGrid(field("file", input, { label: "Sales files" }), optionsField("overlap", "refuse")),
  );
}
