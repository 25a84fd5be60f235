// Rules as dots. A click opens one, and dragging a box turns it into filters.

import { addressWith, currentAddress, navigate, ruleAddress, ruleKey } from "../core/address.js";
import { h, note } from "../core/dom.js";
import { countOf, integer, multiplier } from "../core/formatting.js";
import { axis, chart, colour, escapeForPlotly, loadPlotly } from "../parts/charts.js";
import { REAL_CHANGES, verdictTag } from "../parts/comparison-columns.js";
import { sideNames } from "../parts/items.js";
import { formatMeasure, measureLabel, measuresOf } from "../parts/measures.js";

const MAX_DOTS = 1000;
// An even sample would miss the few rows that matter most, so the first of those are drawn too.
const MAX_LEADING = 200;
const LONGEST_LINE = 44;

/**
 * @param {Row} rule
 * @param {string[]} names Those of the measures to show.
 * @param {Record<string, Measure>} measures
 */
function hoverText(rule, names, measures) {
  const [left, right] = sideNames(rule);
  const truncate = (/** @type {string} */ name) =>
    escapeForPlotly(name.length > LONGEST_LINE ? `${name.slice(0, LONGEST_LINE)}…` : name);
  return [
    ...left.map(truncate),
    ...right.map((name) => `→ ${truncate(name)}`),
    " ",
    ...(rule.segment ? [truncate(rule.segment)] : []),
    ...names.map((name) =>
      escapeForPlotly(`${measureLabel(name, measures)}: ${formatMeasure(rule, name, measures)}`),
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
  /** @type {Record<string, string>} */
  const colours = { stronger: "data", weaker: "warm" };
  const color = rules.map((rule) => colour(colours[String(rule.verdict)] ?? "edge"));
  const legend = REAL_CHANGES.map(verdictTag);
  return { marker: { color }, legend: [legend, "Grey dots show no clear change."] };
}

/**
 * All the rows or, if they are too many, the leading ones and then an even sample.
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 * @param {boolean} isComparison
 */
async function rowsToDraw(fetchPage, isComparison) {
  const page = await fetchPage({ limit: MAX_DOTS, sample: true });
  if (page.total === page.results.length) return { page, rows: page.results };
  const wanted = currentAddress().query.getAll("verdict");
  const verdict = REAL_CHANGES.filter((each) => !wanted.length || wanted.includes(each));
  const areChanges = isComparison && verdict.length > 0;
  const leading = await fetchPage(
    areChanges ? { verdict, limit: MAX_DOTS } : { limit: MAX_LEADING },
  );
  const rows = [...leading.results, ...page.results];
  const count = leading.results.length;
  const first = `${count < leading.total ? "first " : ""}${countOf(count, areChanges ? "real change" : "rule")}`;
  return {
    page,
    rows: [...new Map(rows.map((row) => [ruleKey(row) + row.segment, row])).values()],
    words: `An even sample of ${integer(page.results.length)}${count ? `, and the ${first}` : ""}.`,
  };
}

/**
 * The filters for one axis of a dragged box. A side that lies beyond every dot stays open, since
 * rules that a sample left out may lie further still.
 * @param {string} name
 * @param {number[]} edges
 * @param {number[]} drawn The dots' values.
 */
function boundsOf(name, edges, drawn) {
  const [low, high] = [Math.min(...edges), Math.max(...edges)];
  const rounded = (/** @type {number} */ edge, /** @type {(n: number) => number} */ toWhole) =>
    name === "count" ? toWhole(edge) : Number(edge.toFixed(3));
  return {
    ...(low > Math.min(...drawn) && { [`min_${name}`]: rounded(low, Math.ceil) }),
    ...(high < Math.max(...drawn) && { [`max_${name}`]: rounded(high, Math.floor) }),
  };
}

/**
 * @param {JobContext} context
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 * @param {AbortSignal} signal
 */
export async function scatter({ job }, fetchPage, signal) {
  const isComparison = job.kind === "comparison";
  const [drawn] = await Promise.all([rowsToDraw(fetchPage, isComparison), loadPlotly()]);
  const [x, y] = isComparison
    ? ["baseline_confidence", "other_confidence"]
    : ["count", "confidence"];
  // The first in the order are drawn last, on top.
  const rules = drawn.rows.filter((rule) => rule[x] !== null && rule[y] !== null).reverse();
  const valuesOf = (/** @type {string} */ name) => rules.map((rule) => Number(rule[name]));
  const measures = measuresOf(job);
  const hoverMeasures = isComparison ? [x, y, "other_count"] : [x, y, "lift"];
  const { marker, legend } = (isComparison ? byVerdict : byLift)(rules);
  const isTouch = matchMedia("(pointer: coarse)").matches;
  const counts = rules.map((rule) => rule.count);
  const isWide = Math.max(...counts) > 20 * Math.max(Math.min(...counts), 1);
  const share = { tickformat: ".1~%", fixedrange: false };
  const title = (/** @type {string} */ name) => measureLabel(name, measures);

  /** @param {Plotly.PlotSelectionEvent | undefined} box */
  function filterToBox(box) {
    if (!(box?.range && box.points.length)) return;
    const { x: across = [], y: up = [] } = box.range;
    navigate(addressWith({ ...boundsOf(x, across, valuesOf(x)), ...boundsOf(y, up, valuesOf(y)) }));
  }

  const plot = await chart(signal, {
    description: `${title(y)} against ${title(x)}, a dot for each rule. The table has the same rules.`,
    traces: [
      {
        type: "scatter",
        mode: "markers",
        x: valuesOf(x),
        y: valuesOf(y),
        text: rules.map((rule) => hoverText(rule, hoverMeasures, measures)),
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
        ? axis(escapeForPlotly(title(x)), share)
        : axis(title(x), {
            fixedrange: false,
            ...(isWide && { type: "log", dtick: "D2", minorloglabels: "complete" }),
          }),
      yaxis: axis(escapeForPlotly(title(y)), share),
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
    drawn.words,
    !isComparison &&
      job.parameters.direction !== "negative" &&
      "Rules at the top right are both common and sure.",
    isTouch
      ? "Tap a dot to open its rule."
      : "Click a dot to open its rule, or drag a box to filter.",
  ];
  return {
    page: drawn.page,
    content: [
      note(words.filter(Boolean).join(" ")),
      plot,
      h("small", { class: "row more" }, legend),
    ],
  };
}
