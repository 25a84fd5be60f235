// All of a job's rules or itemsets, as a table, a scatter or a graph under one set of filters.

import { go, here, toFields, withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { fill, h, note } from "../core/dom.js";
import { counted, percent, times, whole } from "../core/numbers.js";
import { columnsFor, SIGNIFICANT } from "../parts/columns.js";
import { downloads } from "../parts/downloads.js";
import { select } from "../parts/forms.js";
import { sidesOf, together } from "../parts/items.js";
import { slot } from "../parts/messages.js";
import { pagedTable } from "../parts/table.js";
import { advice, askAddress } from "./ask.js";
import { filterBar, menu } from "./filters.js";
import { graph } from "./graph.js";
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
  /** @type {Page<Row>} */
  const all = await get(path, { limit: 1 }, signal);
  const [sample] = all.results;
  const noun = sample?.items ? "combination" : sample && "segment" in sample ? "row" : "rule";
  const hints = rows === "rules" || !job.links.rules ? hintsOf(place) : [];
  if (!sample) {
    const again = h("a", { href: askAddress(place) }, "Ask again with other choices.");
    return { content: [intro, hints, h("p", { class: "empty" }, "Nothing was found. ", again)] };
  }

  const columns = columnsFor(sample, job);
  const filters = await filterBar(place, sample);
  const { node: results, load } = slot(signal);
  const [looks, saving] = [h("nav", { class: "switch", "aria-label": "Look" }), h("div")];
  const count = h("p", { class: "count", role: "status" });
  const sorting = h("div", { class: "sorting" });
  const savingMenu = menu("Download", saving);

  /** @param {URLSearchParams} address */
  function update(address) {
    const look = address.get("look") ?? "table";
    const sort = address.get("sort") ?? (rows === "rules" ? usualSort(job) : "-count");
    const query = { ...toFields(address), look: null, sort };
    filters.update(address);
    fill(saving, h("div", { class: "stack" }, downloads(job, rows, query)));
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
      if (!page.total) return nothingPasses(place, noun, address);
      const summary = job.source_job_id && (await changeSummary(page, noun, fetchPage));
      if (drawn) return [summary, drawn.content];
      const table = pagedTable(columns, page, (cursor) => fetchPage({ cursor }), sort);
      if (summary || rows !== "rules") return [summary, table];
      const isCut = job.parameters.top_rules === all.total && sort !== usualSort(job);
      return [isCut ? onlyTheStrongest(place, sort) : howToRead(page.results[0]), table];
    });
  }

  await update(place.query);
  const content = [
    intro,
    hints,
    h("div", { class: "toolbar" }, filters.controls, savingMenu.toggle),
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

/** @param {JobPlace} place */
function hintsOf(place) {
  const { columns, read_as } = place.profile;
  const lacksMoney = !(read_as.price_column || read_as.value_column || place.job.source_job_id);
  const couldHaveMoney = columns.some(({ kind }) => kind === "number") && read_as.layout === "long";
  const naming = h("a", { href: `${place.path}/data?to=money` }, "say which column is the money");
  return [
    place.job.result?.hints.map((text) => advice(place, text)),
    lacksMoney && couldHaveMoney && note("To see what each rule is worth, ", naming, "."),
  ];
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

/**
 * @param {Page<Row>} page
 * @param {string} noun
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 */
async function changeSummary({ total }, noun, fetchPage) {
  const changed = { max_adjusted_change_p_value: SIGNIFICANT, limit: 1, sort: null };
  const [stronger, weaker] = await Promise.all([
    fetchPage({ ...changed, min_confidence_change: 0 }),
    fetchPage({ ...changed, max_confidence_change: 0 }),
  ]);
  const rest = total - stronger.total - weaker.total;
  return h(
    "p",
    {},
    `Of ${counted(total, noun)}: `,
    h("strong", {}, `${whole(stronger.total)} stronger, ${whole(weaker.total)} weaker`),
    `, and ${whole(rest)} with no clear difference.`,
  );
}

/**
 * Findings are chosen by their strength, so the first in another order may not be among them.
 * @param {JobPlace} place
 * @param {string} sort
 */
function onlyTheStrongest(place, sort) {
  const byMoney = h(
    "a",
    { href: `${place.path}/itemsets?min_length=2&sort=-value` },
    "see the commonest combinations by money",
  );
  return h(
    "small",
    {},
    `This only reorders the ${place.job.parameters.top_rules} strongest findings. For others, `,
    sort === "-value" && [byMoney, " or "],
    h(
      "a",
      { href: askAddress(place, { min_confidence: 0.1 }) },
      "ask for every rule above thresholds",
    ),
    ".",
  );
}

/** @param {Row | undefined} rule */
function howToRead(rule) {
  if (!rule) return undefined;
  const [left, right] = sidesOf(rule).map(together);
  return note(
    `Read the first row as: ${percent(Number(rule.confidence))} of the baskets with ${left} also ` +
      `have ${right}, which is ${times(Number(rule.lift))} what chance would give. Open any row ` +
      "for more.",
  );
}

/**
 * @param {JobPlace} place
 * @param {string} noun
 * @param {URLSearchParams} address
 */
function nothingPasses(place, noun, address) {
  const bare = withQuery(location.hash.replace(/\?.*/s, ""), { look: address.get("look") });
  const item = address.get("contains");
  return h(
    "p",
    { class: "empty" },
    `No ${noun} of this job passes these filters. `,
    h("a", { href: bare }, "Clear the filters"),
    item &&
      !place.job.source_job_id && [
        ", or ",
        h("a", { href: here({ item }) }, "see what goes with the item"),
      ],
    ".",
  );
}
