// Recounting a job's rules in each segment, in another period, or in another data set.

import { card, h, note } from "../core/dom.js";
import { start } from "../core/jobs.js";
import { counted } from "../core/numbers.js";
import { conditionsOf, jobTitle } from "../core/words.js";
import { FEW_BASKETS } from "../parts/changes.js";
import { alternatives, fieldGrid, form, selectField } from "../parts/forms.js";
import { earlier, otherDataset } from "../parts/others.js";
import { conditionsField, lateDay, segmentOptions } from "../parts/selection.js";
import { dateQuestion } from "../parts/versions.js";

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
  const late = lateDay(profile);
  const ways = alternatives("Compare with", [
    segments.length > 0 && {
      title: "Each segment",
      help: "Every store, country or month, against the rest.",
      controls: fieldGrid(selectField("segment_by", segments, null)),
    },
    profile.columns.length > 0 && {
      title: "One period or group",
      help: "The baskets that you choose, against the rest.",
      controls: [
        late && note(late.span),
        conditionsField(place, [late ? `${late.column}>=${late.day}` : ""]),
      ],
    },
    other,
  ]);
  const asking = form("Compare", (values) => start(`${job.links.self}/comparisons`, values), ways);
  const words = note("These same rules are counted again, to show which are stronger or weaker.");
  return {
    content: [dateQuestion(place), card("Do these rules hold elsewhere?", words, asking), before],
  };
}

/**
 * Says what is compared with what.
 * @param {JobPlace} place
 */
export function comparisonIntro({ job }) {
  const result = /** @type {Required<Summary>} */ (job.result);
  const conditions = conditionsOf(job);
  const other = [
    result.segments
      ? `each of ${counted(result.segments, "segment")}`
      : counted(result.other_transactions, "basket"),
    job.filename !== result.source_filename && `of ${job.filename}`,
    conditions && `where ${conditions}`,
  ];
  const words = note(
    `The rules came from ${counted(result.transactions, "basket")}, and were counted again in `,
    `${other.filter(Boolean).join(" ")}. A rule is stronger or weaker only if it differs from `,
    "the rest by more than chance. The more rows are compared, the surer each has to be, so a ",
    `narrower comparison can find more. “Too few to tell” marks a row with no clear change and under ${FEW_BASKETS} baskets.`,
  );
  return h("div", {}, h("h2", {}, jobTitle(job)), words);
}
