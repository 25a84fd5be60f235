// Downloads of what is on screen, as files, as a report, or from a script.

import { toFields, toQuery, withQuery } from "../core/address.js";
import { hasSession, request, serviceUrl } from "../core/api.js";
import { h, note, setChildren } from "../core/dom.js";
import { integer } from "../core/formatting.js";
import { field, textInput } from "./forms.js";
import { errorBox } from "./messages.js";
import { copyableLine, pythonLine } from "./scripts.js";

const SMALL_BYTES = 1_000_000;
const MAX_REPORT_RULES = 5000;
const MAX_TITLE_CHARACTERS = 200;
export const TABLE_FORMATS = { xlsx: "Excel", csv: "CSV", parquet: "Parquet", jsonl: "JSON Lines" };

/**
 * The path of the download of a table's rows.
 * @param {string} path That of its pages, perhaps with a query.
 * @param {string} format
 */
export const downloadPath = (path, format) =>
  withQuery(path.replace(/\?|$/, `.${format}$&`), { readable: format === "xlsx" || null });

/** @param {Response} response */
function fileNameOf(response) {
  const disposition = response.headers.get("content-disposition") ?? "";
  const encoded = /filename\*=UTF-8''(.*)/.exec(disposition)?.[1];
  return encoded ? decodeURIComponent(encoded) : (/filename="(.*)"/.exec(disposition)?.[1] ?? "");
}

/**
 * A browser hides a failed download's error, so the page makes the request first. It saves a small
 * response, and aborts a large one for the browser to download.
 * @param {string} path
 * @param {HTMLElement} link
 * @param {HTMLElement} messages
 */
async function save(path, link, messages) {
  const firstAttempt = new AbortController();
  link.ariaBusy = "true";
  try {
    const response = await request(path, { signal: firstAttempt.signal });
    const isSmall = Number(response.headers.get("content-length") ?? Infinity) <= SMALL_BYTES;
    const href = isSmall ? URL.createObjectURL(await response.blob()) : serviceUrl(path);
    firstAttempt.abort();
    setChildren(messages);
    h("a", { href, download: fileNameOf(response) }).click();
  } catch (error) {
    setChildren(messages, errorBox(error));
  }
  link.ariaBusy = null;
}

/**
 * @param {string} text
 * @param {string} path
 * @param {HTMLElement} messages Where an error shows.
 */
export function downloadLink(text, path, messages) {
  /** @param {MouseEvent} event */
  function click(event) {
    event.preventDefault();
    save(path, link, messages);
  }
  const link = h("a", { class: "button", href: serviceUrl(path), click }, text);
  return link;
}

/**
 * @param {string} path That of a table's pages, with the query that is showing.
 * @param {Record<string, string>} formats
 * @param {Fields} excelFields What only the workbook, which is for people, has besides.
 */
export function fileLinks(path, formats, excelFields = {}) {
  const messages = h("div");
  const links = Object.entries(formats).map(([format, text]) => {
    const rows = format === "xlsx" ? withQuery(path, excelFields) : path;
    return downloadLink(text, downloadPath(rows, format), messages);
  });
  return [h("div", { class: "row" }, links), messages];
}

/** @param {string} word */
const shellQuote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * @param {string} path
 * @param {Fields} [formFields] Without them, it saves a download.
 */
export function curlLine(path, formFields) {
  const fields = [...toQuery(formFields ?? {})].map(
    ([name, value]) => `--data-urlencode ${shellQuote(`${name}=${value}`)}`,
  );
  const words = [
    formFields ? "curl" : "curl -OJ",
    hasSession() && '-H "Authorization: Bearer $KEY"',
    shellQuote(serviceUrl(path)),
    ...fields,
  ];
  return copyableLine(words.filter(Boolean).join(" "));
}

/** @param {string} path That of a table's pages, with the query that is showing. */
export function scriptLines(path) {
  const [, type = "", id = "", rows = "", query] =
    /(job|dataset)s\/(\w+)\/(\w+)(.*)/s.exec(path) ?? [];
  const fields = toFields(new URLSearchParams(query));
  return [
    h("h3", {}, "From a script"),
    curlLine(downloadPath(path, "csv")),
    pythonLine([type, id], [rows, fields], ["to_pandas", {}]),
  ];
}

/**
 * @param {string} path
 * @param {Fields} options What has been typed for the report, which outlasts a change of the query.
 */
export function reportLinks(path, options) {
  const title = textInput("title", options.title, {
    placeholder: "Optional",
    maxlength: MAX_TITLE_CHARACTERS,
  });
  const limit = textInput("limit", options.limit, {
    type: "number",
    min: 1,
    max: MAX_REPORT_RULES,
    placeholder: "Such as 10",
  });
  const messages = h("div");
  const open = h("a", { class: "button", target: "_blank", click }, "Open the report");
  const keep = h("a", { class: "button", click }, "Save it");

  /** @param {MouseEvent} event */
  function click(event) {
    const isValid = limit.reportValidity();
    if (isValid && event.target === open) return;
    event.preventDefault();
    if (isValid) save(withQuery(path, options), keep, messages);
  }

  function input() {
    Object.assign(options, { title: title.value, limit: limit.value });
    // The links can be opened without a click, so they never hold a limit that would be refused.
    const valid = { ...options, limit: limit.validity.valid ? limit.value : null };
    open.href = keep.href = serviceUrl(withQuery(path, valid));
  }
  input();
  const fields = [
    field("title", title, { label: "Title" }),
    field("limit", limit, { label: "Only the first" }),
  ];
  return [
    h("h3", {}, "As a report"),
    note(`One page to print or mail. It can list up to ${integer(MAX_REPORT_RULES)} rules.`),
    h("div", { class: "row ends", input }, fields, open, keep),
    messages,
  ];
}
