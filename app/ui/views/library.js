// Earlier data sets and their jobs, to find, name and delete.

import { datasetAddress, here, jobAddress, refresh } from "../core/address.js";
import { get, remove, send } from "../core/api.js";
import { button, fill, h, note } from "../core/dom.js";
import { listAll } from "../core/jobs.js";
import { counted, moment } from "../core/numbers.js";
import { jobDetails, jobTitle } from "../core/words.js";
import { dotted, particulars } from "../parts/entries.js";
import { field, form, textInput } from "../parts/forms.js";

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
  const words = "Find by file, name or question";
  const input = h("input", { type: "search", placeholder: words, "aria-label": words });
  input.addEventListener("input", () => location.replace(here({ search: input.value })));

  /** @param {URLSearchParams} query */
  async function update(query) {
    const search = query.get("search") ?? "";
    if (document.activeElement !== input) input.value = search;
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
      note("What is not used expires. What has a name is kept."),
    ),
    h("div", { class: "toolbar" }, h("div", { class: "search" }, input)),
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
  if (matches(group.filename, ...(group.dataset?.names ?? [])))
    return [{ ...group, all: group.jobs }];
  const jobs = group.jobs.filter((job) => matches(jobTitle(job), ...job.names, ...jobDetails(job)));
  return jobs.length ? [{ ...group, jobs, all: group.jobs }] : [];
}

/** @param {Group & { all: Job[] }} group */
function groupCard({ dataset, filename, jobs, all }) {
  const heading = dataset
    ? entry(dataset, datasetAddress(dataset.id), filename, datasetFacts(dataset), all)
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
  const entries = jobs.map((job) => entry(job, jobAddress(job), jobTitle(job), jobFacts(job), []));
  return h("section", { class: "card group", "aria-label": filename }, heading, entries);
}

/** @param {Dataset} dataset */
function datasetFacts({ status, transactions, items, read_as, catalog }) {
  if (status !== "ready") return [status === "failed" ? "Could not be read" : "Being read"];
  const has = [
    read_as.label_column && "labels",
    (read_as.price_column || read_as.value_column) && "money",
    catalog && "catalogue",
  ];
  return [counted(transactions, "basket"), counted(items, "item"), has.filter(Boolean).join(", ")];
}

/** @param {Job} job */
function jobFacts(job) {
  const rules = job.result?.rules;
  const outcome = job.result ? typeof rules === "number" && counted(rules, "rule") : job.status;
  return [outcome, ...particulars(job)];
}

/**
 * @param {Resource} resource
 * @param {string} href
 * @param {string} title
 * @param {Child[]} facts
 * @param {Job[]} dependents The jobs on it.
 */
function entry(resource, href, title, facts, dependents) {
  const { names, status, created_at, expires_at } = resource;
  const editor = h("div", { class: "editor" });
  /** @param {HTMLFormElement} element */
  function edit(element) {
    element.lastElementChild?.append(button("Cancel", () => fill(editor)));
    fill(editor, element);
    element.querySelector("button")?.focus();
    element.querySelector("input")?.focus();
  }
  const kept = names.length ? "Kept, since it has a name" : `Expires ${moment(expires_at)}`;
  return h(
    "div",
    { class: "shelf" },
    h(
      "a",
      { class: "entry", href, title: kept },
      h(
        "strong",
        {},
        title,
        names.map((name) => [" ", h("span", { class: "chip then" }, name)]),
      ),
      h("small", {}, dotted(...facts, moment(created_at))),
    ),
    h(
      "div",
      { class: "row" },
      ["ready", "succeeded"].includes(status) &&
        button("Name", () => edit(naming(resource)), { class: "link" }),
      button("Delete", () => edit(deleting(resource, dependents)), { class: "link" }),
    ),
    editor,
  );
}

/** @param {string} name */
const namePath = (name) => `/v1/names/${encodeURIComponent(name)}`;

/**
 * The API moves a name without a word, and scripts may depend on it, so the user is asked first.
 * @param {string} name
 * @param {string} id
 */
async function give(name, id) {
  const isTaken = await get(namePath(name)).then(Boolean, () => false);
  if (isTaken && !window.confirm(`${name} is in use. Move the name here?`)) {
    throw new DOMException("The name stays where it is", "AbortError");
  }
  await send("PUT", namePath(name), { id });
}

/** @param {Resource} resource */
function naming({ id, names: [old] }) {
  /** @param {Fields} values */
  async function save({ name }) {
    if (name && name !== old) await give(String(name), id);
    if (old && old !== name) await remove(namePath(old));
    refresh();
  }
  const input = textInput("name", old, { pattern: "[A-Za-z0-9][\\w.\\-]*" });
  const help = "Letters, digits and dashes, such as march-sales. Scripts can use it as its id.";
  return form("Save", save, field("name", input, { label: "Name", help }));
}

/**
 * @param {Resource} resource
 * @param {Job[]} dependents
 */
function deleting(resource, dependents) {
  const unnamed = dependents.filter((job) => !job.names.length);
  async function confirm() {
    for (const name of resource.names) await remove(namePath(name));
    for (const { links } of [...unnamed, resource]) await remove(links.self);
    refresh();
  }
  const words = [
    `Delete this for good${unnamed.length ? `, with ${counted(unnamed.length, "job")}` : ""}?`,
    unnamed.length < dependents.length && " Its named jobs stay.",
    resource.names.length > 0 && " Scripts that use its name will fail.",
  ];
  const element = form("Delete it", confirm, h("p", {}, words));
  element.querySelector("button")?.classList.add("danger");
  return element;
}
