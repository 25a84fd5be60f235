// Charts, drawn by Plotly in the page's colours. It is large, so it is loaded with the first one.

import { pageError } from "../core/api.js";
import { card, h, note } from "../core/dom.js";
import { integer } from "../core/formatting.js";

/** @type {Promise<unknown> | undefined} */
let loading;

export function loadPlotly() {
  loading ??= new Promise((load, reject) => {
    const error = () => {
      loading = undefined;
      reject(pageError("The charts did not load", "Check that Basketry is running."));
    };
    document.head.append(h("script", { src: "ui/plotly.js", load, error }));
  });
  return loading;
}

/** @param {string} name One of the colours in base.css. */
export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/**
 * Plotly interprets HTML tags and entities in any text that it is given.
 * @param {string} text
 */
export const escapeForPlotly = (text) =>
  text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/**
 * @param {string} title
 * @param {Partial<Plotly.LayoutAxis>} more
 * @returns {Partial<Plotly.LayoutAxis>}
 */
export const axis = (title, more = {}) => ({
  title: { text: title, standoff: 10 },
  automargin: true,
  fixedrange: true,
  gridcolor: colour("line"),
  zeroline: false,
  ...more,
});

/**
 * @typedef {object} Drawing
 * @property {string} description What it shows, for those who cannot see it.
 * @property {Plotly.Data[]} traces
 * @property {Partial<Plotly.Layout> & { height: number }} layout
 * @property {(plot: Plotly.PlotlyHTMLElement) => void} [listen]
 */

/**
 * A chart that is drawn once it has a width, and again when that changes.
 * @param {AbortSignal} signal
 * @param {Drawing} drawing
 */
export async function chart(signal, { description, traces, layout, listen }) {
  await loadPlotly();
  const node = h("div", { class: "chart", role: "img", "aria-label": description });
  node.style.height = `${layout.height}px`;
  const font = { family: getComputedStyle(document.body).fontFamily, size: 13 };
  const styled = {
    font: { ...font, color: colour("muted") },
    hoverlabel: {
      align: /** @type {const} */ ("left"),
      bgcolor: colour("surface"),
      bordercolor: colour("edge"),
      font: { ...font, color: colour("ink") },
    },
    margin: { l: 8, r: 8, t: 8, b: 8 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    ...layout,
  };
  let width = 0;
  const observer = new ResizeObserver(async () => {
    if (!node.clientWidth || node.clientWidth === width) return;
    const isFirst = width === 0;
    width = node.clientWidth;
    const config = { displayModeBar: false, showTips: false };
    const plot = await Plotly.react(node, traces, { ...styled, width }, config);
    if (isFirst) listen?.(plot);
  });
  observer.observe(node);
  signal.addEventListener("abort", () => observer.disconnect());
  return node;
}

/**
 * A card with a bar for each name, and its amount written out.
 * @param {AbortSignal} signal
 * @param {string} title
 * @param {string} words
 * @param {[name: string, amount: number][]} amounts
 * @param {(amount: number) => string} write
 * @param {number} [highlighted] The one bar in colour. By default, all are.
 */
export async function barChartCard(signal, title, words, amounts, write = integer, highlighted) {
  const longest = Math.max(...amounts.map(([, amount]) => amount)) || 1;
  const colours = amounts.map((_, index) =>
    colour(index === (highlighted ?? index) ? "data" : "edge"),
  );
  const picture = await chart(signal, {
    description: amounts.map(([name, amount]) => `${name}: ${write(amount)}`).join("; "),
    traces: [
      {
        type: "bar",
        orientation: "h",
        x: amounts.map(([, amount]) => amount),
        y: amounts.map(([name]) => `${escapeForPlotly(name)}  `),
        text: amounts.map(([, amount]) => escapeForPlotly(write(amount))),
        textposition: "outside",
        cliponaxis: false,
        hoverinfo: "skip",
        marker: { color: colours },
      },
    ],
    layout: {
      height: 16 + 36 * amounts.length,
      bargap: 0.4,
      margin: { l: 8, r: 72, t: 8, b: 8 },
      xaxis: axis("", { visible: false, range: [0, longest] }),
      yaxis: axis("", { autorange: "reversed", type: "category", showgrid: false }),
    },
  });
  return card(title, note(words), picture);
}
