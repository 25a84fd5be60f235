// Choosing a threshold on the ladder, which tells how many combinations each one gives.

import { navigate } from "../core/address.js";
import { card, h, note, setChildren } from "../core/dom.js";
import { countOf, integer, percent } from "../core/formatting.js";
import { selectionOf, withTemporaryJob } from "../core/jobs.js";
import { FIELD_LABELS } from "../core/labels.js";
import { axis, chart, colour } from "../parts/charts.js";
import { fieldGrid, numberField, selectField, valuesOf } from "../parts/forms.js";
import { asyncSlot } from "../parts/messages.js";

const THRESHOLDS = ["min_count", "min_support", "top_k"];
const BUDGET_SECONDS = 1;
// Until the user chooses, the threshold is the lowest that gives no more combinations than this.
const DEFAULT_MAX_ITEMSETS = 5000;
// The default threshold is at least this, where the data allows: rarer rules are mostly luck.
const ENOUGH_BASKETS = 10;
const TOO_MANY_ITEMSETS = 1_000_000;

/** @param {Rung} rung */
const rungText = ({ min_count, min_support, itemsets }) =>
  `${countOf(min_count, "basket")} (${percent(min_support)}): ${countOf(itemsets, "combination")}` +
  (itemsets > TOO_MANY_ITEMSETS ? ". That is very many, and may be refused" : "");

/**
 * @param {Rung[]} rungs
 * @param {(rung: Rung) => void} onPick
 * @param {number | undefined} first The count that is chosen at first.
 * @param {AbortSignal} signal
 */
async function ladderChart(rungs, onPick, first, signal) {
  /** @param {number | undefined} count */
  const colours = (count) =>
    rungs.map((rung) => {
      if (rung.min_count === count) return colour("data");
      return colour(rung.itemsets > TOO_MANY_ITEMSETS ? "warm" : "edge");
    });
  const words = h("output");
  const slider = h("input", {
    type: "range",
    max: rungs.length - 1,
    "aria-label": "Threshold on the chart",
  });
  slider.addEventListener("change", () => pick(slider.valueAsNumber));

  /** @param {number} index */
  function showOnSlider(index) {
    const rung = rungs[index];
    slider.value = String(Math.max(index, 0));
    slider.ariaValueText = words.value = rung ? rungText(rung) : "";
    return rung;
  }

  /** @param {number} index */
  function pick(index) {
    const rung = showOnSlider(index);
    if (!rung) return;
    Plotly.restyle(plot, { "marker.color": [colours(rung.min_count)] });
    onPick(rung);
  }
  showOnSlider(rungs.findIndex((rung) => rung.min_count === first));
  const plot = await chart(signal, {
    description: rungs.map(rungText).join("; "),
    traces: [
      {
        type: "bar",
        x: rungs.map((rung) => integer(rung.min_count)),
        y: rungs.map((rung) => rung.itemsets),
        hovertext: rungs.map(rungText),
        hoverinfo: "text",
        marker: { color: colours(first) },
      },
    ],
    layout: {
      height: 240,
      hovermode: "x",
      xaxis: axis("Fewest baskets", { type: "category", showgrid: false }),
      yaxis: axis("Combinations", { type: "log", dtick: 1, rangemode: "tozero" }),
    },
    listen: (plot) => plot.on("plotly_click", ({ points }) => pick(points[0]?.pointIndex ?? -1)),
  });
  return [plot, h("div", { class: "row" }, slider, words)];
}

/** @param {Job} job */
const usefulRungs = (job) => job.result?.rungs?.filter((rung) => rung.itemsets > 0) ?? [];

/**
 * A ladder that was made through the API.
 * @param {JobContext} context
 * @returns {Promise<View>}
 */
export async function ladderResult({ job, path, signal }) {
  const ask = (/** @type {Rung} */ rung) => navigate(`${path}/ask?min_count=${rung.min_count}`);
  const content = await ladderChart(usefulRungs(job), ask, undefined, signal);
  return {
    content: card("Combinations at each threshold", note("Pick a bar to mine at it."), content),
  };
}

/**
 * A threshold, and the ladder of whatever the surrounding form selects.
 * @param {ViewContext} context
 * @param {Fields} values
 */
export function thresholdFields(context, values) {
  const name = THRESHOLDS.find((each) => values[each] != null) ?? "min_count";
  /** @type {[string, string][]} */
  const kinds = THRESHOLDS.map((each) => [each, String(FIELD_LABELS[each])]);
  const kind = selectField("_threshold", kinds, name, { label: "Threshold" });
  const choice = /** @type {HTMLSelectElement} */ (kind.querySelector("select"));
  const amount = h("div");
  const { node, load } = asyncSlot(context.signal, "Counting the combinations at each threshold…");

  /** @type {(name: string, value?: Fields[string]) => void} */
  function set(name, value) {
    choice.value = name;
    setChildren(amount, numberField(name, value));
  }
  choice.addEventListener("change", () => set(choice.value));
  set(name, values[name]);

  let countedSelection = "";
  let isVisible = false;
  function count() {
    if (!(isVisible && choice.form)) return;
    const parameters = valuesOf(choice.form);
    const fields = { ...selectionOf({ parameters }), max_length: parameters.max_length };
    if (countedSelection === JSON.stringify(fields)) return;
    countedSelection = JSON.stringify(fields);
    load(async (signal) => {
      const path = `/v1/datasets/${context.datasetId}/ladder`;
      const rungs = await withTemporaryJob(
        path,
        { ...fields, seconds: BUDGET_SECONDS },
        signal,
        usefulRungs,
      );
      const input = /** @type {HTMLInputElement} */ (amount.querySelector("input"));
      const lowest = (/** @type {number} */ least) =>
        rungs.findLast((rung) => rung.itemsets <= DEFAULT_MAX_ITEMSETS && rung.min_count >= least);
      const defaultRung = lowest(ENOUGH_BASKETS) ?? lowest(2) ?? rungs[0];
      if (!defaultRung) return note("These baskets hold no item.");
      const isCount = input.name === "min_count";
      if (isCount && !input.value) input.value = String(defaultRung.min_count);
      const pick = (/** @type {Rung} */ rung) => set("min_count", rung.min_count);
      return [
        note(
          "A lower threshold finds rarer combinations, and many more of them. Pick a bar.",
          rungs.some((rung) => rung.itemsets > TOO_MANY_ITEMSETS) &&
            " The orange ones are too many to be of use.",
        ),
        await ladderChart(rungs, pick, isCount ? input.valueAsNumber : undefined, signal),
      ];
    });
  }
  // The ladder is a job of its own, so it waits until these fields are chosen.
  const observer = new ResizeObserver(() => {
    isVisible = node.clientWidth > 0;
    choice.form?.addEventListener("change", count);
    count();
  });
  observer.observe(node);
  context.signal.addEventListener("abort", () => observer.disconnect());
  return [node, fieldGrid(kind, amount)];
}
