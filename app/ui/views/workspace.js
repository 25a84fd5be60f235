// The frame around a job or a data set: its heading and its tabs.

import { datasetAddress, jobAddress, withQuery } from "../core/address.js";
import { get, getIfExists, hasCode, ProblemError } from "../core/api.js";
import { h, note } from "../core/dom.js";
import { countOf } from "../core/formatting.js";
import { isUnfinished, SHORT_WAIT_SECONDS } from "../core/jobs.js";
import { additionsText, jobTitle, nameOf } from "../core/labels.js";
import { jobDetailsWithItems, joinWithDots } from "../parts/job-entry.js";
import { problemBox } from "../parts/messages.js";
import { askView } from "./ask.js";
import { compareView, comparisonIntro } from "./compare.js";
import { dataView } from "./data.js";
import { evaluationView } from "./evaluation.js";
import { explorer } from "./explorer.js";
import { itemList } from "./item-list.js";
import { ladderResult } from "./ladder.js";
import { failureView, progressView } from "./no-result.js";
import { recommendView } from "./recommend.js";
import { runDetails } from "./run-details.js";

const MAX_NAMED_ITEMS = 12;

/** @typedef {[name: string, title: string, view: () => View | Promise<View>]} Tab */

/**
 * @param {ViewContext} context
 * @returns {Record<"items" | "ask" | "data", Tab>}
 */
const datasetTabs = (context) => ({
  items: ["items", "Items", () => itemList(context)],
  ask: ["ask", context.job ? "Ask again" : "Ask", () => askView(context)],
  data: ["data", "Data", () => dataView(context)],
});

/**
 * @param {JobContext} context
 * @returns {Tab[]}
 */
function jobTabs(context) {
  const { kind, links } = context.job;
  const shared = datasetTabs(context);
  const isMining = kind === "mining";
  const { direction, goal } = context.job.parameters;
  const hasRulesOfBaskets = kind !== "sequences" && links.rules;
  /** @type {(Tab | false | "" | undefined)[]} */
  const tabs = [
    kind === "ladder" && ["ladder", "Ladder", () => ladderResult(context)],
    links.rules && ["rules", "Rules", () => explorer(context, "rules")],
    links.itemsets && ["itemsets", "Combinations", () => explorer(context, "itemsets")],
    shared.items,
    shared.ask,
    goal !== "substitutes" &&
      hasRulesOfBaskets && ["compare", "Compare", () => compareView(context)],
    direction !== "negative" &&
      hasRulesOfBaskets && ["recommend", "Recommend", () => recommendView(context)],
    shared.data,
    isMining && ["run", "How it ran", () => runDetails(context)],
  ];
  return tabs.filter((tab) => Array.isArray(tab));
}

/**
 * @param {Job} job
 * @param {Route} route
 * @returns {JobContext}
 */
const contextOf = (job, route) => ({
  ...route,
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
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function jobView(id, tab, route) {
  /** @type {Job} */
  const job = await get(`/v1/jobs/${id}`, { wait: SHORT_WAIT_SECONDS }, route.signal);
  if (isUnfinished(job)) return progressView(job, route);
  if (!job.result) return failureView(job, route);
  const context = contextOf(job, route);
  if (!job.source_job_id) return withFrame(context, job, jobTabs(context), tab);

  // A comparison or an evaluation shows under a tab of its source job, if that still exists.
  /** @type {Job | undefined} */
  const source = await getIfExists(`/v1/jobs/${job.source_job_id}`, route.signal);
  const sourceContext = source && contextOf(source, route);
  const isEvaluation = job.kind === "evaluation";
  async function view() {
    if (isEvaluation) return evaluationView(context, source);
    return {
      ...(await explorer(context, "rules", comparisonIntro(context))),
      context: { ...(sourceContext ?? context), comparison: job },
    };
  }
  const parentTab = isEvaluation ? "recommend" : "compare";
  /** @type {Tab[]} */
  const tabs = sourceContext ? jobTabs(sourceContext) : [[parentTab, jobTitle(job), view]];
  return withFrame(sourceContext ?? context, source ?? job, tabs, parentTab, { job, view });
}

/**
 * @param {string} id
 * @param {string} tab
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function datasetView(id, tab, route) {
  /** @type {Dataset} */
  const dataset = await get(`/v1/datasets/${id}`, { wait: SHORT_WAIT_SECONDS }, route.signal);
  if (isUnfinished(dataset)) return progressView(dataset, route);
  if (dataset.error) return failureView(dataset, route);
  /** @type {ViewContext} */
  const context = {
    ...route,
    path: datasetAddress(dataset.id),
    datasetId: dataset.id,
    profile: dataset,
    baskets: dataset.transactions,
    items: String(dataset.links.items),
    transactions: String(dataset.links.transactions),
  };
  const tabs = datasetTabs(context);
  return withFrame(context, dataset, [tabs.data, tabs.items, tabs.ask], tab);
}

/**
 * What "Name or delete" is about. On an evaluation that is first the job that it tested, since
 * scripts ask that one for recommendations.
 * @param {ViewContext} context
 * @param {Resource} resource
 * @param {string} tab
 * @param {Job | undefined} derivedJob
 */
function subjectIds(context, resource, tab, derivedJob) {
  if (tab === "data") return [context.datasetId];
  if (derivedJob?.kind === "evaluation") return [...new Set([resource.id, derivedJob.id])];
  return [(derivedJob ?? resource).id];
}

/**
 * @param {ViewContext} context
 * @param {Resource} resource
 * @param {Tab[]} tabs
 * @param {string} wanted
 * @param {{ job: Job, view: Tab[2] }} [derived] Shown in place of the tab's own view.
 * @returns {Promise<View>}
 */
async function withFrame(context, resource, tabs, wanted, derived) {
  const [chosen, title, tabView] = /** @type {Tab} */ (
    tabs.find(([tab]) => tab === wanted) ?? tabs[0]
  );
  const view = await Promise.resolve((derived?.view ?? tabView)()).catch((error) => {
    // The job's other tabs still work.
    if (hasCode(error, "not_found"))
      return {
        content: note(
          "Its data set was deleted or expired. ",
          h("a", { href: "#/" }, "Send the file again"),
          ".",
        ),
      };
    if (error instanceof ProblemError) return { content: problemBox(error.problem) };
    throw error;
  });
  const { job, profile } = context;
  const baskets = countOf(context.baskets, "basket");
  const about = job
    ? [jobTitle(job), baskets, ...jobDetailsWithItems(job, MAX_NAMED_ITEMS)]
    : [baskets, countOf(profile.items, "item")];
  const id = subjectIds(context, resource, chosen, derived?.job);
  const libraryLink = h("a", { href: withQuery("#/library", { id }) }, "Name or delete");
  const links = tabs.map(([tab, text]) =>
    h(
      "a",
      {
        href: `${context.path}/${tab}${tab === "itemsets" ? "?min_length=2" : ""}`,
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
        joinWithDots(
          resource.names.length > 0 && resource.filename,
          ...about,
          additionsText(profile),
          libraryLink,
        ),
      ),
    ),
    h("nav", { class: "tabs", "aria-label": "Views" }, links),
    h("div", { class: "stack" }, view.content),
  ];
  return { context, ...view, content, title: `${title} · ${nameOf(resource)}` };
}
