// Shows the API's hints, each with a button that makes its change where the page can.

import { button, h } from "../core/dom.js";
import { applyChange, hintsOf, hintText } from "../core/hints.js";
import { miningParameters, restart, start } from "../core/jobs.js";
import { listOf } from "../core/words.js";
import { form } from "../parts/forms.js";
import { notice } from "../parts/messages.js";
import { askedAgainNote, sendAgain, timeZoneField } from "../parts/reading.js";
import { addition, createVersion } from "../parts/versions.js";

// These hints about a data set cast doubt on its rules, so they show beside those too.
const SHOWN_WITH_RULES = ["item_may_be_missing_value", "price_may_be_total"];

/**
 * A hint, with the form that acts on it. One with a form can be dismissed.
 * @param {Place} place
 * @param {Hint} hint
 * @param {HTMLFormElement} [action]
 */
function hintBox(place, hint, action) {
  const owner = place.job?.id ?? place.datasetId;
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

/** @param {JobPlace} place */
export function jobHints(place) {
  const { job } = place;
  if (!job.result) return [];
  return hintsOf(job.result).map((hint) => {
    const { change } = hint;
    if (!change) return hintBox(place, hint);
    // The change is for the job that made the rules, which has the same hint.
    if (job.source_job_id) return undefined;
    const action = form("Try it", () => restart(job, change));
    return hintBox(place, hint, action);
  });
}

/**
 * Offers to leave out an item such as NONE, unless the job already does.
 * @param {Place} place
 * @param {Hint} hint
 */
function missingValueHint(place, hint) {
  const { item, column } = hint.values;
  const parameters = miningParameters(place.job);
  const where = listOf(hint.change?.where);
  const isFiltered = where.some((condition) => listOf(parameters.where).includes(condition));
  if (isFiltered || listOf(parameters.exclude_items).includes(item)) return undefined;
  // Changing `padding` would need the file again, so a job excludes the item instead.
  const canFilter = place.profile.columns.some(({ name }) => name === column);
  const changed = applyChange(parameters, canFilter ? { where } : { exclude_items: [item] });
  const submit = () => start("/v1/jobs", { ...changed, dataset_id: place.datasetId });
  return hintBox(place, hint, form("Leave it out", submit));
}

/**
 * The form that acts on a data set's hint, if there is one.
 * @param {Place} place
 * @param {Hint} hint
 * @param {Dataset} dataset
 */
function datasetAction(place, { code, change }, dataset) {
  if (code === "times_in_utc") {
    const browserZone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
    return addition("Use this time zone", place, timeZoneField(browserZone, { required: true }));
  }
  if (!change) return undefined;
  if (code === "price_may_be_total") {
    return form("Use it as the total", (_, element) => createVersion(place, [], change, element));
  }
  // Any other change is to how the files are read. Their catalogue's key is found again.
  const options = applyChange(dataset.read_as, { ...change, catalog_key: null });
  return form(
    code === "mostly_returns" ? "Keep them" : "Try it",
    (_, element) => sendAgain(dataset, options, element, place.signal),
    askedAgainNote(dataset),
  );
}

/**
 * @param {Place} place
 * @param {Hint} hint
 * @param {Dataset} dataset
 */
function datasetHint(place, hint, dataset) {
  // `dateQuestion` asks this, in every view that uses dates.
  if (hint.code === "date_order_unclear") return undefined;
  if (hint.code === "item_may_be_missing_value") return missingValueHint(place, hint);
  return hintBox(place, hint, datasetAction(place, hint, dataset));
}

/**
 * @param {Place} place
 * @param {Dataset} dataset
 */
export const datasetHints = (place, dataset) =>
  hintsOf(dataset).map((hint) => datasetHint(place, hint, dataset));

/**
 * @param {Place} place
 * @param {Dataset} dataset
 */
export const datasetHintsForRules = (place, dataset) =>
  hintsOf(dataset)
    .filter(({ code }) => SHOWN_WITH_RULES.includes(code))
    .map((hint) => datasetHint(place, hint, dataset));
