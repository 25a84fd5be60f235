// The forms that try a job's rules on other baskets: to compare them, or to evaluate them.

import { jobAddress, navigate, toFields } from "../core/address.js";
import { ProblemError, remove, send } from "../core/api.js";
import { form, valuesOf } from "./forms.js";

// A mistake in the form fails its job within this time, and so can be shown on the form.
const FAILURE_SECONDS = 2;
const FIELDS = ["segment_by", "where", "hold_out", "dataset_id"];

/** @typedef {"comparison" | "evaluation"} TrialKind */

/** @type {(job: Job, kind: TrialKind) => string} */
const storageKey = (job, kind) => `basketry-${kind}-form-${job.id}`;

/**
 * What the form opens with: the address's fields, or else what it last held in this tab.
 * @param {JobContext} context
 * @param {TrialKind} kind
 * @returns {Fields}
 */
export function startingValues({ job, query }, kind) {
  const isInAddress = FIELDS.some((name) => query.has(name));
  if (!isInAddress) return JSON.parse(sessionStorage.getItem(storageKey(job, kind)) ?? "{}");
  return toFields(new URLSearchParams([...query].filter(([name]) => FIELDS.includes(name))));
}

/**
 * A form that keeps its values for `startingValues`, starts its job, and goes to it.
 * @param {JobContext} context
 * @param {TrialKind} kind
 * @param {string} action
 * @param {Child} controls
 * @param {(values: Fields) => Fields} toRequest
 */
export function trialForm(context, kind, action, controls, toRequest = (values) => values) {
  const { job } = context;
  const remember = (values = valuesOf(element)) =>
    sessionStorage.setItem(storageKey(job, kind), JSON.stringify(values));

  /** @param {Fields} values */
  async function start(values) {
    remember();
    const path = `${job.links.self}/${kind}s?wait=${FAILURE_SECONDS}`;
    /** @type {Job} */
    const trial = await send("POST", path, toRequest(values));
    if (trial.error) {
      await remove(trial.links.self);
      throw new ProblemError(trial.error);
    }
    // The user may have left meanwhile.
    if (element.isConnected) navigate(jobAddress(trial));
  }

  const element = form(action, start, controls);
  element.addEventListener("change", () => remember());
  // The file that is about to be sent will be the first option, which is chosen if none matches.
  element
    .querySelector("a.upload")
    ?.addEventListener("click", () => remember({ ...valuesOf(element), dataset_id: "newest" }));
  const { dataset_id } = startingValues(context, kind);
  for (const option of element.querySelectorAll("[name=dataset_id] option")) {
    option.toggleAttribute("selected", option.getAttribute("value") === dataset_id);
  }
  return element;
}
