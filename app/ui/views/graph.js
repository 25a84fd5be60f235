// The first rules as arrows between items. Plotly has no such chart, and here each is a link.

import { itemAddress, ruleAddress } from "../core/address.js";
import { fill, h, newId, note, svg } from "../core/dom.js";
import { counted } from "../core/numbers.js";
import { sidesOf, together } from "../parts/items.js";
import { written } from "../parts/measures.js";
import { arrange } from "../parts/network.js";

const MOST_RULES = 200;
const MOST_ITEMS = 32;
const MOST_ARROWS = 40;
const ARROW_GAP = 4;

/** @typedef {import("../parts/network.js").Box & { link: HTMLElement }} ItemBox */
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
    if (boxes.size >= MOST_ITEMS || arrows.length >= MOST_ARROWS) break;
    const [left, right] = sidesOf(rule);
    for (const from of rule.antecedent?.map((item, at) => boxOf(item, left[at])) ?? []) {
      for (const to of rule.consequent?.map((item, at) => boxOf(item, right[at])) ?? []) {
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
const isJoint = (rule) => Number(rule.antecedent?.length) > 1;

/**
 * @param {Arrow} arrow
 * @param {number} mostBaskets
 * @param {string} head
 */
function arrowLink({ from, to, rule }, mostBaskets, head) {
  const d = `M${edgeOf(from, to)}L${edgeOf(to, from)}`;
  const width = 1 + 3 * (rule.count / mostBaskets);
  const words = `${sidesOf(rule).map(together).join(" → ")}: ${written(rule, "confidence")}`;
  return svg(
    "a",
    { href: ruleAddress(rule) },
    svg("title", {}, words),
    svg("path", { d, class: "reach" }),
    svg("path", {
      d,
      class: isJoint(rule) && "joint",
      "stroke-width": width,
      "marker-end": `url(#${head})`,
    }),
  );
}

/**
 * @param {JobPlace} _place
 * @param {(query: Fields) => Promise<Page<Row>>} fetchPage
 * @param {AbortSignal} signal
 */
export async function graph(_place, fetchPage, signal) {
  const page = await fetchPage({ limit: MOST_RULES });
  const { boxes, arrows, drawn } = networkOf(page.results);
  const mostBaskets = Math.max(1, ...arrows.map(({ rule }) => rule.count));
  const head = newId();
  const size = { markerWidth: 10, markerHeight: 10, refX: 8, refY: 5 };
  const marker = svg(
    "marker",
    { id: head, orient: "auto", markerUnits: "userSpaceOnUse", ...size },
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
    fill(
      lines,
      marker,
      arrows.map((arrow) => arrowLink(arrow, mostBaskets, head)),
    );
  }
  // An observer may not change the size of what it observes until the next frame.
  const observer = new ResizeObserver(() => requestAnimationFrame(draw));
  observer.observe(node);
  signal.addEventListener("abort", () => observer.disconnect());

  const which = drawn < page.total ? `The first ${counted(drawn, "rule")} in this order. ` : "";
  const joint = arrows.some(({ rule }) => isJoint(rule))
    ? "A dashed one holds only with a further item. "
    : "";
  const words = `${which}A thicker arrow has more baskets. ${joint}Open an item or an arrow for more.`;
  return { page, content: [note(words), node] };
}
