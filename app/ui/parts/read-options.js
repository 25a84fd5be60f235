// The form for read options, and uploading a file again with them.

import { navigate } from "../core/address.js";
import { collapsible, h, newId, note } from "../core/dom.js";
import { listOf, OPTION_LABELS } from "../core/labels.js";
import { checkbox, field, fieldGrid, form, selectField, textInput } from "./forms.js";
import { sendFiles, sentFilesOf } from "./upload.js";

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
  const files = sentFilesOf(id) ?? (await chooseFiles());
  if (!files.length) throw new DOMException("No file was chosen", "AbortError");
  navigate(await sendFiles(files, options, beside, signal));
}

/**
 * @param {Pick<Dataset, "id" | "filename">} dataset
 */
export const chooseAgainNote = ({ id, filename }) =>
  !sentFilesOf(id) && note(`You will be asked to choose ${filename} again.`);

/**
 * The first lines of the uploaded file, if it is text, to check a preview against.
 * @param {Pick<Dataset, "id">} dataset
 */
export async function firstLines({ id }) {
  const [, file] = sentFilesOf(id)?.[0] ?? [];
  const text = await file?.slice(0, SHOWN_BYTES).text();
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
  const automatic = { placeholder: "Automatic" };
  /** @type {(name: string, help?: string) => Child} */
  const text = (name, help) =>
    field(
      name,
      textInput(name, "", { ...automatic, list: name.endsWith("_column") && columns.id }),
      {
        help,
      },
    );
  /** @param {string} name */
  const choice = (name) =>
    selectField(
      name,
      [["", automatic.placeholder], ...Object.entries(OPTION_LABELS[name] ?? {})],
      "",
    );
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
    chooseAgainNote(dataset),
    columns,
  );
}
