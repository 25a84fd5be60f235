// A data set never changes, so whatever is added to it or said of it makes a new one.

import { datasetAddress, go } from "../core/address.js";
import { hasCode } from "../core/api.js";
import { h } from "../core/dom.js";
import { selectionOf, start } from "../core/jobs.js";
import { DATE_ORDERS } from "../core/words.js";
import { form, select } from "./forms.js";
import { hint } from "./messages.js";
import { filesOf, post } from "./sending.js";
import { copyShortlist } from "./shortlist.js";

/**
 * A form that makes a new data set from this one, and asks the job's question of it.
 * @param {string} action
 * @param {Place} place
 * @param {...Child} children
 */
export const addition = (action, { job, datasetId, signal }, ...children) =>
  form(
    action,
    async ({ money, meaning, ...options }, element) => {
      const fields = {
        ...options,
        ...(meaning && { [String(meaning)]: money }),
        base_id: datasetId,
      };
      /** @type {Dataset} */
      const made = await post("/v1/datasets", filesOf(element), fields, element, signal);
      const question = job?.kind === "mining" ? job.parameters : selectionOf(job);
      try {
        const again = await start("/v1/jobs", { ...question, dataset_id: made.id });
        if (job) copyShortlist(job, again);
      } catch (error) {
        if (!hasCode(error, "dataset_failed")) throw error;
        go(datasetAddress(made.id));
      }
    },
    children,
  );

/**
 * Asks whether dates start with the day or the month, if the file does not show it.
 * @param {Place} place
 */
export function dateQuestion(place) {
  const column = place.profile.columns.find(({ has_days, first }) => has_days && !first);
  if (!column) return undefined;
  const choice = select("date_order", [["", "Choose"], ...Object.entries(DATE_ORDERS)], "", {
    "aria-label": "Order of day and month",
    required: true,
  });
  const words = `To go by the dates in ${column.name}, say whether they start with the day, as in 31/01, or the month, as in 01/31.`;
  return hint(h("p", {}, words), addition("Read them so", place, choice));
}
