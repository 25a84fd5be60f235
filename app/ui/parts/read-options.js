// A data set's read options, and the form that changes them.

import { collapsible, h, newId, note } from "../core/dom.js";
import { listOf, OPTION_LABELS, optionText } from "../core/labels.js";
import {
  checkbox,
  field,
  fieldGrid,
  form,
  keptValues,
  optionsField,
  repeatableField,
  textInput,
} from "./forms.js";
import { chooseAgainNote, heldFiles } from "./held-files.js";

const SHOWN_BYTES = 4096;
const SHOWN_LINES = 8;
// These are found for each file by itself, and `read_as` has only the first file's.
const OF_ONE_FILE = [
  ...["delimiter", "encoding", "sheet", "title_rows", "subheader_rows", "footer_rows"],
  ...["repeated_headers", "row_names", "list_brackets", "padding", "fill_down", "strip_decimals"],
];
/** @type {Fields} */
const DEFAULTS = { names: "folded", overlap: "refuse" };
const LAYOUT_OPTIONS = {
  long: ["transaction_column", "item_column", "quantity_column", "fill_down"],
  baskets: ["items_column", "list_separator"],
  onehot: ["present", "absent", "transposed"],
  attributes: ["bins"],
};

/**
 * Whether a read option says anything. `read_as` lists them all.
 * @param {[name: string, value: Fields[string]]} option
 */
export const isSet = ([name, value]) =>
  name === "header" ? value != null : Boolean(value && String(value)) && value !== DEFAULTS[name];

/**
 * The options that read all of a data set's files as they were read, or as was tried.
 * @param {Dataset} dataset
 * @returns {Fields}
 */
export function optionsOf({ read_as, first_options: sent }) {
  if (!read_as) return sent;
  /** @type {[string, Fields[string]][]} */
  const options = Object.entries(read_as).map(([name, value]) => [
    name,
    OF_ONE_FILE.includes(name) ? sent[name] : value,
  ]);
  return Object.fromEntries(options.filter((option) => option[0] in sent || isSet(option)));
}

/**
 * The first lines of the uploaded file, if it is text, to check a preview against.
 * @param {Dataset} dataset
 */
export async function firstLines({ id, sources }) {
  const file = heldFiles(id).find(({ name }) => name === sources?.[0]?.filename);
  const text = await file
    ?.slice(0, SHOWN_BYTES)
    .text()
    .catch(() => "");
  if (!text || text.includes("\0")) return undefined;
  const lines = text.split(/\r\n?|\n/, SHOWN_LINES).join("\n");
  return collapsible("The file’s first lines", h("pre", { tabindex: 0 }, lines));
}

/**
 * @param {string} value
 * @param {Parameters<typeof h>[1]} attributes
 */
export function timeZoneField(value, attributes) {
  const options = Intl.supportedValuesOf("timeZone").map((zone) => h("option", { value: zone }));
  const zones = h("datalist", { id: newId() }, options);
  const input = textInput("time_zone", value, { ...attributes, list: zones.id });
  return [field("time_zone", input, { help: "The shop’s, such as America/New_York." }), zones];
}

/**
 * Takes the fields of the other layouts out of a form, since the API refuses them.
 * @param {HTMLFormElement} element
 */
function followLayout(element) {
  const chosen = new FormData(element).get("layout");
  for (const [layout, names] of Object.entries(LAYOUT_OPTIONS)) {
    const isOther = Boolean(chosen) && chosen !== layout;
    for (const control of element.querySelectorAll("input")) {
      if (!names.includes(control.name)) continue;
      control.disabled = isOther;
      control.closest("[data-field]")?.toggleAttribute("hidden", isOther);
    }
  }
}

/**
 * The form for read options, filled in with a data set's. What is left blank is found.
 * @param {Dataset} dataset
 * @param {(options: Fields, element: HTMLFormElement) => unknown} onSubmit
 */
export function readingForm(dataset, onSubmit) {
  const values = optionsOf(dataset);
  const names = dataset.columns?.map(({ name }) => name) ?? dataset.error?.columns ?? [];
  const columns = h(
    "datalist",
    { id: newId() },
    names.map((value) => h("option", { value })),
  );
  /** @type {(name: string, value: Fields[string], automatic?: string) => HTMLInputElement} */
  function input(name, value, automatic = "Automatic") {
    const found = OF_ONE_FILE.includes(name) ? listOf(dataset.read_as?.[name])[0] : undefined;
    const placeholder = found ? `${automatic}: ${optionText(name, found)}` : automatic;
    const shown = OPTION_LABELS[name]?.[String(value)] ?? value;
    return textInput(name, shown, { placeholder, list: name.includes("_column") && columns.id });
  }
  /** @type {(name: string, help?: string) => Child} */
  const text = (name, help) => field(name, input(name, values[name]), { help });
  /** @type {(name: string, help?: string, automatic?: string) => Child} */
  const texts = (name, help, automatic) =>
    repeatableField(name, values[name], (value) => input(name, value, automatic), { help });
  const choice = (/** @type {string} */ name) =>
    optionsField(name, values[name], { none: "Automatic" });

  const controls = h(
    "div",
    { class: "stack" },
    fieldGrid(
      choice("layout"),
      texts("transaction_column", "Such as InvoiceNo, or a customer and a date."),
      text("item_column"),
      text("quantity_column", "A line with 0 or less is a return."),
      text("items_column"),
      choice("header"),
      text("delimiter", "Such as comma, semicolon or tab."),
      text("encoding", "Such as utf-8 or cp1252."),
      texts("sheet"),
      text("title_rows"),
      text("footer_rows"),
      choice("date_order"),
      choice("decimal_mark"),
      timeZoneField(String(values.time_zone ?? ""), { placeholder: "As in the file" }),
      texts("discard_columns", "Such as one that only some files have.", "None"),
    ),
    checkbox("keep_returns", values.keep_returns),
  );
  // That problem lists only the columns that differ.
  const namesAllColumns = names.length > 0 && dataset.error?.code !== "mismatched_files";
  const others = Object.entries(values).filter(
    ([name]) => !controls.querySelector(`[name=${name}]`),
  );
  const element = form(
    "Read it again",
    onSubmit,
    namesAllColumns && note(`Its columns are ${names.join(", ")}.`),
    controls,
    h("div", { class: "stack tight" }, keptValues(Object.fromEntries(others))),
    chooseAgainNote(dataset),
    columns,
  );
  element.addEventListener("change", () => followLayout(element));
  followLayout(element);
  return element;
}
