// Recounting a job's rules in each segment, in another period, or in another data set.

import { card, h, note } from "../core/dom.js";
import { countOf } from "../core/formatting.js";
import { conditionsOf, jobTitle, listOf } from "../core/labels.js";
import { dateQuestion } from "../parts/dataset-versions.js";
import { alternatives, fieldGrid, selectField } from "../parts/forms.js";
import { earlierJobsCard, otherDatasetOption } from "../parts/other-data.js";
import { startingValues, trialForm } from "../parts/rule-trials.js";
import { conditionsField, segmentOptions, suggestedSplitDate } from "../parts/selection.js";

/**
 * @param {JobContext} context
 * @returns {Promise<View>}
 */
export async function compareView(context) {
  const { profile } = context;
  const [other, earlierCard] = await Promise.all([
    otherDatasetOption(context),
    earlierJobsCard(context, "comparison", "Earlier comparisons"),
  ]);
  const segments = segmentOptions(profile);
  const split = suggestedSplitDate(profile);
  const last = startingValues(context, "comparison");
  const suggested = split ? `${split.column}>=${split.day}` : "";
  const options = alternatives("Compare with", [
    segments.length > 0 && {
      title: "Each segment",
      help: "Every store, country or month, against the rest.",
      controls: fieldGrid(selectField("segment_by", segments, last.segment_by)),
    },
    profile.columns.length > 0 && {
      title: "One period or group",
      help: "The baskets that you choose, against the rest.",
      controls: [
        split && note(split.span),
        conditionsField(context, listOf(last.where ?? suggested)),
      ],
      chosen: "where" in last && !(last.segment_by || last.dataset_id),
    },
    { ...other, chosen: "dataset_id" in last },
  ]);
  const compareForm = trialForm(context, "comparison", "Compare", options);
  const words = note("These same rules are counted again, to show which are stronger or weaker.");
  return {
    content: [
      dateQuestion(context),
      card("Do these rules hold elsewhere?", words, compareForm),
      earlierCard,
    ],
  };
}

/**
 * Says what is compared with what.
 * @param {JobContext} context
 */
export function comparisonIntro({ job }) {
  const result = /** @type {Required<Summary>} */ (job.result);
  const conditions = conditionsOf(job);
  const other = [
    result.segments
      ? `each of ${countOf(result.segments, "segment")}`
      : countOf(result.other_transactions, "basket"),
    job.filename !== result.source_filename && `of ${job.filename}`,
    conditions && `where ${conditions}`,
  ];
  const words = note(
    `The rules came from ${countOf(result.transactions, "basket")}, and were counted again in `,
    `${other.filter(Boolean).join(" ")}. A rule is stronger or weaker only if it differs from `,
    result.baseline === "rest" ? "the rest" : "the original",
    " by more than luck explains. The more rows are compared, the surer each has to be, so a ",
    "narrower comparison can find more.",
  );
  return h("div", {}, h("h2", {}, jobTitle(job)), words);
}
