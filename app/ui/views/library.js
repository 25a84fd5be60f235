// Earlier data sets and their jobs, to find, name and delete.

import { datasetAddress, jobAddress } from "../core/address.js";
import { h, note, setChildren } from "../core/dom.js";
import { countOf, percent } from "../core/formatting.js";
import { isUnfinished, listAll } from "../core/jobs.js";
import { additionsText, jobDetails, jobTitle, normalizeForSearch } from "../core/labels.js";
import { searchBar } from "../parts/forms.js";
import { jobDetailsWithItems } from "../parts/job-entry.js";
import { libraryEntry } from "../parts/library-entry.js";
import { notice } from "../parts/messages.js";

const MAX_SHOWN = 50;
const POLL_MILLISECONDS = 1000;

/** @typedef {{ dataset: Dataset | undefined, filename: string, jobs: Job[] }} Group */

/**
 * Each data set with its jobs, and then the jobs whose data sets are gone.
 * @param {AbortSignal} signal
 */
async function groupsOf(signal) {
  /** @type {[Dataset[], Job[]]} */
  const [datasets, jobs] = await Promise.all([
    listAll("/v1/datasets", {}, signal),
    listAll("/v1/jobs", {}, signal),
  ]);
  /** @type {Map<string, Group>} */
  const groups = new Map(
    datasets.map((dataset) => [dataset.id, { dataset, filename: dataset.filename, jobs: [] }]),
  );
  for (const job of jobs) {
    const group = groups.get(job.dataset_id) ?? {
      dataset: undefined,
      filename: job.filename,
      jobs: [],
    };
    groups.set(job.dataset_id, group);
    group.jobs.push(job);
  }
  return [...groups.values()];
}

/** @param {Group} group */
const resourcesOf = ({ dataset, jobs }) => (dataset ? [dataset, ...jobs] : jobs);

/** @param {Group} group */
const hasUnfinished = (group) => resourcesOf(group).some(isUnfinished);

/** @param {Group[]} groups */
const statusesOf = (groups) =>
  String(groups.flatMap(resourcesOf).map(({ id, status }) => [id, status]));

/**
 * The same for two readings of the same files.
 * @param {Dataset} dataset
 */
const filesKey = ({ id, sources }) => JSON.stringify(sources ?? id);

/**
 * The ids of the data sets that a later one was built on, or whose files it read again.
 * @param {Group[]} groups
 */
function earlierVersions(groups) {
  const ready = groups.flatMap(({ dataset }) => (dataset?.status === "ready" ? dataset : []));
  const newest = new Map(ready.toReversed().map((dataset) => [filesKey(dataset), dataset]));
  const readAgain = ready.filter((dataset) => newest.get(filesKey(dataset)) !== dataset);
  return new Set([...ready.map(({ base_id }) => base_id), ...readAgain.map(({ id }) => id)]);
}

/**
 * Leaves out the data sets that asked how to read a file that has since been read.
 * @param {Group[]} groups
 */
function withoutAnsweredQuestions(groups) {
  const read = new Set(
    groups.map(({ dataset }) => dataset?.status === "ready" && filesKey(dataset)),
  );
  return groups.filter(
    ({ dataset }) => !(dataset && awaitsAnswer(dataset) && read.has(filesKey(dataset))),
  );
}

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function libraryView({ query, signal }) {
  let groups = await groupsOf(signal);
  let shownQuery = query;
  const list = h("div", { class: "stack" });
  const searchBox = searchBar("Find by file, name or question");

  /** Follows whatever is under way, but not while a name is being typed. */
  async function follow() {
    while (!signal.aborted && groups.some(hasUnfinished)) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
      const latest = await groupsOf(signal).catch(() => groups);
      if (list.querySelector("form") || statusesOf(latest) === statusesOf(groups)) continue;
      groups = latest;
      await update(shownQuery);
    }
  }

  /** @param {URLSearchParams} query */
  async function update(query) {
    shownQuery = query;
    const search = searchBox.read(query);
    const ids = search ? [] : query.getAll("id");
    const linkedEntries = ids.flatMap((id) => groups.flatMap((group) => singleEntry(group, id)));
    const deleted = linkedEntries.length < ids.length && notice("It has been deleted.");
    if (linkedEntries.length) {
      const wholeLibrary = h("a", { href: "#/library" }, "See the whole library");
      return void setChildren(list, deleted, linkedEntries, wholeLibrary);
    }
    const earlier = earlierVersions(groups);
    const found = withoutAnsweredQuestions(groups).flatMap((group) =>
      filterGroup(group, normalizeForSearch(search)),
    );
    const uploadLink = h("a", { href: "#/" }, "Send a file");
    setChildren(
      list,
      deleted,
      found.slice(0, MAX_SHOWN).map((group) => groupCard(group, earlier)),
      found.length > MAX_SHOWN && note(`The newest ${MAX_SHOWN} are shown. Search for the others.`),
      !found.length &&
        h(
          "p",
          { class: "empty" },
          groups.length ? "Nothing matches." : ["Nothing yet. ", uploadLink, "."],
        ),
    );
  }
  await update(query);
  follow();
  const content = [
    h(
      "header",
      {},
      h("h1", {}, "Library"),
      note("What is not used for a while is deleted. Give it a name to keep it."),
    ),
    searchBox.node,
    list,
  ];
  return { title: "Library", content, update };
}

/**
 * @param {Group} group
 * @param {string} search
 */
function filterGroup(group, search) {
  const matches = (/** @type {string[]} */ ...texts) =>
    normalizeForSearch(texts.join(" ")).includes(search);
  if (matches(group.filename, ...(group.dataset?.names ?? [])))
    return [{ ...group, all: group.jobs }];
  const jobs = group.jobs.filter((job) => matches(jobTitle(job), ...job.names, ...jobDetails(job)));
  return jobs.length ? [{ ...group, jobs, all: group.jobs }] : [];
}

/**
 * The one job or data set of this id, so that nothing else can be deleted by mistake.
 * @param {Group} group
 * @param {string} id
 */
function singleEntry({ dataset, filename, jobs }, id) {
  const job = jobs.find((each) => each.id === id);
  const entry = job
    ? libraryEntry(job, jobAddress(job), jobTitle(job), [filename, ...jobFacts(job)], [])
    : dataset?.id === id &&
      libraryEntry(
        dataset,
        datasetAddress(dataset.id),
        filename,
        ["The data set", ...datasetFacts(dataset)],
        jobs,
      );
  return entry ? [h("section", { class: "card group" }, entry)] : [];
}

/**
 * @param {Group & { all: Job[] }} group
 * @param {Set<unknown>} earlier The ids of the data sets that have later versions.
 */
function groupCard({ dataset, filename, jobs, all }, earlier) {
  const title = earlier.has(dataset?.id ?? "") ? `${filename} (an earlier version)` : filename;
  const heading = dataset
    ? libraryEntry(dataset, datasetAddress(dataset.id), title, datasetFacts(dataset), all)
    : h(
        "div",
        { class: "library-entry" },
        h(
          "div",
          { class: "entry" },
          h("strong", {}, filename),
          h("small", {}, "The data is gone, and these results remain."),
        ),
      );
  const entries = jobs.map((job) =>
    libraryEntry(job, jobAddress(job), jobTitle(job), jobFacts(job), []),
  );
  return h("section", { class: "card group", "aria-label": filename }, heading, entries);
}

/** @param {Dataset} dataset */
function datasetFacts(dataset) {
  const { status, transactions, items } = dataset;
  if (awaitsAnswer(dataset)) return ["Needs your answer on how to read it"];
  if (status !== "ready") return [status === "failed" ? "Could not be read" : "Being read"];
  return [countOf(transactions, "basket"), countOf(items, "item"), additionsText(dataset)];
}

/** @param {Resource} resource */
const awaitsAnswer = ({ error }) => error?.code === "ambiguous_file";

/** @param {Job} job */
function jobFacts(job) {
  const rules = job.result?.rules;
  const status = awaitsAnswer(job) ? "needs your answer" : job.status;
  const outcome = job.result ? typeof rules === "number" && countOf(rules, "rule") : status;
  const hits = job.result?.hit_rate;
  return [outcome, hits !== undefined && `hit rate ${percent(hits)}`, ...jobDetailsWithItems(job)];
}
