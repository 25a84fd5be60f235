// Rules as dots. A click opens one, and dragging a box turns it into filters.

import { go, here, ruleAddress } from "../core/address.js";
import { note } from "../core/dom.js";
import { whole } from "../core/numbers.js";
import { axis, chart, colour, literal, loadPlotly } from "../parts/charts.js";
import { MEASURES, SIGNIFICANT, written } from "../parts/columns.js";
import { sidesOf } from "../parts/items.js";

const MOST_DOTS = 1000;
const LONGEST_LINE = 44;

/**
 * @param {Row} rule
 * @param {string[]} measures
 */
function hoverText(rule, measures) {
  const [left, right] = sidesOf(rule);
  const short = (/** @type {string} */ name) =>
    literal(name.length > LONGEST_LINE ? `${name.slice(0, LONGEST_LINE)}…` : name);
  return [
    ...left.map((name) => `<b>${short(name)}</b>`),
    ...right.map((name) => `→ <b>${short(name)}</b>`),
    ...(rule.segment ? [short(rule.segment)] : []),
    ...measures.map((name) => literal(`${MEASURES[name]?.title}: ${written(rule, name)}`)),
  ].join("<br>");
}

/** @param {Row[]} rules */
function byLift(rules) {
  const lifts = rules.map((rule) => Number(rule.lift)).sort((a, b) => a - b);
  return {
    color: rules.map((rule) => Number(rule.lift)),
    colorscale: /** @type {[number, string][]} */ ([
      [0, colour("low")],
      [1, colour("high")],
    ]),
    cmin: lifts[0],
    // A few rare rules would leave all the others one colour.
    cmax: lifts[Math.floor(0.95 * lifts.length)],
    colorbar: {
      title: { text: "Against chance", side: /** @type {const} */ ("right") },
      ticksuffix: "×",
      thickness: 10,
      outlinewidth: 0,
      xpad: 4,
    },
  };
}

/** @param {Row[]} rules */
const byVerdict = (rules) => ({
  color: rules.map(({ adjusted_change_p_value: p, confidence_change: change }) => {
    if (typeof p !== "number" || p > SIGNIFICANT) return colour("edge");
    return colour(Number(change) > 0 ? "data" : "warm");
  }),
});

/**
 * @param {JobPlace} place
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 * @param {AbortSignal} signal
 */
export async function scatter({ job }, fetchPage, signal) {
  const [page] = await Promise.all([fetchPage({ limit: MOST_DOTS, sample: true }), loadPlotly()]);
  // The first in the order are drawn last, on top.
  const rules = page.results.toReversed();
  const compares = job.kind === "comparison";
  const [x, y] = compares ? ["confidence", "other_confidence"] : ["count", "confidence"];
  const told = compares ? [x, y, "other_count"] : [x, y, "lift"];
  const counts = rules.map((rule) => rule.count);
  const isWide = Math.max(...counts) > 20 * Math.max(Math.min(...counts), 1);
  const share = { tickformat: ".1~%", fixedrange: false };
  const title = (/** @type {string} */ name) => String(MEASURES[name]?.title);

  /** @param {Plotly.PlotSelectionEvent | undefined} box */
  function narrow(box) {
    const inside = box?.points.flatMap(({ pointIndex }) => rules[pointIndex] ?? []) ?? [];
    if (!inside.length) return;
    const bounds = [x, y].flatMap((name) => {
      const values = inside.map((rule) => Number(rule[name]));
      return [
        [`min_${name}`, Math.min(...values)],
        [`max_${name}`, Math.max(...values)],
      ];
    });
    go(here(Object.fromEntries(bounds)));
  }

  const plot = await chart(signal, {
    description: `${title(y)} against ${title(x)}, a dot for each rule. The table has the same rules.`,
    traces: [
      {
        type: "scatter",
        mode: "markers",
        x: rules.map((rule) => /** @type {number} */ (rule[x])),
        y: rules.map((rule) => /** @type {number} */ (rule[y])),
        text: rules.map((rule) => hoverText(rule, told)),
        hoverinfo: "text",
        marker: {
          size: rules.length > 300 ? 7 : 11,
          opacity: 0.85,
          ...(compares ? byVerdict : byLift)(rules),
        },
      },
    ],
    layout: {
      height: Math.min(520, Math.round(1.1 * innerWidth)),
      hovermode: "closest",
      // On a touch screen, a drag must scroll the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "select",
      xaxis: compares
        ? axis("How often here", share)
        : axis(title(x), {
            fixedrange: false,
            ...(isWide && { type: "log", dtick: "D2", minorloglabels: "complete" }),
          }),
      yaxis: axis(title(y), share),
    },
    listen(plot) {
      plot.on("plotly_selected", narrow);
      plot.on("plotly_click", ({ points }) => {
        const rule = rules[points[0]?.pointIndex ?? -1];
        if (rule) go(ruleAddress(rule));
      });
    },
  });
  const words = [
    page.total > rules.length && `An even sample of ${whole(rules.length)}.`,
    compares
      ? "Coloured dots changed by more than chance."
      : "Rules at the top right are both common and sure.",
    "Click a dot to open its rule, or drag a box to filter.",
  ];
  return { page, content: [note(words.filter(Boolean).join(" ")), plot] };
}
