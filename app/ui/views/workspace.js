// The frame around a job or a data set: its heading and its tabs.

import { datasetAddress, jobAddress } from "../core/address.js";
import { get, hasCode, ifKept, Refusal } from "../core/api.js";
import { h, note } from "../core/dom.js";
import { BRIEFLY, isUnfinished } from "../core/jobs.js";
import { counted } from "../core/numbers.js";
import { additionsOf, jobTitle, nameOf } from "../core/words.js";
import { dotted, particulars } from "../parts/entries.js";
import { problemBox } from "../parts/messages.js";
import { ask } from "./ask.js";
import { compare, comparisonIntro } from "./compare.js";
import { data } from "./data.js";
import { evaluation } from "./evaluation.js";
import { explorer } from "./explorer.js";
import { itemList } from "./items.js";
import { ladderResult } from "./ladder.js";
import { recommend } from "./recommend.js";
import { runDetails } from "./run.js";
import { failed, underWay } from "./unfinished.js";

const MOST_ITEMS_TOLD = 12;

/** @typedef {[name: string, title: string, view: () => View | Promise<View>]} Tab */

/**
 * @param {Place} place
 * @returns {Record<"items" | "ask" | "data", Tab>}
 */
const datasetTabs = (place) => ({
  items: ["items", "Items", () => itemList(place)],
  ask: ["ask", place.job ? "Ask again" : "Ask", () => ask(place)],
  data: ["data", "Data", () => data(place)],
});

/**
 * @param {JobPlace} place
 * @returns {Tab[]}
 */
function jobTabs(place) {
  const { kind, links } = place.job;
  const shared = datasetTabs(place);
  const isMining = kind === "mining";
  /** @type {(Tab | false | "" | undefined)[]} */
  const tabs = [
    kind === "ladder" && ["ladder", "Ladder", () => ladderResult(place)],
    links.rules && ["rules", "Rules", () => explorer(place, "rules")],
    links.itemsets && ["itemsets", "Combinations", () => explorer(place, "itemsets")],
    shared.items,
    shared.ask,
    links.rules && ["compare", "Compare", () => compare(place)],
    links.rules && ["recommend", "Recommend", () => recommend(place)],
    shared.data,
    isMining && ["run", "How it ran", () => runDetails(place)],
  ];
  return tabs.filter((tab) => Array.isArray(tab));
}

/**
 * @param {Job} job
 * @param {Visit} visit
 * @returns {JobPlace}
 */
const placeOf = (job, visit) => ({
  ...visit,
  job,
  path: jobAddress(job),
  datasetId: job.dataset_id,
  profile: /** @type {Profile} */ (job.dataset),
  baskets: Number(job.result?.transactions),
  items: String(job.links.items),
  transactions: String(job.links.transactions),
});

/**
 * @param {string} id
 * @param {string} tab
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function jobView(id, tab, visit) {
  /** @type {Job} */
  const job = await get(`/v1/jobs/${id}`, { wait: BRIEFLY }, visit.signal);
  if (isUnfinished(job)) return underWay(job, visit);
  if (!job.result) return failed(job, visit);
  const place = placeOf(job, visit);
  if (!job.source_job_id) return framed(place, job, jobTabs(place), tab);

  // A job on another's rules shows under a tab of that one, for as long as that is kept.
  /** @type {Job | undefined} */
  const source = await ifKept(`/v1/jobs/${job.source_job_id}`, visit.signal);
  const home = source && placeOf(source, visit);
  const isEvaluation = job.kind === "evaluation";
  async function view() {
    if (isEvaluation) return evaluation(place, source);
    return {
      ...(await explorer(place, "rules", comparisonIntro(place))),
      place: { ...(home ?? place), comparison: job },
    };
  }
  const under = isEvaluation ? "recommend" : "compare";
  /** @type {Tab[]} */
  const tabs = home ? jobTabs(home) : [[under, jobTitle(job), view]];
  return framed(home ?? place, source ?? job, tabs, under, { job, view });
}

/**
 * @param {string} id
 * @param {string} tab
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function datasetView(id, tab, visit) {
  /** @type {Dataset} */
  const dataset = await get(`/v1/datasets/${id}`, { wait: BRIEFLY }, visit.signal);
  if (isUnfinished(dataset)) return underWay(dataset, visit);
  if (dataset.error) return failed(dataset, visit);
  /** @type {Place} */
  const place = {
    ...visit,
    path: datasetAddress(dataset.id),
    datasetId: dataset.id,
    profile: dataset,
    baskets: dataset.transactions,
    items: String(dataset.links.items),
    transactions: String(dataset.links.transactions),
  };
  const tabs = datasetTabs(place);
  return framed(place, dataset, [tabs.data, tabs.items, tabs.ask], tab);
}

/**
 * @param {Place} place
 * @param {Resource} resource
 * @param {Tab[]} tabs
 * @param {string} wanted
 * @param {{ job: Job, view: Tab[2] }} [derived] Shown in place of the tab's own view.
 * @returns {Promise<View>}
 */
async function framed(place, resource, tabs, wanted, derived) {
  const [chosen, title, own] = /** @type {Tab} */ (tabs.find(([tab]) => tab === wanted) ?? tabs[0]);
  const view = await Promise.resolve((derived?.view ?? own)()).catch((error) => {
    // The job's other tabs still work.
    if (hasCode(error, "not_found"))
      return { content: note("Its data set was deleted or expired.") };
    if (error instanceof Refusal) return { content: problemBox(error.problem) };
    throw error;
  });
  const { job, profile } = place;
  const baskets = counted(place.baskets, "basket");
  const about = job
    ? [jobTitle(job), baskets, ...particulars(job, MOST_ITEMS_TOLD)]
    : [baskets, counted(profile.items, "item")];
  const naming = h(
    "a",
    { href: `#/library?id=${(derived?.job ?? resource).id}` },
    "Name or delete",
  );
  const links = tabs.map(([tab, text]) =>
    h(
      "a",
      {
        href: `${place.path}/${tab}${tab === "itemsets" ? "?min_length=2" : ""}`,
        "aria-current": tab === chosen && "page",
        "data-key": tab,
      },
      text,
    ),
  );
  const content = [
    h(
      "header",
      {},
      h("h1", {}, nameOf(resource)),
      note(
        dotted(
          resource.names.length > 0 && resource.filename,
          ...about,
          additionsOf(profile),
          naming,
        ),
      ),
    ),
    h("nav", { class: "tabs", "aria-label": "Views" }, links),
    h("div", { class: "stack" }, view.content),
  ];
  return { place, ...view, content, title: `${title} · ${nameOf(resource)}` };
}
