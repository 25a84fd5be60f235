// Downloads of what is on screen, and the same request as a curl line.

import { toQuery, withQuery } from "../core/address.js";
import { hasSession, request, serviceUrl } from "../core/api.js";
import { button, h, note, setChildren } from "../core/dom.js";
import { field, textInput } from "./forms.js";
import { errorBox } from "./messages.js";

const SMALL_BYTES = 1_000_000;
const TABLES = { xlsx: "Excel", csv: "CSV", parquet: "Parquet", jsonl: "JSON Lines" };
const FORMATS = {
  rules: { ...TABLES, pmml: "PMML" },
  itemsets: { ...TABLES, txt: "SPMF text" },
};

/** @param {string} word */
const shellQuote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * A command to copy.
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
  const line = h("code", {}, words.filter(Boolean).join(" "));
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(line);
    // A page that is not served over TLS has no clipboard, but the line is selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(line.textContent);
    copy.textContent = "Copied";
  });
  return h("div", { class: "command" }, line, copy);
}

/**
 * A download link. A browser hides a failed download's error, so the page makes the request first.
 * It saves a small response under `name`, and aborts a large one for the browser to download.
 * @param {string} text
 * @param {string} path
 * @param {string} name
 * @param {HTMLElement} messages
 */
export function downloadLink(text, path, name, messages) {
  const href = serviceUrl(path);
  /** @param {MouseEvent} event */
  async function click(event) {
    event.preventDefault();
    const firstAttempt = new AbortController();
    link.ariaBusy = "true";
    try {
      const response = await request(path, { signal: firstAttempt.signal });
      const isSmall = Number(response.headers.get("content-length") ?? Infinity) <= SMALL_BYTES;
      const blobUrl = isSmall && URL.createObjectURL(await response.blob());
      firstAttempt.abort();
      setChildren(messages);
      h("a", { href: blobUrl || href, download: name }).click();
    } catch (error) {
      setChildren(messages, errorBox(error));
    }
    link.ariaBusy = null;
  }
  const link = h("a", { class: "button", href, click }, text);
  return link;
}

/**
 * @param {Job} job
 * @param {keyof typeof FORMATS} rows
 * @param {Fields} query
 * @param {Fields} reportOptions What has been typed for the report, which outlasts a change of the query.
 */
export function downloads(job, rows, query, reportOptions) {
  const path = (/** @type {string} */ format) =>
    withQuery(`${job.links[rows]}.${format}`, { ...query, readable: format === "xlsx" || null });
  const noun = rows === "rules" ? "rules" : "combinations";
  const contents = query.only ? "shortlist" : noun;
  const name = `${job.names[0] ?? job.filename.split(".")[0]} ${contents}`;
  const messages = h("div");
  const links = Object.entries(FORMATS[rows]).map(([format, text]) =>
    downloadLink(text, path(format), `${name}.${format}`, messages),
  );
  return [
    h("div", { class: "row" }, links),
    messages,
    rows === "rules" &&
      job.links.report &&
      reportLinks(withQuery(job.links.report, query), reportOptions),
    h("h3", {}, "From a script"),
    curlLine(path("csv")),
  ];
}

/**
 * @param {string} path
 * @param {Fields} reportOptions
 */
function reportLinks(path, reportOptions) {
  const open = h("a", { class: "button", target: "_blank" }, "Open the report");
  const save = h("a", { class: "button", download: "report.html" }, "Save it");
  const title = textInput("title", reportOptions.title, { placeholder: "Optional" });
  const limit = textInput("limit", reportOptions.limit, {
    type: "number",
    min: 1,
    placeholder: "Such as 10",
  });
  function input() {
    Object.assign(reportOptions, { title: title.value, limit: limit.value });
    open.href = save.href = serviceUrl(withQuery(path, reportOptions));
  }
  input();
  const fields = [
    field("title", title, { label: "Title" }),
    field("limit", limit, { label: "Only the first" }),
  ];
  return [
    h("h3", {}, "As a report"),
    note("One page to print or mail."),
    h("div", { class: "row ends", input }, fields, open, save),
  ];
}
