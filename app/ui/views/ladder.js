// Choosing a threshold on the ladder, which tells how many combinations each one gives.

import { go } from "../core/address.js";
import { card, fill, h, note } from "../core/dom.js";
import { peek, selectionOf } from "../core/jobs.js";
import { counted, percent, whole } from "../core/numbers.js";
import { FIELDS } from "../core/words.js";
import { axis, chart, colour } from "../parts/charts.js";
import { fieldGrid, numberField, selectField, valuesOf } from "../parts/forms.js";
import { slot } from "../parts/messages.js";

const THRESHOLDS = ["min_count", "min_support", "top_k"];
const BUDGET_SECONDS = 1;
// Until the user chooses, the threshold is the lowest that gives no more combinations than this.
const HANDY = 5000;
// Unless the data is very small, it is not one at which most rules are coincidences.
const ENOUGH_BASKETS = 10;
const UNWIELDY = 1_000_000;

/** @param {Rung} rung */
const rungWords = ({ min_count, min_support, itemsets }) =>
  `${counted(min_count, "basket")} (${percent(min_support)}): ${counted(itemsets, "combination")}` +
  (itemsets > UNWIELDY ? ". That is very many, and may be refused" : "");

/**
 * @param {Rung[]} rungs
 * @param {(rung: Rung) => void} onPick
 * @param {number | undefined} first The count that is chosen at first.
 * @param {AbortSignal} signal
 */
async function ladderChart(rungs, onPick, first, signal) {
  /** @param {number | undefined} count */
  const colours = (count) =>
    rungs.map((rung) =>
      colour(rung.min_count === count ? "data" : rung.itemsets > UNWIELDY ? "warm" : "edge"),
    );
  const words = h("output");
  const slider = h("input", {
    type: "range",
    max: rungs.length - 1,
    "aria-label": "Threshold on the chart",
  });
  slider.addEventListener("change", () => pick(slider.valueAsNumber));

  /** @param {number} at */
  function mark(at) {
    const rung = rungs[at];
    slider.value = String(Math.max(at, 0));
    slider.ariaValueText = words.value = rung ? rungWords(rung) : "";
    return rung;
  }

  /** @param {number} at */
  function pick(at) {
    const rung = mark(at);
    if (!rung) return;
    Plotly.restyle(plot, { "marker.color": [colours(rung.min_count)] });
    onPick(rung);
  }
  mark(rungs.findIndex((rung) => rung.min_count === first));
  const plot = await chart(signal, {
    description: rungs.map(rungWords).join("; "),
    traces: [
      {
        type: "bar",
        x: rungs.map((rung) => whole(rung.min_count)),
        y: rungs.map((rung) => rung.itemsets),
        hovertext: rungs.map(rungWords),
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
 * @param {JobPlace} place
 * @returns {Promise<View>}
 */
export async function ladderResult({ job, path, signal }) {
  const ask = (/** @type {Rung} */ rung) => go(`${path}/ask?min_count=${rung.min_count}`);
  const picture = await ladderChart(usefulRungs(job), ask, undefined, signal);
  return {
    content: card("Combinations at each threshold", note("Pick a bar to mine at it."), picture),
  };
}

/**
 * A threshold, and the ladder of whatever the surrounding form selects.
 * @param {Place} place
 * @param {Fields} values
 */
export function thresholdFields(place, values) {
  const name = THRESHOLDS.find((each) => values[each] != null) ?? "min_count";
  /** @type {[string, string][]} */
  const kinds = THRESHOLDS.map((each) => [each, String(FIELDS[each])]);
  const kind = selectField("_threshold", kinds, name, { label: "Threshold" });
  const choice = /** @type {HTMLSelectElement} */ (kind.querySelector("select"));
  const amount = h("div");
  const { node, load } = slot(place.signal, "Counting the combinations at each threshold…");

  /** @type {(name: string, value?: Fields[string]) => void} */
  function set(name, value) {
    choice.value = name;
    fill(amount, numberField(name, value));
  }
  choice.addEventListener("change", () => set(choice.value));
  set(name, values[name]);

  let counting = "";
  let isVisible = false;
  function count() {
    if (!(isVisible && choice.form)) return;
    const parameters = valuesOf(choice.form);
    const fields = { ...selectionOf({ parameters }), max_length: parameters.max_length };
    if (counting === JSON.stringify(fields)) return;
    counting = JSON.stringify(fields);
    load(async (signal) => {
      const path = `/v1/datasets/${place.datasetId}/ladder`;
      const rungs = await peek(path, { ...fields, seconds: BUDGET_SECONDS }, signal, usefulRungs);
      const input = /** @type {HTMLInputElement} */ (amount.querySelector("input"));
      const lowest = (/** @type {number} */ least) =>
        rungs.findLast((rung) => rung.itemsets <= HANDY && rung.min_count >= least);
      const handy = lowest(ENOUGH_BASKETS) ?? lowest(2) ?? rungs[0];
      if (!handy) return note("These baskets hold no item.");
      const isCount = input.name === "min_count";
      if (isCount && !input.value) input.value = String(handy.min_count);
      const pick = (/** @type {Rung} */ rung) => set("min_count", rung.min_count);
      return [
        note(
          "A lower threshold finds rarer combinations, and many more of them. Pick a bar.",
          rungs.some((rung) => rung.itemsets > UNWIELDY) &&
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
  place.signal.addEventListener("abort", () => observer.disconnect());
  return [node, fieldGrid(kind, amount)];
}
