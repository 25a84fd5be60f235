// Rules as dots. A click opens one, and dragging a box turns it into filters.

import { go, here, ruleAddress } from "../core/address.js";
import { h, note } from "../core/dom.js";
import { times, whole } from "../core/numbers.js";
import { sidesCompared } from "../core/words.js";
import { changeOf, verdictTag } from "../parts/changes.js";
import { axis, chart, colour, literal, loadPlotly } from "../parts/charts.js";
import { sidesOf } from "../parts/items.js";
import { MEASURES, written } from "../parts/measures.js";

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
    ...left.map(short),
    ...right.map((name) => `→ ${short(name)}`),
    " ",
    ...(rule.segment ? [short(rule.segment)] : []),
    ...measures.map((name) => literal(`${MEASURES[name]?.title}: ${written(rule, name)}`)),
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
    legend: [`Against chance: ${times(cmin)}`, ramp, `${times(cmax)}+`],
  };
}

/**
 * @param {Row[]} rules
 * @returns {Colouring}
 */
function byVerdict(rules) {
  const color = rules.map((rule) =>
    colour({ up: "data", down: "warm", unclear: "edge" }[changeOf(rule)]),
  );
  const legend = [verdictTag("up"), verdictTag("down")];
  return { marker: { color }, legend: [legend, "Grey dots could be chance."] };
}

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
  const { marker, legend } = (compares ? byVerdict : byLift)(rules);
  const [hereTitle, thereTitle] = sidesCompared(job).map((side) => `${literal(side)}: how often`);
  const isTouch = matchMedia("(pointer: coarse)").matches;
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
          ...marker,
        },
      },
    ],
    layout: {
      height: Math.min(460, Math.round(1.1 * innerWidth)),
      hovermode: "closest",
      // On a touch screen, a drag must scroll the page.
      dragmode: isTouch ? false : "select",
      xaxis: compares
        ? axis(String(hereTitle), share)
        : axis(title(x), {
            fixedrange: false,
            ...(isWide && { type: "log", dtick: "D2", minorloglabels: "complete" }),
          }),
      yaxis: axis(compares ? String(thereTitle) : title(y), share),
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
    !compares &&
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
