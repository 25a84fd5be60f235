// A data set never changes, so adding files or changing an option makes a new version of it. The
// job runs again on that version, and the names of both move there.

import { jobAddress, navigate } from "../core/address.js";
import { get, pageError, remove, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { applyChange, changeAction } from "../core/hints.js";
import { sameJobRequest, waitUntilEnded } from "../core/jobs.js";
import { DATE_ORDERS, listOf } from "../core/labels.js";
import { assignNames } from "../core/names.js";
import { form, select } from "./forms.js";
import { chooseAgainNote, heldFiles, holdFiles, sourceFiles } from "./held-files.js";
import { ErrorWithWaysOut, notice } from "./messages.js";
import { optionsOf } from "./read-options.js";
import { copyShortlist } from "./shortlist.js";
import { filesOf, postWithProgress, progress } from "./upload.js";
import { choiceCards, problemWithWayOut } from "./ways-out.js";

/**
 * What a new version takes the place of.
 * @typedef {object} Earlier
 * @property {Dataset} dataset
 * @property {Job} [job]
 * @property {AbortSignal} signal
 * @property {() => unknown} [onReplaced]
 */

/**
 * Waits with a progress bar, also after the user has left the view. Cancel deletes the resource.
 * @template {Resource} R
 * @param {R} resource
 * @param {string} text
 * @param {Element} beside
 */
async function waitBeside(resource, text, beside) {
  const cancelled = new AbortController();
  const { node, show } = progress(() => cancelled.abort());
  show(text, 0);
  beside.append(node);
  try {
    return await waitUntilEnded(resource, cancelled.signal);
  } catch (error) {
    if (cancelled.signal.aborted) await remove(resource.links.self);
    throw error;
  } finally {
    node.remove();
  }
}

/**
 * Runs the earlier job on a new version, and goes there. Only what has succeeded can be named, so
 * a job with a name is waited for.
 * @param {Earlier} earlier
 * @param {Dataset} version
 * @param {Element} beside
 */
async function carryOver({ dataset, job, signal, onReplaced }, version, beside) {
  /** @type {Job} */
  const newJob = await send("POST", ...sameJobRequest(job, version.id));
  if (job) copyShortlist(job, newJob);
  if (job?.names.length && (await waitBeside(newJob, "Running the job again", beside)).result) {
    await assignNames(newJob, job.names);
  }
  await assignNames(version, dataset.names);
  await onReplaced?.();
  if (!signal.aborted) navigate(jobAddress(newJob));
}

/**
 * Makes a version, or throws its problem with the ways out.
 * @param {Earlier} earlier
 * @param {FilePart[]} files
 * @param {Fields} options With `base_id`, the files are added to the earlier ones.
 * @param {Element} beside
 */
async function makeVersion(earlier, files, options, beside) {
  const { dataset, signal } = earlier;
  /** @type {Dataset} */
  const accepted = await postWithProgress("/v1/datasets", files, options, beside, signal);
  const kept = options.base_id ? heldFiles(dataset.id) : [];
  holdFiles(accepted.id, [...files.map(([, file]) => file), ...kept]);
  const version = await waitBeside(accepted, "Reading the baskets", beside);
  if (!version.error) return carryOver(earlier, version, beside);
  // A user who has left would not see the problem here, and finds it in the library.
  if (!signal.aborted) await remove(version.links.self);
  throw new ErrorWithWaysOut(waysOut(version.error, earlier, files, options));
}

/**
 * @param {Problem} problem
 * @param {Earlier} earlier
 * @param {FilePart[]} files
 * @param {Fields} options
 * @returns {HTMLElement}
 */
function waysOut(problem, earlier, files, { base_id, ...options }) {
  /** @type {(options: Fields, beside: Element) => Promise<void>} */
  const retry = (options, beside) => makeVersion(earlier, files, { ...options, base_id }, beside);
  if (problem.choices?.length) return choiceCards(problem, retry);
  const change = problem.hint_details?.[0]?.change;
  if (files.length) {
    if (!change) return problemWithWayOut(problem, undefined);
    const attempt = (/** @type {Element} */ beside) => retry(applyChange(options, change), beside);
    return problemWithWayOut(problem, { text: changeAction(change), attempt });
  }
  // What cannot be changed in a base, such as a filter, needs a new reading of its files.
  const allOptions = applyChange({ ...optionsOf(earlier.dataset), ...options }, change ?? {});
  const attempt = (/** @type {Element} */ beside) => readAgain(earlier, allOptions, beside);
  const text = change ? changeAction(change) : "Read the files again with this";
  const canHelp = change || problem.code === "invalid_parameter";
  return canHelp
    ? problemWithWayOut(problem, { text, attempt }, chooseAgainNote(earlier.dataset))
    : problemWithWayOut(problem, undefined);
}

/**
 * Reads all of a data set's files again, with these options.
 * @param {Earlier} earlier
 * @param {Fields} options
 * @param {Element} beside
 */
export async function readAgain(earlier, options, beside) {
  await makeVersion(earlier, await sourceFiles(earlier.dataset), options, beside);
}

/**
 * Adds files or options to a data set.
 * @param {ViewContext} context
 * @param {FilePart[]} files
 * @param {Fields} options
 * @param {Element} beside
 */
export async function createVersion({ job, datasetId, signal }, files, options, beside) {
  /** @type {Dataset} */
  const dataset = await get(`/v1/datasets/${datasetId}`, {}, signal);
  const isSame = Object.entries(options).every(
    ([name, value]) => String(listOf(value)) === String(listOf(dataset.read_as[name])),
  );
  if (isSame && !files.length) throw pageError("Nothing has changed", "It is read so already.");
  await makeVersion({ dataset, job, signal }, files, { ...options, base_id: datasetId }, beside);
}

/**
 * A form whose files and options make a new version.
 * @param {string} action
 * @param {ViewContext} context
 * @param {...Child} children
 */
export const versionForm = (action, context, ...children) =>
  form(
    action,
    ({ money, meaning, ...options }, element) => {
      const moneyOptions = meaning && {
        price_column: null,
        value_column: null,
        [String(meaning)]: money,
      };
      return createVersion(
        context,
        filesOf(element),
        { ...options, ...(moneyOptions || {}) },
        element,
      );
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
