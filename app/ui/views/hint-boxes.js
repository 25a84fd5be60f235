// Shows the API's hints, each with a button that makes its change where the page can.

import { button, h, setChildren } from "../core/dom.js";
import { applyChange, changeAction, hintsOf, hintText } from "../core/hints.js";
import { miningParameters, restartJob, startJob } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { createVersion, readAgain, versionForm } from "../parts/dataset-versions.js";
import { form } from "../parts/forms.js";
import { chooseAgainNote } from "../parts/held-files.js";
import { lookUpItem, namesOf } from "../parts/items.js";
import { notice } from "../parts/messages.js";
import { optionsOf, timeZoneField } from "../parts/read-options.js";

// These hints about a data set cast doubt on its rules, so they show beside those too.
const SHOWN_WITH_RULES = ["item_may_be_missing_value", "price_may_be_total"];

/**
 * A hint, with the form that acts on it. One with a form can be dismissed.
 * @param {ViewContext} context
 * @param {Hint} hint
 * @param {HTMLFormElement} [action]
 */
function hintBox(context, hint, action) {
  const owner = context.job?.id ?? context.datasetId;
  const key = `basketry-dismissed-${JSON.stringify([owner, hint.code, hint.values])}`;
  if (action && sessionStorage.getItem(key)) return undefined;
  function dismiss() {
    sessionStorage.setItem(key, "true");
    box.remove();
  }
  action?.lastElementChild?.append(button("Dismiss", dismiss, { class: "link" }));
  const box = notice(h("p", {}, hintText(hint)), action);
  return box;
}

/** @param {JobContext} context */
export function jobHints(context) {
  const { job } = context;
  if (!job.result) return [];
  return hintsOf(job.result).map((hint) => {
    const { change } = hint;
    if (hint.code === "other_side_lacks_items") return withLabelledExamples(context, hint);
    if (hint.code === "unknown_item" && !job.source_job_id) return unknownItemHint(context, hint);
    if (!change) return hintBox(context, hint);
    // The change is for the job that made the rules, which has the same hint.
    if (job.source_job_id) return undefined;
    const action = form("Try it", () => restartJob(job, change));
    return hintBox(context, hint, action);
  });
}

/**
 * A comparison's hint, whose examples turn into their labels once those are known.
 * @param {JobContext} context
 * @param {Hint} hint
 */
function withLabelledExamples(context, hint) {
  const box = h("div", {}, hintBox(context, hint));
  const source = { items: `/v1/jobs/${context.job.source_job_id}/items` };
  const items = listOf(hint.values.examples);
  Promise.all(items.map((item) => lookUpItem(source, item))).then((found) => {
    const labels = found.map(({ label }) => label ?? null);
    const values = { ...hint.values, examples: namesOf(items, labels) };
    setChildren(box, hintBox(context, { ...hint, values }));
  });
  return box;
}

/**
 * A job by category has no product among its items, but a condition can leave out its lines.
 * @param {JobContext} context
 * @param {Hint} hint
 */
function unknownItemHint(context, hint) {
  const { job, profile, datasetId } = context;
  const box = h("div", {}, hintBox(context, hint));
  const column = profile.columns.find(({ name }) => name === profile.read_as.item_column);
  if (!(job.parameters.level && column)) return box;
  lookUpItem({ items: `/v1/datasets/${datasetId}/items` }, hint.values.item).then((product) => {
    if (product.count === undefined) return;
    const exclude_items = listOf(job.parameters.exclude_items).filter(
      (item) => item !== product.item,
    );
    const others = { ...job, parameters: { ...job.parameters, exclude_items } };
    const submit = () => restartJob(others, { where: [`${column.name}!=${product.item}`] });
    const text = `“${product.label || product.item}” is a product, and this job’s items are categories, so it was not left out.`;
    setChildren(box, notice(h("p", {}, text), form("Leave out its lines", submit)));
  });
  return box;
}

/**
 * Offers to leave out an item such as NONE, unless the job already does.
 * @param {ViewContext} context
 * @param {Hint} hint
 */
function missingValueHint(context, hint) {
  const { item, column } = hint.values;
  const parameters = miningParameters(context.job);
  const where = listOf(hint.change?.where);
  const isFiltered = where.some((condition) => listOf(parameters.where).includes(condition));
  if (isFiltered || listOf(parameters.exclude_items).includes(item)) return undefined;
  // Changing `padding` would need the file again, so a job excludes the item instead.
  const canFilter = context.profile.columns.some(({ name }) => name === column);
  const changed = applyChange(parameters, canFilter ? { where } : { exclude_items: [item] });
  const submit = () => startJob("/v1/jobs", { ...changed, dataset_id: context.datasetId });
  return hintBox(context, hint, form("Leave it out", submit));
}

/**
 * The form that acts on a data set's hint, if there is one.
 * @param {ViewContext} context
 * @param {Hint} hint
 * @param {Dataset} dataset
 */
function datasetAction(context, { code, change }, dataset) {
  if (code === "times_in_utc") {
    const browserZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
    return versionForm(
      "Use this time zone",
      context,
      timeZoneField(browserZone, { required: true }),
    );
  }
  if (!change) return undefined;
  if (code === "price_may_be_total") {
    return form("Use it as the total", (_, element) => createVersion(context, [], change, element));
  }
  // Any other change is to how the files are read.
  const options = applyChange(optionsOf(dataset), change);
  return form(
    code === "mostly_returns" ? "Keep them" : changeAction(change),
    (_, element) => readAgain({ ...context, dataset }, options, element),
    chooseAgainNote(dataset),
  );
}

/**
 * @param {ViewContext} context
 * @param {Hint} hint
 * @param {Dataset} dataset
 */
function datasetHint(context, hint, dataset) {
  // `dateQuestion` asks this, in every view that uses dates.
  if (hint.code === "date_order_unclear") return undefined;
  if (hint.code === "item_may_be_missing_value") return missingValueHint(context, hint);
  return hintBox(context, hint, datasetAction(context, hint, dataset));
}

/**
 * @param {ViewContext} context
 * @param {Dataset} dataset
 */
export const datasetHints = (context, dataset) =>
  hintsOf(dataset).map((hint) => datasetHint(context, hint, dataset));

/**
 * @param {ViewContext} context
 * @param {Dataset} dataset
 */
export const datasetHintsForRules = (context, dataset) =>
  hintsOf(dataset)
    .filter(({ code }) => SHOWN_WITH_RULES.includes(code))
    .map((hint) => datasetHint(context, hint, dataset));
