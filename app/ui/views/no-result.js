// A job or data set that has no result: it is under way, was cancelled, failed, or has a question.

import { datasetAddress, refresh, withQuery } from "../core/address.js";
import { get, remove, request } from "../core/api.js";
import { button, card, collapsible, h, note, setChildren } from "../core/dom.js";
import { restartJob, waitUntilEnded } from "../core/jobs.js";
import { jobTitle } from "../core/labels.js";
import { createVersion, originOf } from "../parts/dataset-versions.js";
import { form } from "../parts/forms.js";
import { errorBox, isAbortError, problemBox } from "../parts/messages.js";
import { chooseAgainNote, firstLines, readingForm, sendAgain } from "../parts/read-options.js";
import { basket } from "../parts/receipts.js";
import { progress } from "../parts/upload.js";

/** @type {Record<string, string>} */
const STAGES = {
  queued: "Waiting for a worker",
  read: "Reading the baskets",
  mine: "Counting what goes together",
  rules: "Making the rules",
  store: "Saving the result",
};

/**
 * The previews of these options' choices are examples of values, not baskets.
 * @type {Record<string, string>}
 */
const OPTION_QUESTIONS = {
  catalog_key: "Which of the catalogue’s columns names the items?",
  date_order: "Do the dates start with the day or the month?",
  decimal_mark: "Some numbers can be read in two ways. Which is right?",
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
  if (!("kind" in resource)) return unreadableFileView(resource, [resource], signal);
  /** @type {Dataset | undefined} */
  const dataset = await get(String(resource.links.dataset), {}, signal).catch(() => undefined);
  if (resource.error && dataset?.error)
    return unreadableFileView(dataset, [resource, dataset], signal);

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
 * @param {Resource[]} attempt What to delete once the file has been sent again.
 * @param {AbortSignal} signal
 */
async function unreadableFileView(dataset, attempt, signal) {
  const problem = /** @type {Problem} */ (dataset.error);
  async function deleteAttempt() {
    for (const { links } of attempt) await remove(links.self).catch(() => undefined);
  }
  const { base_id } = dataset;
  if (base_id) {
    const back = h("a", { class: "button", href: datasetAddress(base_id) }, "Back to Data");
    const unchanged = note("The data that you had is unchanged.");
    const origin = originOf(dataset.id);
    if (!(origin && problem.choices?.length)) {
      return page(dataset, problemBox(problem, back), unchanged);
    }
    const cards = choiceCards(problem, (choice, status) =>
      createVersion({ ...origin.base, signal }, origin.files, choice, status),
    );
    return page(dataset, cards, unchanged, h("div", {}, back));
  }
  if (!problem.choices?.length) {
    const manualForm = readingForm(dataset, signal, deleteAttempt);
    const another = h("a", { class: "button", href: "#/" }, "Choose another file");
    return page(
      dataset,
      problemBox(problem, another),
      collapsible("Or say how to read it", manualForm),
    );
  }
  // A data set with a question is not deleted, so that Back leads to its other choices.
  return page(
    dataset,
    choiceCards(problem, (choice, status) => sendAgain(dataset, choice, status, signal)),
    chooseAgainNote(dataset),
    await firstLines(dataset),
    collapsible("None of these", problemBox(problem), readingForm(dataset, signal)),
  );
}

/**
 * The question, if a problem's choices differ only in an option that has a question of its own.
 * @param {Fields[]} choices
 */
function optionQuestion([first = {}, second = {}]) {
  const differing = Object.keys({ ...first, ...second }).filter(
    (name) => String(first[name]) !== String(second[name]),
  );
  return differing.length === 1 ? OPTION_QUESTIONS[String(differing[0])] : undefined;
}

/**
 * A problem's question, and a card with a preview and a button for each of its choices.
 * @param {Problem} problem
 * @param {(choice: Fields, status: Element) => Promise<void>} onChoose
 */
function choiceCards({ choices = [], previews = [] }, onChoose) {
  const question = optionQuestion(choices);
  const action = question ? "Read it this way" : "These are my baskets";
  const cards = choices.map((choice, index) => {
    const { description = "", first_baskets = [] } = previews[index] ?? {};
    const status = h("div");
    const choose = () =>
      onChoose(choice, status).catch((error) => {
        if (!isAbortError(error)) setChildren(status, errorBox(error));
      });
    return card(
      description,
      note(question ? "For example:" : "The first baskets are:"),
      h(
        "ol",
        { class: "preview" },
        first_baskets.map((items) => h("li", {}, basket({ items }))),
      ),
      h("div", {}, button(action, choose, { class: index === 0 && "primary" })),
      status,
    );
  });
  if (question) return [h("p", { class: "lead" }, question), cards];
  const lead =
    choices.length > 1
      ? "This file can be read in more than one way. Which looks right?"
      : "Basketry is not sure how to read this file. Does this look right?";
  const help =
    "A basket should be what one customer bought at one time. A file of totals for each product has none.";
  return [h("p", { class: "lead" }, lead), note(help), cards];
}
