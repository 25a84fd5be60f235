// The first rules as arrows between items, each a link. Plotly has no such chart.

import { itemAddress, ruleAddress } from "../core/address.js";
import { h, newId, note, setChildren, svg } from "../core/dom.js";
import { countOf } from "../core/formatting.js";
import { arrange } from "../parts/graph-layout.js";
import { joinWithAnd, sideNames } from "../parts/items.js";
import { formatMeasure } from "../parts/measures.js";

const MAX_RULES = 200;
const MAX_ITEMS = 32;
const MAX_ARROWS = 40;
const ARROW_GAP = 4;

/** @typedef {import("../parts/graph-layout.js").Box & { link: HTMLElement }} ItemBox */
/** @typedef {{ from: ItemBox, to: ItemBox, rule: Row }} Arrow */

/**
 * The items and arrows of as many rules as can be read. Two items are joined by their first rule.
 * @param {Row[]} rules
 */
function networkOf(rules) {
  /** @type {Map<string, ItemBox>} */
  const boxes = new Map();
  /** @type {Arrow[]} */
  const arrows = [];
  /** @type {(item: string, name?: string) => ItemBox} */
  const boxOf = (item, name) => {
    const link = h(
      "a",
      { class: "node", href: itemAddress(item), title: name },
      h("bdi", {}, name),
    );
    const box = boxes.get(item) ?? { link, x: 0, y: 0, width: 0, height: 0 };
    boxes.set(item, box);
    return box;
  };
  let drawn = 0;
  for (const rule of rules) {
    if (boxes.size >= MAX_ITEMS || arrows.length >= MAX_ARROWS) break;
    const [left, right] = sideNames(rule);
    for (const from of rule.antecedent?.map((item, index) => boxOf(item, left[index])) ?? []) {
      for (const to of rule.consequent?.map((item, index) => boxOf(item, right[index])) ?? []) {
        const isJoined = arrows.some((a) => [a.from, a.to].every((b) => b === from || b === to));
        if (!isJoined) arrows.push({ from, to, rule });
      }
    }
    drawn += 1;
  }
  return { boxes: [...boxes.values()], arrows, drawn };
}

/**
 * Where the line from a box's middle towards another box leaves it.
 * @param {ItemBox} box
 * @param {ItemBox} other
 */
function edgeOf(box, other) {
  const [dx, dy] = [other.x - box.x, other.y - box.y];
  const share = Math.min(
    (box.width / 2 + ARROW_GAP) / Math.abs(dx),
    (box.height / 2 + ARROW_GAP) / Math.abs(dy),
  );
  return `${box.x + share * dx} ${box.y + share * dy}`;
}

/** @param {Row} rule */
const hasSeveralAntecedents = (rule) => Number(rule.antecedent?.length) > 1;

/**
 * @param {Arrow} arrow
 * @param {number} maxCount
 * @param {string} arrowheadId
 */
function arrowLink({ from, to, rule }, maxCount, arrowheadId) {
  const d = `M${edgeOf(from, to)}L${edgeOf(to, from)}`;
  const width = 1 + 3 * (rule.count / maxCount);
  const words = `${sideNames(rule).map(joinWithAnd).join(" → ")}: ${formatMeasure(rule, "confidence")}`;
  return svg(
    "a",
    { href: ruleAddress(rule) },
    svg("title", {}, words),
    svg("path", { d, class: "reach" }),
    svg("path", {
      d,
      class: hasSeveralAntecedents(rule) && "joint",
      "stroke-width": width,
      "marker-end": `url(#${arrowheadId})`,
    }),
  );
}

/**
 * @param {JobContext} _context
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 * @param {AbortSignal} signal
 */
export async function graph(_context, fetchPage, signal) {
  const page = await fetchPage({ limit: MAX_RULES });
  const { boxes, arrows, drawn } = networkOf(page.results);
  const maxCount = Math.max(1, ...arrows.map(({ rule }) => rule.count));
  const arrowheadId = newId();
  const size = { markerWidth: 10, markerHeight: 10, refX: 8, refY: 5 };
  const marker = svg(
    "marker",
    { id: arrowheadId, orient: "auto", markerUnits: "userSpaceOnUse", ...size },
    svg("path", { d: "M0 0L10 5L0 10z" }),
  );
  const lines = svg("svg", {});
  const node = h(
    "div",
    { class: "graph" },
    boxes.map(({ link }) => link),
    lines,
  );

  let width = 0;
  function draw() {
    if (!node.clientWidth || node.clientWidth === width) return;
    width = node.clientWidth;
    for (const box of boxes)
      [box.width, box.height] = [box.link.offsetWidth, box.link.offsetHeight];
    node.style.height = `${arrange(boxes, arrows, width)}px`;
    for (const { link, x, y } of boxes)
      link.style.translate = `calc(${x}px - 50%) calc(${y}px - 50%)`;
    setChildren(
      lines,
      marker,
      arrows.map((arrow) => arrowLink(arrow, maxCount, arrowheadId)),
    );
  }
  // An observer may not change the size of what it observes until the next frame.
  const observer = new ResizeObserver(() => requestAnimationFrame(draw));
  observer.observe(node);
  signal.addEventListener("abort", () => observer.disconnect());

  const rangeText = drawn < page.total ? `The first ${countOf(drawn, "rule")} in this order. ` : "";
  const dashedText = arrows.some(({ rule }) => hasSeveralAntecedents(rule))
    ? "A dashed one holds only with a further item. "
    : "";
  const words = `${rangeText}A thicker arrow has more baskets. ${dashedText}Open an item or an arrow for more.`;
  return { page, content: [note(words), node] };
}
