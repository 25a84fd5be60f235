// Recounting a job's rules in each segment, in another period, or in another data set.

import { card, h, note } from "../core/dom.js";
import { start } from "../core/jobs.js";
import { counted, whole } from "../core/numbers.js";
import { conditionWords, jobTitle, listOf } from "../core/words.js";
import { sidesCompared } from "../parts/columns.js";
import { alternatives, fieldGrid, form, selectField } from "../parts/forms.js";
import { earlier, otherDataset } from "../parts/others.js";
import { conditionsField, dayWithin, segmentOptions } from "../parts/selection.js";

/**
 * @param {JobPlace} place
 * @returns {Promise<View>}
 */
export async function compare(place) {
  const { job, profile } = place;
  const [other, before] = await Promise.all([
    otherDataset(place),
    earlier(place, "comparison", "Earlier comparisons"),
  ]);
  const segments = segmentOptions(profile);
  const middle = dayWithin(profile, 0.5);
  const ways = alternatives("Compare with", [
    segments.length > 0 && {
      title: "Each segment",
      help: "Every store, country or month, against the rest.",
      controls: fieldGrid(selectField("segment_by", segments, null)),
    },
    profile.columns.length > 0 && {
      title: "One period or group",
      help: "The baskets that you choose, against the rest.",
      controls: conditionsField(place, [middle ? `${middle.column}>=${middle.day}` : ""]),
    },
    other,
  ]);
  const asking = form("Compare", (values) => start(`${job.links.self}/comparisons`, values), ways);
  const words = note("These same rules are counted again, to show which are stronger or weaker.");
  return { content: [card("Do these rules hold elsewhere?", words, asking), before] };
}

/**
 * Says what "here" and "there" are.
 * @param {JobPlace} place
 * @param {Job | undefined} source
 */
export function comparisonIntro({ job }, source) {
  const result = /** @type {Required<Summary>} */ (job.result);
  const conditions = listOf(job.parameters.where).map(conditionWords).join(" and ");
  const sides = sidesCompared(job);
  const there = [
    result.segments && `one of ${whole(result.segments)} parts of`,
    counted(result.other_transactions, "basket"),
    job.dataset_id !== source?.dataset_id && `in ${job.filename}`,
    conditions && `where ${conditions}`,
  ];
  return h(
    "div",
    {},
    h("h2", {}, jobTitle(job)),
    note(
      h("strong", {}, sides[0]),
      ` is the ${counted(result.transactions, "basket")} that the rules came from. `,
      h("strong", {}, sides[1]),
      ` is ${there.filter(Boolean).join(" ")}.`,
      job.dataset_id === source?.dataset_id && " A verdict sets those baskets against the others.",
    ),
  );
}
