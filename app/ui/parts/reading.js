// Sending a file again, to be read another way.

import { go } from "../core/address.js";
import { folded, h, newId, note } from "../core/dom.js";
import { listOf, OPTION_LABELS } from "../core/words.js";
import { checkbox, field, fieldGrid, form, selectField, textInput } from "./forms.js";
import { sendFiles, sentFor } from "./sending.js";

const SHOWN_BYTES = 4096;
const SHOWN_LINES = 8;

/** @returns {Promise<[string, File][]>} */
const chooseFiles = () =>
  new Promise((resolve) => {
    const change = () => resolve([...(input.files ?? [])].map((file) => ["file", file]));
    const input = h("input", { type: "file", multiple: true });
    for (const type of ["change", "cancel"]) input.addEventListener(type, change);
    input.click();
  });

/**
 * Sends a data set's files with other options. After a reload, the user has to choose them again.
 * @param {Pick<Dataset, "id">} dataset
 * @param {Fields} options
 * @param {Element} beside
 * @param {AbortSignal} signal
 */
export async function sendAgain({ id }, options, beside, signal) {
  const files = sentFor(id) ?? (await chooseFiles());
  if (!files.length) throw new DOMException("No file was chosen", "AbortError");
  go(await sendFiles(files, options, beside, signal));
}

/**
 * @param {Pick<Dataset, "id" | "filename">} dataset
 */
export const askedAgainNote = ({ id, filename }) =>
  !sentFor(id) && note(`You will be asked to choose ${filename} again.`);

/**
 * How the file that was just sent begins, to check a reading against. Nothing, unless it is text.
 * @param {Pick<Dataset, "id">} dataset
 */
export async function firstLines({ id }) {
  const [, file] = sentFor(id)?.[0] ?? [];
  const text = await file?.slice(0, SHOWN_BYTES).text();
  if (!text || text.includes("\0")) return undefined;
  const lines = text.split(/\r\n?|\n/, SHOWN_LINES).join("\n");
  return folded("The file’s first lines", h("pre", { tabindex: 0 }, lines));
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
 * The main read options. What is left blank is found from the file.
 * @param {Resource & Partial<Profile>} dataset
 * @param {AbortSignal} signal
 * @param {() => unknown} [onSent]
 */
export function readingForm(dataset, signal, onSent) {
  const names = dataset.columns?.map(({ name }) => name) ?? dataset.error?.columns ?? [];
  const columns = h(
    "datalist",
    { id: newId() },
    names.map((value) => h("option", { value })),
  );
  const found = { placeholder: "Automatic" };
  /** @type {(name: string, help?: string) => Child} */
  const text = (name, help) =>
    field(name, textInput(name, "", { ...found, list: name.endsWith("_column") && columns.id }), {
      help,
    });
  /** @param {string} name */
  const choice = (name) =>
    selectField(name, [["", found.placeholder], ...Object.entries(OPTION_LABELS[name] ?? {})], "");
  return form(
    "Read it again",
    async (values, element) => {
      const keys = listOf(values.transaction_column).flatMap((names) => names.split(" + "));
      await sendAgain(dataset, { ...values, transaction_column: keys }, element, signal);
      await onSent?.();
    },
    names.length > 0 && note(`Its columns are ${names.join(", ")}.`),
    fieldGrid(
      choice("layout"),
      text("transaction_column", "Such as InvoiceNo, or Customer + Date."),
      text("item_column"),
      text("items_column"),
      choice("header"),
      text("delimiter", "Such as comma, semicolon or tab."),
      text("encoding", "Such as utf-8 or cp1252."),
      text("sheet"),
      text("title_rows"),
      text("footer_rows"),
      choice("date_order"),
      choice("decimal_mark"),
      timeZoneField("", { placeholder: "As in the file" }),
    ),
    checkbox("keep_returns", false),
    askedAgainNote(dataset),
    columns,
  );
}
