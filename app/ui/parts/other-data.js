// What comparing and evaluating share: other data to try rules on, and the jobs that did.

import { card, h, note } from "../core/dom.js";
import { countOf, dateAndTime } from "../core/formatting.js";
import { listAll } from "../core/jobs.js";
import { additionsText, jobTitle, nameOf } from "../core/labels.js";
import { selectField } from "./forms.js";
import { jobEntry } from "./job-entry.js";

/**
 * The form option that chooses another data set.
 * @param {JobContext} context
 */
export async function otherDatasetOption({ datasetId, signal }) {
  /** @type {Dataset[]} */
  const datasets = await listAll("/v1/datasets", { status: "ready" }, signal);
  /** @type {[string, string][]} */
  const options = datasets
    .filter(({ id }) => id !== datasetId)
    .map((each) => {
      const baskets = countOf(each.transactions, "basket");
      const details = [baskets, additionsText(each), dateAndTime(each.created_at)];
      return [each.id, `${nameOf(each)} (${details.filter(Boolean).join(" · ")})`];
    });
  const choice = selectField(
    "dataset_id",
    options.length ? options : [["", "There is no other yet"]],
    null,
  );
  choice.querySelector("select")?.setAttribute("required", "");
  const uploadLink = h("a", { class: "upload", href: "#/" }, "Send its file first");
  return {
    title: "Another data set",
    help: "Such as next month’s file.",
    controls: [
      choice,
      note("Not in the library yet? ", uploadLink, ", then come back to this job."),
    ],
  };
}

/**
 * The succeeded jobs of a kind that were made from this job's rules.
 * @param {JobContext} context
 * @param {string} kind
 * @param {string} title
 */
export async function earlierJobsCard({ job, signal }, kind, title) {
  /** @type {Job[]} */
  const all = await listAll("/v1/jobs", { kind, status: "succeeded" }, signal);
  const derivedJobs = all.filter((each) => each.source_job_id === job.id);
  const entries = derivedJobs.map((each) => jobEntry(each, jobTitle(each), [each.filename]));
  return derivedJobs.length > 0 && card(title, h("div", {}, entries));
}
