// Testing a job's suggestions on baskets that it has not seen.

import { card, h, note } from "../core/dom.js";
import { countOf, integer, percent, threeDigits } from "../core/formatting.js";
import { recommenderRequest, runJob, startJob } from "../core/jobs.js";
import { conditionsOf, jobTitle, listOf, parseCondition } from "../core/labels.js";
import { barChartCard } from "../parts/charts.js";
import { alternatives, field, fieldGrid, form, numberField } from "../parts/forms.js";
import { jobDetailsWithItems, joinWithDots } from "../parts/job-entry.js";
import { notice } from "../parts/messages.js";
import { otherDatasetOption } from "../parts/other-data.js";
import { startingValues, trialForm } from "../parts/rule-trials.js";
import { conditionsField, suggestedSplitDate } from "../parts/selection.js";
import { jobHints } from "./hint-boxes.js";

const DEFAULT_HOLD_OUT = 0.2;

/** @param {JobContext} context */
export async function evaluationForm(context) {
  const { job, profile } = context;
  const where = listOf(job.parameters.where);
  const split = suggestedSplitDate(profile);
  const last = startingValues(context, "evaluation");
  // A job's parameters say “the last baskets” as all of those from a day.
  const isFromDay = Number(last.hold_out) === 1 && "where" in last;
  const sentDay = isFromDay ? parseCondition(String(listOf(last.where).at(-1))).value : undefined;
  const firstDay = String(last.day ?? sentDay ?? split?.day);
  const day = h("input", { type: "date", name: "day", value: firstDay, required: true });
  // Only a condition on whole baskets leaves enough baskets out to test on.
  const leftBasketsOut = where.some((condition) =>
    profile.columns.some(
      ({ name, per }) => name === parseCondition(condition).column && per === "transaction",
    ),
  );
  const options = alternatives("Test on", [
    split !== undefined && {
      title: "The last baskets",
      help: "Learn again without them, then test on them.",
      controls: fieldGrid(
        field("day", day, { label: `Hold back ${split.column} from`, help: split.span }),
      ),
    },
    {
      title: "Some of the baskets",
      help: "Learn again without a random share, then test on it.",
      controls: fieldGrid(numberField("hold_out", last.hold_out ?? DEFAULT_HOLD_OUT)),
      chosen: "hold_out" in last && !isFromDay,
    },
    where.length > 0 && {
      title: "Other baskets",
      help: "Those that this job left out. Its other conditions still hold.",
      controls: conditionsField(context, listOf(last.where)),
      chosen:
        ("where" in last && !(last.hold_out || last.dataset_id)) ||
        (leftBasketsOut && !Object.keys(last).length),
    },
    { ...(await otherDatasetOption(context)), chosen: "dataset_id" in last },
  ]);

  /** @param {Fields} values */
  function toRequest({ day, ...values }) {
    const baskets = day ? { where: [...where, `${split?.column}>=${day}`], hold_out: 1 } : values;
    return { ...baskets, personal: job.parameters.personal };
  }
  const words = note("One item is hidden in each basket, to see whether the rest lead to it.");
  return trialForm(context, "evaluation", "Evaluate", [words, options], toRequest);
}

/**
 * @param {JobContext} context
 * @param {Job} source
 */
function recommenderOffer({ job, signal }, source) {
  async function test() {
    const recommender = await runJob(...recommenderRequest(source), signal);
    const data = !job.parameters.hold_out && { dataset_id: job.dataset_id };
    const sameBaskets = {
      where: job.result?.other_where ?? job.parameters.where,
      keep_where: false,
    };
    await startJob(`${recommender.links.self}/evaluations`, {
      ...job.parameters,
      ...sameBaskets,
      ...data,
    });
  }
  const words =
    "Mined rules cover few items. A recommender covers them all, and tends to do better.";
  return notice(h("p", {}, words), form("Build one and test it likewise", test));
}

/**
 * @param {JobContext} context
 * @param {Job | undefined} source
 * @returns {Promise<View>}
 */
export async function evaluationView(context, source) {
  const { job, signal } = context;
  const result = /** @type {Required<Summary>} */ (job.result);
  const conditions = conditionsOf(job);
  const limit = job.parameters.limit;

  /** @type {(score: keyof Scores, title: string, words: string, write: typeof threeDigits) => Promise<Child>} */
  function scoreChart(score, title, words, write) {
    /** @type {[string, number][]} */
    const amounts = [
      ["These rules", result[score]],
      ["Best sellers", result.popular[score]],
    ];
    if (result.own_items) amounts.push(["Their usual items", result.own_items[score]]);
    return barChartCard(signal, title, words, amounts, write, 0);
  }
  const charts = await Promise.all([
    scoreChart(
      "hit_rate",
      "Hit rate",
      `How often the hidden item was among ${limit} suggestions.`,
      percent,
    ),
    scoreChart(
      "mrr",
      "Rank",
      "1 if it always came first, 0.5 if second (mean reciprocal rank).",
      threeDigits,
    ),
    scoreChart("coverage", "Coverage", "The share of the items that were ever suggested.", percent),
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
            ? " That gain is more than luck."
            : " So small a gain could be luck."),
        result.own_items &&
          ` Suggesting what each customer usually buys gives ${percent(result.own_items.hit_rate)}.`,
      ),
      source &&
        note(
          "Learnt from ",
          joinWithDots(
            countOf(Number(result.learnt_from ?? source.result?.transactions), "basket"),
            ...jobDetailsWithItems(source),
          ),
          result.learnt_from ? ". Those that it was tested on were held back." : ".",
        ),
      note(
        `Tested on ${countOf(result.baskets, "basket")} of ${job.filename}`,
        conditions && ` where ${conditions}`,
        ".",
        result.too_small > 0 &&
          ` Another ${integer(result.too_small)} could not be used, as it takes two items to hide one.`,
      ),
    ),
    source?.kind === "mining" && recommenderOffer(context, source),
    jobHints(context),
    h("div", { class: "pair trio" }, charts),
  ];
  return { content };
}
