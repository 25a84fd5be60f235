// A job or data set that has no result: it is under way, was cancelled, failed, or has a question.

import { datasetAddress, refresh, withQuery } from "../core/address.js";
import { getIfExists, remove, request } from "../core/api.js";
import { button, card, collapsible, h, note, setChildren } from "../core/dom.js";
import { applyChange, changeAction } from "../core/hints.js";
import { restartJob, waitUntilEnded } from "../core/jobs.js";
import { jobTitle } from "../core/labels.js";
import { readAgain } from "../parts/dataset-versions.js";
import { form } from "../parts/forms.js";
import { chooseAgainNote } from "../parts/held-files.js";
import { errorBox, isAbortError, problemBox } from "../parts/messages.js";
import { firstLines, optionsOf, readingForm } from "../parts/read-options.js";
import { progress } from "../parts/upload.js";
import { choiceCards, problemWithWayOut } from "../parts/ways-out.js";

/** @type {Record<string, string>} */
const STAGES = {
  queued: "Waiting for a worker",
  read: "Reading the baskets",
  mine: "Counting what goes together",
  rules: "Making the rules",
  store: "Saving the result",
};

/**
 * @param {Resource} resource
 * @param {...Child} children
 * @returns {View}
 */
const page = (resource, ...children) => ({
  title: resource.filename,
  content: h("div", { class: "narrow stack" }, h("h1", {}, resource.filename), children),
});

/**
 * @param {Job | Dataset} resource
 * @param {Route} route
 */
export function progressView(resource, { signal }) {
  const messages = h("div");
  /** @param {unknown} error */
  function showError(error) {
    if (!isAbortError(error)) setChildren(messages, errorBox(error, button("Look again", refresh)));
  }
  const { cancel } = resource.links;
  const stop = () => request(String(cancel), { method: "POST" }).then(refresh, showError);
  const { node, show } = progress(cancel ? stop : undefined);
  const noWorkerNote = note(
    "No worker is ready yet. When Basketry first starts, that takes a minute or two.",
  );
  noWorkerNote.hidden = true;
  waitUntilEnded(resource, signal, async (now) => {
    const { stage, fraction } = "progress" in now ? now.progress : { stage: "read", fraction: 0 };
    show(STAGES[stage] ?? stage, fraction);
    noWorkerNote.hidden =
      stage !== "queued" || (await request("/readyz").then(Boolean, () => false));
  }).then(refresh, showError);
  return page(
    resource,
    node,
    noWorkerNote,
    note("You can leave this page. It will be in the library."),
    messages,
  );
}

/**
 * @param {Job | Dataset} resource
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function failureView(resource, { signal }) {
  if (!("kind" in resource)) return unreadableFileView(resource, undefined, signal);
  /** @type {Dataset | undefined} */
  const dataset = await getIfExists(String(resource.links.dataset), signal);
  if (resource.error && dataset?.error) return unreadableFileView(dataset, resource, signal);

  const source = resource.source_job_id;
  const tab = resource.kind === "comparison" ? "compare" : "recommend";
  const again = source
    ? `#/jobs/${source}/${tab}`
    : withQuery(`${datasetAddress(resource.dataset_id)}/ask`, resource.parameters);
  const askAgainLink = h("a", { class: "button primary", href: again }, "Change it and ask again");
  const change = resource.error?.hint_details?.[0]?.change;
  const retry = change && form("Try it", () => restartJob(resource, change));
  return page(
    resource,
    note(jobTitle(resource)),
    resource.error
      ? problemBox(resource.error, retry, askAgainLink)
      : card(
          "Cancelled",
          note("The job was stopped. Its data is kept."),
          h("div", {}, askAgainLink),
        ),
  );
}

/**
 * @param {Dataset} dataset
 * @param {Job | undefined} job The job that was sent with it.
 * @param {AbortSignal} signal
 */
async function unreadableFileView(dataset, job, signal) {
  const problem = /** @type {Problem} */ (dataset.error);
  if (dataset.base_id) {
    const back = h("a", { class: "button", href: datasetAddress(dataset.base_id) }, "Back to Data");
    return page(dataset, problemBox(problem, back), note("The data that you had is unchanged."));
  }
  const isQuestion = Boolean(problem.choices?.length);
  // A data set with a question is not deleted, so that Back leads to its other choices.
  async function onReplaced() {
    if (isQuestion) return;
    for (const { links } of job ? [job, dataset] : [dataset]) {
      await remove(links.self).catch(() => undefined);
    }
  }
  /** @type {(options: Fields, beside: Element) => Promise<void>} */
  const retry = (options, beside) =>
    readAgain({ dataset, job, signal, onReplaced }, options, beside);
  if (isQuestion) {
    return page(
      dataset,
      choiceCards(problem, retry),
      chooseAgainNote(dataset),
      await firstLines(dataset),
      collapsible("None of these", problemBox(problem), readingForm(dataset, retry)),
    );
  }
  const change = problem.hint_details?.[0]?.change ?? undefined;
  const wayOut = change && {
    text: changeAction(change),
    attempt: retry.bind(null, applyChange(optionsOf(dataset), change)),
  };
  const another = h("a", { class: "button", href: "#/" }, "Choose another file");
  return page(
    dataset,
    problemWithWayOut(problem, wayOut, another),
    wayOut && chooseAgainNote(dataset),
    await firstLines(dataset),
    collapsible("Or say how to read it", readingForm(dataset, retry)),
  );
}
