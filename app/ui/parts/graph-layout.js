// Lays out a graph's boxes: each connected component by itself, then the components in rows.

/** @typedef {{ x: number, y: number, width: number, height: number }} Box x and y are its middle. */
/** @typedef {{ from: Box, to: Box }} Link */

const LINK_LENGTH = 84;
const GAP = 26;
const ROUNDS = 150;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/**
 * Moves the boxes into a strip of this width, and gives its height.
 * @param {Box[]} boxes
 * @param {Link[]} links
 * @param {number} width
 */
export function arrange(boxes, links, width) {
  const hops = new Map(boxes.map((box) => [box, hopsFrom(box, links)]));
  const components = boxes
    .map((box) => boxes.filter((other) => hops.get(box)?.has(other)))
    .filter((component, index) => component[0] === boxes[index])
    .sort((a, b) => b.length - a.length);

  /** @type {{ width: number, height: number, placed: Extent[] }[]} */
  const rows = [];
  for (const component of components) {
    layOutComponent(component, links, hops, width);
    const extent = extentOf(component);
    const rowWithRoom = rows.find(
      (row) => row.width + extent.width + GAP * row.placed.length <= width,
    );
    const row = rowWithRoom ?? { width: 0, height: 0, placed: [] };
    if (!rowWithRoom) rows.push(row);
    row.width += extent.width;
    row.height = Math.max(row.height, extent.height);
    row.placed.push(extent);
  }

  let top = GAP / 2;
  for (const row of rows) {
    const space = (width - row.width) / row.placed.length;
    let left = space / 2;
    for (const extent of row.placed) {
      for (const box of extent.component) {
        box.x += left - extent.left;
        box.y += top + (row.height - extent.height) / 2 - extent.top;
      }
      left += extent.width + space;
    }
    top += row.height + 1.5 * GAP;
  }
  return top - GAP;
}

/**
 * The length of the shortest path from a box to each box that it can reach.
 * @param {Box} start
 * @param {Link[]} links
 */
function hopsFrom(start, links) {
  const hops = new Map([[start, 0]]);
  // A Map's loop also visits what is added on the way, which makes this a breadth-first search.
  for (const [box, count] of hops) {
    for (const { from, to } of links) {
      if (from !== box && to !== box) continue;
      const next = from === box ? to : from;
      if (!hops.has(next)) hops.set(next, count + 1);
    }
  }
  return hops;
}

/**
 * Moves each pair of boxes towards a distance in proportion to their shortest path, in shrinking
 * steps, and keeps them from overlapping. Distances are stretched sideways, since boxes are wide.
 * @param {Box[]} component
 * @param {Link[]} allLinks
 * @param {Map<Box, Map<Box, number>>} hops
 * @param {number} width
 */
function layOutComponent(component, allLinks, hops, width) {
  const widest = Math.max(...component.map((box) => box.width));
  const pairs = component.flatMap((a, index) => component.slice(index + 1).map((b) => ({ a, b })));
  // The more links a box has, the more room they need.
  const links = allLinks.filter(({ from }) => component.includes(from));
  const step = LINK_LENGTH * Math.max(1, links.length / component.length);
  const stretch = Math.max(1.2, (widest + 2 * GAP) / step);
  for (const [index, box] of component.entries()) {
    box.x = LINK_LENGTH * Math.sqrt(index) * Math.sin(index * GOLDEN_ANGLE + 3.9);
    box.y = LINK_LENGTH * Math.sqrt(index) * Math.cos(index * GOLDEN_ANGLE + 3.9);
  }
  for (let round = 0; round < 2 * ROUNDS; round++) {
    const pull = round < ROUNDS ? 8 * 0.96 ** round : 0;
    for (const { a, b } of pairs) {
      const count = hops.get(a)?.get(b) ?? 1;
      const [dx, dy] = [b.x - a.x, b.y - a.y];
      const distance = Math.hypot(dx / stretch, dy) || 1;
      const share = (Math.min(1, pull / count ** 2) * (count * step - distance)) / distance;
      pushApart(a, b, share * dx, share * dy);
      if (round > ROUNDS / 2) separate(a, b, width);
    }
    for (const box of component) {
      if (round > ROUNDS / 2 && round < 1.8 * ROUNDS)
        for (const link of links) moveOffLink(box, link);
      const maxX = (width - box.width) / 2;
      box.x = Math.max(-maxX, Math.min(maxX, box.x));
    }
  }
}

/**
 * @param {Box} a
 * @param {Box} b
 * @param {number} width
 */
function separate(a, b, width) {
  const [dx, dy] = [b.x - a.x, b.y - a.y];
  const overlapX = (a.width + b.width) / 2 + GAP - Math.abs(dx);
  const overlapY = (a.height + b.height) / 2 + GAP - Math.abs(dy);
  if (overlapX <= 0 || overlapY <= 0) return;
  const hasRoom = [a, b].every((box) => 2 * Math.abs(box.x) + box.width + overlapX < width);
  if (overlapX < overlapY && hasRoom) pushApart(a, b, (Math.sign(dx) || 1) * overlapX, 0);
  else pushApart(a, b, 0, (Math.sign(dy) || 1) * overlapY);
}

/**
 * Moves a box off a link between two other boxes, so that the link does not seem to end at it.
 * @param {Box} box
 * @param {Link} link
 */
function moveOffLink(box, { from, to }) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const [ux, uy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const [dx, dy] = [box.x - from.x, box.y - from.y];
  const [along, sideways] = [dx * ux + dy * uy, dy * ux - dx * uy];
  const overlap =
    (Math.abs(uy) * box.width + Math.abs(ux) * box.height + GAP) / 2 - Math.abs(sideways);
  if (box === from || box === to || along <= 0 || along >= length || overlap <= 0) return;
  const step = ((Math.sign(sideways) || 1) * overlap) / 2;
  box.x -= step * uy;
  box.y += step * ux;
}

/** @type {(a: Box, b: Box, dx: number, dy: number) => void} */
function pushApart(a, b, dx, dy) {
  a.x -= dx / 2;
  a.y -= dy / 2;
  b.x += dx / 2;
  b.y += dy / 2;
}

/** @typedef {ReturnType<typeof extentOf>} Extent */

/** @param {Box[]} component */
function extentOf(component) {
  const left = Math.min(...component.map((box) => box.x - box.width / 2));
  const top = Math.min(...component.map((box) => box.y - box.height / 2));
  const width = Math.max(...component.map((box) => box.x + box.width / 2)) - left;
  const height = Math.max(...component.map((box) => box.y + box.height / 2)) - top;
  return { component, left, top, width, height };
}
