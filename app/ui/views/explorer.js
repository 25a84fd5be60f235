// All of a job's rules or itemsets, as a table, a scatter or a graph under one set of filters.

import { go, here, toFields } from "../core/address.js";
import { get, ifKept } from "../core/api.js";
import { fill, h, note } from "../core/dom.js";
import { counted, whole } from "../core/numbers.js";
import { columnsFor } from "../parts/columns.js";
import { downloads } from "../parts/downloads.js";
import { select } from "../parts/forms.js";
import { slot } from "../parts/messages.js";
import { shortlist } from "../parts/shortlist.js";
import { pagedTable } from "../parts/table.js";
import { askAddress } from "./ask.js";
import { filterBar, menu } from "./filters.js";
import { graph } from "./graph.js";
import { datasetHintsForRules, jobHints } from "./hint-boxes.js";
import {
  changeSummary,
  howToRead,
  nextSteps,
  nothingPasses,
  onlyTheStrongest,
  whichCombinations,
} from "./remarks.js";
import { scatter } from "./scatter.js";

const PAGE_ROWS = 50;
const LOOKS = { table: "Table", scatter: "Scatter", graph: "Graph" };

/** @param {Job} job */
function usualSort({ kind, parameters }) {
  if (kind === "comparison") return "change_p_value";
  if (!parameters.top_rules) return "-count";
  return parameters.direction === "negative" ? "excess" : "-excess";
}

/**
 * @param {JobPlace} place
 * @param {"rules" | "itemsets"} rows
 * @param {Child} [intro]
 * @returns {Promise<View>}
 */
export async function explorer(place, rows, intro) {
  const { job, signal } = place;
  const path = String(job.links[rows]);
  /** @type {[Page<Row>, Dataset | undefined]} */
  const [all, dataset] = await Promise.all([
    get(path, { limit: 1 }, signal),
    ifKept(String(job.links.dataset), signal),
  ]);
  const [sample] = all.results;
  const noun = sample?.items ? "combination" : sample && "segment" in sample ? "row" : "rule";
  const isMain = rows === "rules" || !job.links.rules;
  const hints = isMain ? jobHints(place) : [];
  const next = dataset
    ? isMain && job.kind === "mining" && [datasetHintsForRules(place, dataset), nextSteps(place)]
    : note(
        "Its data set was deleted or has expired, so it has no receipts and takes no new questions.",
      );
  if (!sample) {
    const again = h("a", { href: askAddress(place) }, "Ask again with other choices");
    const nothing = h(
      "p",
      { class: "empty" },
      !hints.some(Boolean) && "Nothing was found. ",
      again,
    );
    return { content: [intro, hints, next, nothing] };
  }

  const columns = columnsFor(sample, job);
  const ticks = rows === "rules" && !job.source_job_id ? shortlist(place) : undefined;
  if (ticks) columns.push(ticks.column);
  const filters = await filterBar(place, sample);
  const { node: results, load } = slot(signal);
  const [looks, saving] = [
    h("nav", { class: "switch", "aria-label": "Look" }),
    h("div", { class: "stack" }),
  ];
  const count = h("p", { class: "count", role: "status" });
  const sorting = h("div", { class: "sorting" });
  const savingMenu = menu("Download", saving);
  const typed = {};

  /** @param {URLSearchParams} address */
  function update(address) {
    const look = address.get("look") ?? "table";
    const sort = address.get("sort") ?? (rows === "rules" ? usualSort(job) : "-count");
    const query = { ...toFields(address), look: null, sort };
    filters.update(address);
    ticks?.update();
    const what = h("h3");
    fill(
      saving,
      h("div", { class: "row" }, what, ticks?.offer),
      downloads(job, rows, query, typed),
    );
    fill(looks, rows === "rules" && lookLinks(look));
    fill(sorting, look !== "scatter" && sortChoice(columns, sort));
    return load(async (signal) => {
      /** @param {Fields} more @returns {Promise<Page<Row>>} */
      const fetchPage = (more) => get(path, { ...query, limit: PAGE_ROWS, ...more }, signal);
      const draw = { scatter, graph }[look];
      const drawn = await draw?.(place, fetchPage, signal);
      const page = drawn?.page ?? (await fetchPage({}));
      const of = page.total < all.total ? `${whole(page.total)} of ` : "";
      fill(count, of + counted(all.total, noun));
      fill(what, `${counted(page.total, noun)}, in this order`);
      if (!page.total) return nothingPasses(place, noun, address);
      // Further filters would change which rows `max_per_item` keeps, so they could not be counted.
      const canCount = job.source_job_id && !address.has("max_per_item");
      const summary = canCount && (await changeSummary(page, noun, fetchPage));
      if (drawn) return [summary, drawn.content];
      const table = pagedTable(columns, page, (cursor) => fetchPage({ cursor }), sort);
      if (!ticks) return [summary, rows === "itemsets" && whichCombinations(place), table];
      if (address.has("only")) return [ticks.remark(page.total), table];
      const isCut = job.parameters.top_rules === all.total && sort !== usualSort(job);
      return [isCut ? onlyTheStrongest(place, sort) : howToRead(page.results[0]), table];
    });
  }

  await update(place.query);
  const content = [
    intro,
    hints,
    next,
    h("div", { class: "toolbar" }, filters.controls, ticks?.link, savingMenu.toggle),
    filters.panel,
    savingMenu.panel,
    h(
      "section",
      { class: "card results" },
      h("div", { class: "row" }, count, filters.tags, sorting, looks),
      results,
    ),
  ];
  return { content, update };
}

/** @param {string} chosen */
const lookLinks = (chosen) =>
  Object.entries(LOOKS).map(([look, text]) => {
    const href = here({ look: look === "table" ? null : look });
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
    go(here({ sort: target.value }));
  return select(null, options, chosen, { "aria-label": "Order", "data-key": "order", change });
}
