// Testing a job's suggestions on baskets that it has not seen.

import { card, h, note } from "../core/dom.js";
import { recommenderFor, run, start } from "../core/jobs.js";
import { brief, counted, percent, whole } from "../core/numbers.js";
import { conditionParts, conditionsOf, jobTitle, listOf } from "../core/words.js";
import { bars } from "../parts/charts.js";
import { dotted, particulars } from "../parts/entries.js";
import { alternatives, field, fieldGrid, form, numberField } from "../parts/forms.js";
import { notice } from "../parts/messages.js";
import { otherDataset } from "../parts/others.js";
import { conditionsField, lateDay } from "../parts/selection.js";
import { jobHints } from "./hint-boxes.js";

const USUAL_HOLD_OUT = 0.2;

/** @param {JobPlace} place */
export async function evaluationForm(place) {
  const { job, profile } = place;
  const where = listOf(job.parameters.where);
  const cut = lateDay(profile);
  const day = h("input", { type: "date", name: "day", value: cut?.day, required: true });
  const ways = alternatives("Test on", [
    cut !== undefined && {
      title: "The last baskets",
      help: "Learn again without them, then test on them.",
      controls: fieldGrid(
        field("day", day, { label: `Hold back ${cut.column} from`, help: cut.span }),
      ),
    },
    {
      title: "Some of the baskets",
      help: "Learn again without a random share, then test on it.",
      controls: fieldGrid(numberField("hold_out", USUAL_HOLD_OUT)),
    },
    where.length > 0 && {
      title: "Other baskets",
      help: "Those that this job left out. Its other conditions still hold.",
      controls: conditionsField(place, []),
      // A condition on lines leaves out few whole baskets.
      chosen: where.some((condition) =>
        profile.columns.some(
          ({ name, per }) => name === conditionParts(condition).column && per === "transaction",
        ),
      ),
    },
    await otherDataset(place),
  ]);

  /** @param {Fields} values */
  function evaluate({ day, ...values }) {
    const last = day && { where: [...where, `${cut?.column}>=${day}`], hold_out: 1 };
    return start(`${job.links.self}/evaluations`, last || values);
  }
  const words = note("One item is hidden in each basket, to see whether the rest lead to it.");
  return form("Evaluate", evaluate, words, ways);
}

/**
 * @param {JobPlace} place
 * @param {Job} source
 */
function recommenderOffer({ job, signal }, source) {
  async function test() {
    const learnt = await run(...recommenderFor(source), signal);
    const data = !job.parameters.hold_out && { dataset_id: job.dataset_id };
    const sameBaskets = {
      where: job.result?.other_where ?? job.parameters.where,
      keep_where: false,
    };
    await start(`${learnt.links.self}/evaluations`, { ...job.parameters, ...sameBaskets, ...data });
  }
  const words =
    "Mined rules cover few items. A recommender covers them all, and tends to do better.";
  return notice(h("p", {}, words), form("Build one and test it likewise", test));
}

/**
 * @param {JobPlace} place
 * @param {Job | undefined} source
 * @returns {Promise<View>}
 */
export async function evaluation(place, source) {
  const { job, signal } = place;
  const result = /** @type {Required<Summary>} */ (job.result);
  const conditions = conditionsOf(job);
  const limit = job.parameters.limit;

  /** @type {(score: keyof Scores, title: string, words: string, write: typeof brief) => Promise<Child>} */
  function picture(score, title, words, write) {
    /** @type {[string, number][]} */
    const amounts = [
      ["These rules", result[score]],
      ["Best sellers", result.popular[score]],
    ];
    return bars(signal, title, words, amounts, write, 0);
  }
  const pictures = await Promise.all([
    picture(
      "hit_rate",
      "Hit rate",
      `How often the hidden item was among ${limit} suggestions.`,
      percent,
    ),
    picture(
      "mrr",
      "Rank",
      "1 if it always came first, 0.5 if second (mean reciprocal rank).",
      brief,
    ),
    picture("coverage", "Coverage", "The share of the items that were ever suggested.", percent),
  ]);
  const content = [
    card(
      source ? `Evaluation: ${jobTitle(source).toLowerCase()}` : "Evaluation",
      h(
        "p",
        { class: "lead" },
        "The hidden item was suggested for ",
        h("strong", {}, percent(result.hit_rate)),
        ` of baskets, against ${percent(result.popular.hit_rate)} when suggesting best sellers.`,
        result.hit_rate > result.popular.hit_rate &&
          (result.beats_popular
            ? " That gain is more than chance."
            : " So small a gain could be chance."),
      ),
      source &&
        note(
          "Learnt from ",
          dotted(
            counted(Number(result.learnt_from ?? source.result?.transactions), "basket"),
            ...particulars(source),
          ),
          result.learnt_from ? ", without those that it was tested on." : ".",
        ),
      note(
        `Tested on ${counted(result.baskets, "basket")} of ${job.filename}`,
        conditions && ` where ${conditions}`,
        ".",
        result.too_small > 0 &&
          ` Another ${whole(result.too_small)} could not be used, as it takes two items to hide one.`,
      ),
    ),
    source?.kind === "mining" && recommenderOffer(place, source),
    jobHints(place),
    h("div", { class: "pair trio" }, pictures),
  ];
  return { content };
}
