// All of a job's rules or itemsets, as a table, a scatter or a graph under one set of filters.

import { addressWith, jobAddress, toFields, withQuery } from "../core/address.js";
import { get, getIfExists } from "../core/api.js";
import { h, note, setChildren } from "../core/dom.js";
import { countOf, integer } from "../core/formatting.js";
import { anonymousBasketsNote } from "../parts/anonymous-baskets.js";
import { columnsFor, isAboutBaskets, sideCategories } from "../parts/columns.js";
import { CLEAREST_FIRST } from "../parts/comparison-columns.js";
import { fileLinks, reportLinks, scriptLines, TABLE_FORMATS } from "../parts/downloads.js";
import { labelDisambiguator } from "../parts/items.js";
import { hasSubstitutes } from "../parts/measures.js";
import { asyncSlot } from "../parts/messages.js";
import { shortlist } from "../parts/shortlist.js";
import { pagedTable, sortChoice } from "../parts/table.js";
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
function defaultSort(job) {
  const { top_rules, direction, rank_by = "excess" } = job.parameters;
  if (job.kind === "comparison") return CLEAREST_FIRST;
  if (hasSubstitutes(job)) return "-weight";
  if (!top_rules) return "-count";
  return direction === "negative" ? "excess" : `-${rank_by}`;
}

/** @type {(job: Job, rows: "rules" | "itemsets") => Record<string, string>} */
function formatsOf(job, rows) {
  if (rows === "itemsets") return { ...TABLE_FORMATS, txt: "SPMF text" };
  return job.kind === "sequences" ? TABLE_FORMATS : { ...TABLE_FORMATS, pmml: "PMML" };
}

/** @param {Page<Row>} page */
const withIds = (page) => ({
  ...page,
  results: page.results.map((row, index) => ({ ...row, id: page.ids?.[index] })),
});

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
    const href = job.source_job_id
      ? `${jobAddress({ id: job.source_job_id })}/compare`
      : askAddress(context);
    const again = h("a", { href }, "Ask again with other choices");
    const nothing = h(
      "p",
      { class: "empty" },
      !hints.some(Boolean) && "Nothing was found. ",
      again,
    );
    return { content: [intro, hints, next, nothing] };
  }

  const categories = dataset && rows === "rules" ? sideCategories(context, sample) : [];
  // The narrowest says the most, and one fits under a rule.
  const columns = columnsFor(sample, job, categories.slice(-1));
  const hasPictures = rows === "rules" && isAboutBaskets(job);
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
  const disambiguate = labelDisambiguator();

  /** @param {URLSearchParams} address */
  function update(address) {
    const look = (hasPictures && address.get("look")) || "table";
    const sort = address.get("sort") ?? (rows === "rules" ? defaultSort(job) : "-count");
    const query = { ...toFields(address), look: null, shortlist: null, sort };
    filters.update(address);
    shortlisted?.update();
    const downloadHeading = h("h3");
    setChildren(
      downloadPanel,
      h("div", { class: "row" }, downloadHeading, shortlisted?.offer),
      fileLinks(withQuery(path, query), formatsOf(job, rows), { columns: categories }),
      rows === "rules" &&
        job.links.report &&
        reportLinks(withQuery(job.links.report, query), reportOptions),
      scriptLines(withQuery(path, query)),
    );
    setChildren(displaySwitch, hasPictures && displayLinks(look));
    setChildren(sortControl, look !== "scatter" && sortChoice(columns, sort));
    return load(async (signal) => {
      /** @param {Fields} more @returns {Promise<Page<Row>>} */
      const fetchPage = (more) => get(path, { ...query, limit: PAGE_ROWS, ...more }, signal);
      const draw = { scatter, graph }[look];
      const drawn = await draw?.(context, fetchPage, signal);
      const shown = { columns: categories.slice(-1), show_ids: shortlisted && true };
      /** @param {string | null} cursor */
      async function fetchRows(cursor) {
        const page = withIds(await fetchPage({ ...shown, cursor }));
        return { ...page, results: disambiguate(page.results) };
      }
      const page = drawn?.page ?? (await fetchRows(null));
      const of = page.total < all.total ? `${integer(page.total)} of ` : "";
      setChildren(count, of + countOf(all.total, noun));
      setChildren(downloadHeading, `${countOf(page.total, noun)}, in this order`);
      if (!page.total) return noMatchesNote(context, noun, address);
      // Further filters would change which rows `max_per_item` keeps, so they could not be counted.
      const canCount = job.source_job_id && !address.has("max_per_item");
      const summary = canCount && (await changeSummary(page, noun, address, fetchPage));
      if (drawn) return [summary, drawn.content];
      const table = pagedTable(columns, page, fetchRows, sort);
      if (!shortlisted) return [summary, rows === "itemsets" && thresholdNote(context), table];
      if (address.has("only")) return [shortlisted.remark(page.total), table];
      const isReorderedSubset = job.parameters.top_rules === all.total && sort !== defaultSort(job);
      return [
        isReorderedSubset ? strongestOnlyNote(context, sort) : howToReadNote(job, page.results[0]),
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
      dataset && isAboutBaskets(job) && "customers" in sample && anonymousBasketsNote(context),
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
