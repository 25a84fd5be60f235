// All of a job's rules or itemsets, as a table, a scatter or a graph under one set of filters.

import { addressWith, navigate, toFields } from "../core/address.js";
import { get, getIfExists } from "../core/api.js";
import { h, note, setChildren } from "../core/dom.js";
import { countOf, integer } from "../core/formatting.js";
import { columnsFor } from "../parts/columns.js";
import { downloads } from "../parts/downloads.js";
import { select } from "../parts/forms.js";
import { asyncSlot } from "../parts/messages.js";
import { shortlist } from "../parts/shortlist.js";
import { pagedTable } from "../parts/table.js";
import { askAddress } from "./ask.js";
import {
  changeSummary,
  howToReadNote,
  nextSteps,
  noMatchesNote,
  strongestOnlyNote,
  thresholdNote,
} from "./explorer-notes.js";
import { filterBar, menu } from "./filters.js";
import { graph } from "./graph.js";
import { datasetHintsForRules, jobHints } from "./hint-boxes.js";
import { scatter } from "./scatter.js";

const PAGE_ROWS = 50;
const DISPLAYS = { table: "Table", scatter: "Scatter", graph: "Graph" };

/** @param {Job} job */
function defaultSort({ kind, parameters }) {
  if (kind === "comparison") return "change_p_value";
  if (!parameters.top_rules) return "-count";
  return parameters.direction === "negative" ? "excess" : "-excess";
}

/**
 * @param {JobContext} context
 * @param {"rules" | "itemsets"} rows
 * @param {Child} [intro]
 * @returns {Promise<View>}
 */
export async function explorer(context, rows, intro) {
  const { job, signal } = context;
  const path = String(job.links[rows]);
  /** @type {[Page<Row>, Dataset | undefined]} */
  const [all, dataset] = await Promise.all([
    get(path, { limit: 1 }, signal),
    getIfExists(String(job.links.dataset), signal),
  ]);
  const [sample] = all.results;
  const ruleNoun = sample && "segment" in sample ? "row" : "rule";
  const noun = sample?.items ? "combination" : ruleNoun;
  const isMain = rows === "rules" || !job.links.rules;
  const hints = isMain ? jobHints(context) : [];
  const next = dataset
    ? isMain &&
      job.kind === "mining" && [datasetHintsForRules(context, dataset), nextSteps(context)]
    : note(
        "Its data set was deleted or has expired, so it has no receipts and takes no new questions.",
      );
  if (!sample) {
    const again = h("a", { href: askAddress(context) }, "Ask again with other choices");
    const nothing = h(
      "p",
      { class: "empty" },
      !hints.some(Boolean) && "Nothing was found. ",
      again,
    );
    return { content: [intro, hints, next, nothing] };
  }

  const columns = columnsFor(sample, job);
  const shortlisted = rows === "rules" && !job.source_job_id ? shortlist(context) : undefined;
  if (shortlisted) columns.push(shortlisted.column);
  const filters = await filterBar(context, sample);
  const { node: results, load } = asyncSlot(signal);
  const [displaySwitch, downloadPanel] = [
    h("nav", { class: "switch", "aria-label": "Look" }),
    h("div", { class: "stack" }),
  ];
  const count = h("p", { class: "count", role: "status" });
  const sortControl = h("div", { class: "sorting" });
  const downloadMenu = menu("Download", downloadPanel);
  const reportOptions = {};

  /** @param {URLSearchParams} address */
  function update(address) {
    const look = address.get("look") ?? "table";
    const sort = address.get("sort") ?? (rows === "rules" ? defaultSort(job) : "-count");
    const query = { ...toFields(address), look: null, sort };
    filters.update(address);
    shortlisted?.update();
    const downloadHeading = h("h3");
    setChildren(
      downloadPanel,
      h("div", { class: "row" }, downloadHeading, shortlisted?.offer),
      downloads(job, rows, query, reportOptions),
    );
    setChildren(displaySwitch, rows === "rules" && displayLinks(look));
    setChildren(sortControl, look !== "scatter" && sortChoice(columns, sort));
    return load(async (signal) => {
      /** @param {Fields} more @returns {Promise<Page<Row>>} */
      const fetchPage = (more) => get(path, { ...query, limit: PAGE_ROWS, ...more }, signal);
      const draw = { scatter, graph }[look];
      const drawn = await draw?.(context, fetchPage, signal);
      const page = drawn?.page ?? (await fetchPage({}));
      const of = page.total < all.total ? `${integer(page.total)} of ` : "";
      setChildren(count, of + countOf(all.total, noun));
      setChildren(downloadHeading, `${countOf(page.total, noun)}, in this order`);
      if (!page.total) return noMatchesNote(context, noun, address);
      // Further filters would change which rows `max_per_item` keeps, so they could not be counted.
      const canCount = job.source_job_id && !address.has("max_per_item");
      const summary = canCount && (await changeSummary(page, noun, fetchPage));
      if (drawn) return [summary, drawn.content];
      const table = pagedTable(columns, page, (cursor) => fetchPage({ cursor }), sort);
      if (!shortlisted) return [summary, rows === "itemsets" && thresholdNote(context), table];
      if (address.has("only")) return [shortlisted.remark(page.total), table];
      const isReorderedSubset = job.parameters.top_rules === all.total && sort !== defaultSort(job);
      return [
        isReorderedSubset ? strongestOnlyNote(context, sort) : howToReadNote(page.results[0]),
        table,
      ];
    });
  }

  await update(context.query);
  const content = [
    intro,
    hints,
    next,
    h("div", { class: "toolbar" }, filters.controls, shortlisted?.link, downloadMenu.toggle),
    filters.panel,
    downloadMenu.panel,
    h(
      "section",
      { class: "card results" },
      h("div", { class: "row" }, count, filters.tags, sortControl, displaySwitch),
      results,
    ),
  ];
  return { content, update };
}

/** @param {string} chosen */
const displayLinks = (chosen) =>
  Object.entries(DISPLAYS).map(([look, text]) => {
    const href = addressWith({ look: look === "table" ? null : look });
    return h("a", { href, "aria-current": look === chosen && "true", "data-key": look }, text);
  });

/**
 * The order, for a graph and for screens too narrow for a table's headings.
 * @param {import("../parts/columns.js").RowColumn[]} columns
 * @param {string} chosen
 */
function sortChoice(columns, chosen) {
  /** @type {[string, string][]} */
  const options = columns.flatMap(({ title, sort }) => {
    if (!sort) return [];
    if (!sort.startsWith("-")) return [[sort, "Clearest change first"]];
    return [
      [sort, `${title}, highest first`],
      [sort.slice(1), `${title}, lowest first`],
    ];
  });
  if (!options.some(([sort]) => sort === chosen)) options.unshift([chosen, chosen]);
  const change = (/** @type {{ target: HTMLSelectElement }} */ { target }) =>
    navigate(addressWith({ sort: target.value }));
  return select(null, options, chosen, { "aria-label": "Order", "data-key": "order", change });
}
