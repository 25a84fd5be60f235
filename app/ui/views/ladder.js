// Choosing a threshold on the ladder, which tells how many combinations each one gives.

import { navigate } from "../core/address.js";
import { card, h, note, setChildren } from "../core/dom.js";
import { countOf, integer, percent, scale } from "../core/formatting.js";
import { selectionOf, withTemporaryJob } from "../core/jobs.js";
import { FIELD_LABELS } from "../core/labels.js";
import { axis, chart, colour } from "../parts/charts.js";
import { beforeSubmit, fieldGrid, numberField, selectField, valuesOf } from "../parts/forms.js";
import { asyncSlot } from "../parts/messages.js";

export const THRESHOLDS = ["min_count", "min_support", "top_k"];
const BUDGET_SECONDS = 1;
// Until the user chooses, the threshold is the lowest that gives no more combinations than this.
const DEFAULT_MAX_ITEMSETS = 5000;
// The default threshold is at least this, where the data allows: rarer rules are mostly luck.
const ENOUGH_BASKETS = 10;
const TOO_MANY_ITEMSETS = 1_000_000;
// One basket of a hundred items has 10^30 combinations, which would flatten every other bar.
const TALLEST_BAR = 10 * TOO_MANY_ITEMSETS;

/** Why a ladder has no useful rung. */
const noRungsNote = (/** @type {Job} */ { result }) =>
  note(
    result?.stopped_at_min_count
      ? `There are too many combinations to count quickly. Limit “${FIELD_LABELS.max_length}”.`
      : "These baskets hold no such combination.",
  );

/** @param {Rung} rung */
function rungText({ min_count, min_support, itemsets }) {
  const over = itemsets > TALLEST_BAR ? "over " : "";
  const combinations = countOf(Math.min(itemsets, TALLEST_BAR), "combination");
  const warning = itemsets > TOO_MANY_ITEMSETS ? ". That is very many, and may be refused" : "";
  return `${countOf(min_count, "basket")} (${percent(min_support)}): ${over}${combinations}${warning}`;
}

/**
 * What a threshold gives. One between two rungs gives a number between theirs.
 * @param {Rung[]} rungs
 * @param {number} count
 */
function thresholdText(rungs, count) {
  const above = rungs.findLast((rung) => rung.min_count >= count);
  if (above?.min_count === count) return rungText(above);
  const below = rungs.find((rung) => rung.min_count < count);
  const [least, most] = [above?.itemsets ?? 0, below?.itemsets ?? Number.POSITIVE_INFINITY];
  const range =
    most > TALLEST_BAR
      ? `at least ${integer(Math.min(least, TALLEST_BAR))}`
      : `from ${integer(least)} to ${integer(most)}`;
  return `${countOf(count, "basket")}: ${range} combinations`;
}

/**
 * The chart with its slider, and a function that marks a threshold on them.
 * @param {Rung[]} rungs
 * @param {(rung: Rung) => void} onPick
 * @param {AbortSignal} signal
 */
async function ladderChart(rungs, onPick, signal) {
  const marker = { color: /** @type {string[]} */ ([]) };
  const words = h("output");
  const slider = h("input", {
    type: "range",
    max: rungs.length - 1,
    "aria-label": "Threshold on the chart",
  });
  slider.addEventListener("change", () => pick(slider.valueAsNumber));
  let isDrawn = false;

  /** @param {number} count NaN for none. */
  function mark(count) {
    slider.value = String(rungs.findLastIndex((rung) => rung.min_count >= count));
    slider.ariaValueText = words.value = count > 0 ? thresholdText(rungs, count) : "";
    marker.color = rungs.map((rung) => {
      if (rung.min_count === count) return colour("data");
      return colour(rung.itemsets > TOO_MANY_ITEMSETS ? "warm" : "edge");
    });
    if (isDrawn) Plotly.restyle(plot, { "marker.color": [marker.color] });
  }

  /** @param {number} index */
  function pick(index) {
    const rung = rungs[index];
    if (rung) onPick(rung);
  }
  mark(Number.NaN);
  const heights = rungs.map((rung) => Math.min(rung.itemsets, TALLEST_BAR));
  const topPower = Math.max(1, Math.ceil(Math.log10(Math.max(...heights))));
  // Plotly's own labels have exponents, whose inline styles the security policy refuses.
  const tickvals = Array.from({ length: topPower + 1 }, (_, power) => 10 ** power);
  const plot = await chart(signal, {
    description: rungs.map(rungText).join("; "),
    traces: [
      {
        type: "bar",
        x: rungs.map((rung) => integer(rung.min_count)),
        y: heights,
        hovertext: rungs.map(rungText),
        hoverinfo: "text",
        marker,
      },
    ],
    layout: {
      height: 240,
      hovermode: "x",
      xaxis: axis("Fewest baskets", { type: "category", showgrid: false }),
      yaxis: axis("Combinations", {
        type: "log",
        range: [-0.3, topPower + 0.1],
        tickvals,
        ticktext: tickvals.map((value) => integer(value)),
      }),
    },
    listen(drawn) {
      isDrawn = true;
      drawn.on("plotly_click", ({ points }) => pick(points[0]?.pointIndex ?? -1));
    },
  });
  return { content: [plot, h("div", { class: "row" }, slider, words)], mark };
}

/**
 * The rungs that give anything, each with its count's own share: a count was rounded up.
 * @param {Job} job
 */
const usefulRungs = ({ result }) =>
  (result?.rungs ?? [])
    .filter((rung) => rung.itemsets > 0)
    .map((rung) => ({ ...rung, min_support: rung.min_count / Number(result?.transactions) }));

/**
 * A ladder that was made through the API.
 * @param {JobContext} context
 * @returns {Promise<View>}
 */
export async function ladderResult({ job, path, signal }) {
  const rungs = usefulRungs(job);
  if (!rungs.length) return { content: noRungsNote(job) };
  const ask = (/** @type {Rung} */ rung) => navigate(`${path}/ask?min_count=${rung.min_count}`);
  const { content } = await ladderChart(rungs, ask, signal);
  return {
    content: card("Combinations at each threshold", note("Pick a bar to mine at it."), content),
  };
}

/** @param {Rung[]} rungs */
function suggestedRung(rungs) {
  const lowest = (/** @type {number} */ least) =>
    rungs.findLast((rung) => rung.itemsets <= DEFAULT_MAX_ITEMSETS && rung.min_count >= least);
  return lowest(ENOUGH_BASKETS) ?? lowest(2) ?? rungs[0];
}

/**
 * What the ladder counts, of all that a mining job can ask.
 * @param {Fields} parameters
 * @returns {Fields}
 */
function ladderFields(parameters) {
  const { max_length, must_contain, exclude_items, add_items } = parameters;
  const items = { add_items, must_contain, exclude_items };
  return { ...selectionOf({ parameters }), max_length, ...items, seconds: BUDGET_SECONDS };
}

/**
 * @param {Rung[]} rungs
 * @param {Fields} parameters
 */
const ladderNote = (rungs, { target }) =>
  note(
    "A lower threshold finds rarer combinations, and many more of them. Pick a bar.",
    rungs.some((rung) => rung.itemsets > TOO_MANY_ITEMSETS) &&
      " The orange ones are too many to be of use.",
    target !== "frequent" && ` These counts are of all combinations, not only the ${target}.`,
  );

/**
 * A threshold, and the ladder of whatever the surrounding form selects. Until the user sets the
 * threshold, it is suggested anew for each selection.
 * @param {ViewContext} context
 * @param {Fields} values
 */
export function thresholdFields({ datasetId, signal }, values) {
  const name = THRESHOLDS.find((each) => values[each] != null) ?? "min_count";
  /** @type {[string, string][]} */
  const kinds = THRESHOLDS.map((each) => [each, String(FIELD_LABELS[each])]);
  const kind = selectField("_threshold", kinds, name, { label: "Threshold" });
  const choice = /** @type {HTMLSelectElement} */ (kind.querySelector("select"));
  const amount = h("div", { input: onTyped });
  const input = () => /** @type {HTMLInputElement} */ (amount.querySelector("input"));
  const { node, load } = asyncSlot(signal, "Counting the combinations at each threshold…");
  let isSuggested = values[name] == null;
  /** @type {{ mark: (count: number) => void, baskets: number } | undefined} */
  let shown;
  let counted = "";
  let counting = Promise.resolve();

  function markThreshold() {
    const { name, valueAsNumber: value } = input();
    /** @type {Record<string, number>} */
    const counts = {
      min_count: value,
      min_support: Math.ceil(scale(value, (shown?.baskets ?? 0) / 100)),
    };
    shown?.mark(counts[name] ?? Number.NaN);
  }

  function onTyped() {
    isSuggested = false;
    markThreshold();
  }

  /** @type {(name: string, value?: Fields[string]) => void} */
  function set(name, value) {
    choice.value = name;
    setChildren(amount, numberField(name, value));
    markThreshold();
  }

  /** @param {Rung} rung */
  function pick(rung) {
    isSuggested = false;
    set("min_count", rung.min_count);
  }

  /** @type {(parameters: Fields, signal: AbortSignal) => Promise<Child>} */
  async function ladder(parameters, signal) {
    const path = `/v1/datasets/${datasetId}/ladder`;
    const job = await withTemporaryJob(path, ladderFields(parameters), signal, (job) => job);
    const rungs = usefulRungs(job);
    if (!rungs.length) return noRungsNote(job);
    const { content, mark } = await ladderChart(rungs, pick, signal);
    signal.throwIfAborted();
    shown = { mark, baskets: Number(job.result?.transactions) };
    if (isSuggested && choice.value === "min_count") {
      input().value = String(suggestedRung(rungs)?.min_count);
    }
    markThreshold();
    return [ladderNote(rungs, parameters), content];
  }

  function count() {
    // The ladder is a job of its own, so it waits until these fields are chosen.
    if (!(choice.form && choice.matches(":enabled"))) return counting;
    const parameters = valuesOf(choice.form);
    const asked = JSON.stringify([ladderFields(parameters), parameters.target]);
    if (asked !== counted) counting = load((signal) => ladder(parameters, signal));
    counted = asked;
    return counting;
  }

  set(name, values[name]);
  choice.addEventListener("change", () => set(choice.value));
  beforeSubmit(choice, async () => isSuggested && count());
  const observer = new ResizeObserver(() => {
    choice.form?.addEventListener("change", count);
    count();
  });
  observer.observe(node);
  signal.addEventListener("abort", () => observer.disconnect());
  return [node, fieldGrid(kind, amount)];
}
