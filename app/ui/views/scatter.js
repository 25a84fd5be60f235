// Rules as dots. A click opens one, and dragging a box turns it into filters.

import { addressWith, navigate, ruleAddress } from "../core/address.js";
import { h, note } from "../core/dom.js";
import { integer, multiplier } from "../core/formatting.js";
import { comparisonSideNames } from "../core/labels.js";
import { axis, chart, colour, escapeForPlotly, loadPlotly } from "../parts/charts.js";
import { changeDirection, verdictTag } from "../parts/comparison-columns.js";
import { sideNames } from "../parts/items.js";
import { formatMeasure, MEASURES } from "../parts/measures.js";

const MAX_DOTS = 1000;
const LONGEST_LINE = 44;

/**
 * @param {Row} rule
 * @param {string[]} measures
 */
function hoverText(rule, measures) {
  const [left, right] = sideNames(rule);
  const truncate = (/** @type {string} */ name) =>
    escapeForPlotly(name.length > LONGEST_LINE ? `${name.slice(0, LONGEST_LINE)}…` : name);
  return [
    ...left.map(truncate),
    ...right.map((name) => `→ ${truncate(name)}`),
    " ",
    ...(rule.segment ? [truncate(rule.segment)] : []),
    ...measures.map((name) =>
      escapeForPlotly(`${MEASURES[name]?.title}: ${formatMeasure(rule, name)}`),
    ),
  ].join("<br>");
}

/** @typedef {{ marker: Partial<Plotly.PlotMarker>, legend: Child }} Colouring */

/**
 * @param {Row[]} rules
 * @returns {Colouring}
 */
function byLift(rules) {
  const color = rules.map((rule) => Number(rule.lift));
  const sorted = color.toSorted((a, b) => a - b);
  // A few rare rules would leave all the others one colour.
  const [cmin = 0, cmax = 0] = [sorted[0], sorted[Math.floor(0.95 * sorted.length)]];
  /** @type {Plotly.ColorScale} */
  const colorscale = [
    [0, colour("low")],
    [1, colour("high")],
  ];
  const ramp = h("span", { class: "ramp" });
  return {
    marker: { color, colorscale, cmin, cmax },
    legend: [`Lift: ${multiplier(cmin)}`, ramp, `${multiplier(cmax)}+`],
  };
}

/**
 * @param {Row[]} rules
 * @returns {Colouring}
 */
function byVerdict(rules) {
  const color = rules.map((rule) =>
    colour({ up: "data", down: "warm", unclear: "edge" }[changeDirection(rule)]),
  );
  const legend = [verdictTag("up"), verdictTag("down")];
  return { marker: { color }, legend: [legend, "Grey dots show no clear change."] };
}

/**
 * @param {JobContext} context
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 * @param {AbortSignal} signal
 */
export async function scatter({ job }, fetchPage, signal) {
  const [page] = await Promise.all([fetchPage({ limit: MAX_DOTS, sample: true }), loadPlotly()]);
  // The first in the order are drawn last, on top.
  const rules = page.results.toReversed();
  const isComparison = job.kind === "comparison";
  const [x, y] = isComparison ? ["confidence", "other_confidence"] : ["count", "confidence"];
  const hoverMeasures = isComparison ? [x, y, "other_count"] : [x, y, "lift"];
  const { marker, legend } = (isComparison ? byVerdict : byLift)(rules);
  const [jobTitle, otherTitle] = comparisonSideNames(job).map(
    (side) => `${escapeForPlotly(side)}: how often`,
  );
  const isTouch = matchMedia("(pointer: coarse)").matches;
  const counts = rules.map((rule) => rule.count);
  const isWide = Math.max(...counts) > 20 * Math.max(Math.min(...counts), 1);
  const share = { tickformat: ".1~%", fixedrange: false };
  const title = (/** @type {string} */ name) => String(MEASURES[name]?.title);

  /** @param {Plotly.PlotSelectionEvent | undefined} box */
  function filterToBox(box) {
    const inside = box?.points.flatMap(({ pointIndex }) => rules[pointIndex] ?? []) ?? [];
    if (!inside.length) return;
    const bounds = [x, y].flatMap((name) => {
      const values = inside.map((rule) => Number(rule[name]));
      return [
        [`min_${name}`, Math.min(...values)],
        [`max_${name}`, Math.max(...values)],
      ];
    });
    navigate(addressWith(Object.fromEntries(bounds)));
  }

  const plot = await chart(signal, {
    description: `${title(y)} against ${title(x)}, a dot for each rule. The table has the same rules.`,
    traces: [
      {
        type: "scatter",
        mode: "markers",
        x: rules.map((rule) => /** @type {number} */ (rule[x])),
        y: rules.map((rule) => /** @type {number} */ (rule[y])),
        text: rules.map((rule) => hoverText(rule, hoverMeasures)),
        hoverinfo: "text",
        marker: {
          size: rules.length > 300 ? 7 : 11,
          opacity: 0.85,
          ...marker,
        },
      },
    ],
    layout: {
      height: Math.min(460, Math.round(1.1 * innerWidth)),
      hovermode: "closest",
      // On a touch screen, a drag must scroll the page.
      dragmode: isTouch ? false : "select",
      xaxis: isComparison
        ? axis(String(jobTitle), share)
        : axis(title(x), {
            fixedrange: false,
            ...(isWide && { type: "log", dtick: "D2", minorloglabels: "complete" }),
          }),
      yaxis: axis(isComparison ? String(otherTitle) : title(y), share),
    },
    listen(plot) {
      plot.on("plotly_selected", filterToBox);
      plot.on("plotly_click", ({ points }) => {
        const rule = rules[points[0]?.pointIndex ?? -1];
        if (rule) navigate(ruleAddress(rule));
      });
    },
  });
  const words = [
    page.total > rules.length && `An even sample of ${integer(rules.length)}.`,
    !isComparison &&
      job.parameters.direction !== "negative" &&
      "Rules at the top right are both common and sure.",
    isTouch
      ? "Tap a dot to open its rule."
      : "Click a dot to open its rule, or drag a box to filter.",
  ];
  return {
    page,
    content: [
      note(words.filter(Boolean).join(" ")),
      plot,
      h("small", { class: "row more" }, legend),
    ],
  };
}
