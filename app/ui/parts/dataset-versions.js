// A data set never changes, so adding files or changing an option makes a new version of it.

import { datasetAddress, navigate } from "../core/address.js";
import { hasCode } from "../core/api.js";
import { h } from "../core/dom.js";
import { miningParameters, startJob } from "../core/jobs.js";
import { DATE_ORDERS } from "../core/labels.js";
import { form, select } from "./forms.js";
import { notice } from "./messages.js";
import { copyShortlist } from "./shortlist.js";
import { filesOf, postWithProgress } from "./upload.js";

/**
 * What each new data set was made from, so that a question about it can be answered.
 * @type {Map<string, { base: Pick<ViewContext, "job" | "datasetId">, files: [string, File][] }>}
 */
const origins = new Map();

/** @param {string} datasetId */
export const originOf = (datasetId) => origins.get(datasetId);

/**
 * Makes a new data set from this one, and runs the same job on it.
 * @param {Pick<ViewContext, "job" | "datasetId" | "signal">} context
 * @param {[field: string, file: File][]} files
 * @param {Fields} options
 * @param {Element} beside
 */
export async function createVersion({ job, datasetId, signal }, files, options, beside) {
  const fields = { ...options, base_id: datasetId };
  /** @type {Dataset} */
  const version = await postWithProgress("/v1/datasets", files, fields, beside, signal);
  origins.set(version.id, { base: { job, datasetId }, files });
  try {
    const newJob = await startJob("/v1/jobs", { ...miningParameters(job), dataset_id: version.id });
    if (job) copyShortlist(job, newJob);
  } catch (error) {
    if (!hasCode(error, "dataset_failed")) throw error;
    navigate(datasetAddress(version.id));
  }
}

/**
 * A form whose files and options make a new data set from this one.
 * @param {string} action
 * @param {ViewContext} context
 * @param {...Child} children
 */
export const versionForm = (action, context, ...children) =>
  form(
    action,
    ({ money, meaning, ...options }, element) => {
      if (meaning) options[String(meaning)] = money;
      return createVersion(context, filesOf(element), options, element);
    },
    children,
  );

/**
 * Asks whether dates start with the day or the month, if the file does not show it.
 * @param {ViewContext} context
 */
export function dateQuestion(context) {
  const column = context.profile.columns.find(({ has_days, first }) => has_days && !first);
  if (!column) return undefined;
  const choice = select("date_order", [["", "Choose"], ...Object.entries(DATE_ORDERS)], "", {
    "aria-label": "Order of day and month",
    required: true,
  });
  const words = `To go by the dates in ${column.name}, say whether they start with the day, as in 31/01, or the month, as in 01/31.`;
  return notice(h("p", {}, words), versionForm("Read them so", context, choice));
}
