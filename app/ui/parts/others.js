// What comparing and evaluating share: other data to try rules on, and the jobs that did.

import { card, h, note } from "../core/dom.js";
import { listAll } from "../core/jobs.js";
import { counted, moment } from "../core/numbers.js";
import { jobTitle, nameOf } from "../core/words.js";
import { jobEntry } from "./entries.js";
import { selectField } from "./forms.js";

/**
 * The alternative of another data set.
 * @param {JobPlace} place
 */
export async function otherDataset({ datasetId, signal }) {
  /** @type {Dataset[]} */
  const datasets = await listAll("/v1/datasets", { status: "ready" }, signal);
  /** @type {[string, string][]} */
  const options = datasets
    .filter(({ id }) => id !== datasetId)
    .map((each) => [
      each.id,
      `${nameOf(each)} (${counted(each.transactions, "basket")}, ${moment(each.created_at)})`,
    ]);
  const choice = selectField(
    "dataset_id",
    options.length ? options : [["", "There is no other yet"]],
    null,
  );
  choice.querySelector("select")?.setAttribute("required", "");
  const sending = h("a", { href: "#/" }, "Send its file first");
  return {
    title: "Another data set",
    help: "Such as next month’s file.",
    controls: [choice, note("Not in the library yet? ", sending, ", then come back to this job.")],
  };
}

/**
 * The succeeded jobs of a kind that were made from this job's rules.
 * @param {JobPlace} place
 * @param {string} kind
 * @param {string} title
 */
export async function earlier({ job, signal }, kind, title) {
  /** @type {Job[]} */
  const all = await listAll("/v1/jobs", { kind, status: "succeeded" }, signal);
  const own = all.filter((each) => each.source_job_id === job.id);
  const entries = own.map((each) => jobEntry(each, jobTitle(each), [each.filename]));
  return own.length > 0 && card(title, h("div", {}, entries));
}
