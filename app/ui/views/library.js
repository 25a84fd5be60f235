// Earlier data sets and their jobs, to find, name and delete.

import { datasetAddress, jobAddress } from "../core/address.js";
import { fill, h, note } from "../core/dom.js";
import { listAll } from "../core/jobs.js";
import { counted, percent } from "../core/numbers.js";
import { jobDetails, jobTitle } from "../core/words.js";
import { particulars } from "../parts/entries.js";
import { searchBar } from "../parts/forms.js";
import { shelf } from "../parts/shelf.js";

const MOST_SHOWN = 50;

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

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function library({ query, signal }) {
  const groups = await groupsOf(signal);
  const list = h("div", { class: "stack" });
  const searching = searchBar("Find by file, name or question");

  /** @param {URLSearchParams} query */
  async function update(query) {
    const search = searching.read(query);
    const found = groups.flatMap((group) => matching(group, search.toLowerCase()));
    const sending = h("a", { href: "#/" }, "Send a file");
    fill(
      list,
      found.slice(0, MOST_SHOWN).map(groupCard),
      found.length > MOST_SHOWN &&
        note(`The newest ${MOST_SHOWN} are shown. Search for the others.`),
      !found.length &&
        h(
          "p",
          { class: "empty" },
          groups.length ? "Nothing matches." : ["Nothing yet. ", sending, "."],
        ),
    );
  }
  await update(query);
  const content = [
    h(
      "header",
      {},
      h("h1", {}, "Library"),
      note("Each use puts off an expiry. What has a name is kept."),
    ),
    searching.node,
    list,
  ];
  return { title: "Library", content, update };
}

/**
 * @param {Group} group
 * @param {string} search
 */
function matching(group, search) {
  const matches = (/** @type {string[]} */ ...texts) =>
    texts.join(" ").toLowerCase().includes(search);
  if (search === group.dataset?.id || matches(group.filename, ...(group.dataset?.names ?? [])))
    return [{ ...group, all: group.jobs }];
  const jobs = group.jobs.filter(
    (job) => search === job.id || matches(jobTitle(job), ...job.names, ...jobDetails(job)),
  );
  return jobs.length ? [{ ...group, jobs, all: group.jobs }] : [];
}

/** @param {Group & { all: Job[] }} group */
function groupCard({ dataset, filename, jobs, all }) {
  const heading = dataset
    ? shelf(dataset, datasetAddress(dataset.id), filename, datasetFacts(dataset), all)
    : h(
        "div",
        { class: "shelf" },
        h(
          "div",
          { class: "entry" },
          h("strong", {}, filename),
          h("small", {}, "The data is gone, and these results remain."),
        ),
      );
  const entries = jobs.map((job) => shelf(job, jobAddress(job), jobTitle(job), jobFacts(job), []));
  return h("section", { class: "card group", "aria-label": filename }, heading, entries);
}

/** @param {Dataset} dataset */
function datasetFacts({ status, transactions, items, read_as, catalog, base_id }) {
  if (status !== "ready") return [status === "failed" ? "Could not be read" : "Being read"];
  const has = [
    read_as.label_column && "labels",
    (read_as.price_column || read_as.value_column) && "money",
    catalog && "catalogue",
  ];
  return [
    counted(transactions, "basket"),
    counted(items, "item"),
    has.filter(Boolean).join(", "),
    base_id && "built on an earlier one",
  ];
}

/** @param {Job} job */
function jobFacts(job) {
  const rules = job.result?.rules;
  const outcome = job.result ? typeof rules === "number" && counted(rules, "rule") : job.status;
  const hits = job.result?.hit_rate;
  return [outcome, hits !== undefined && `hit rate ${percent(hits)}`, ...particulars(job)];
}
