// Elements are only ever built here. A string becomes a text node, so no name can become markup.

/** @typedef {Record<string, Scalar | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * An element. A function among the attributes is a listener, as in `{ click() {} }`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(withAttributes(element, attributes), children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
const flat = (child) => (Array.isArray(child) ? child.flatMap(flat) : child ? [child] : []);

/**
 * Replaces an element's children. The focus stays on the control of the same `data-key`.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  const focused = document.activeElement;
  const key = element.contains(focused) && focused?.getAttribute("data-key");
  element.replaceChildren(...flat(children));
  const successor = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
  return element;
}

let ids = 0;
export const newId = () => `id-${++ids}`;

/**
 * @param {string} title
 * @param {...Child} children
 */
export const card = (title, ...children) =>
  h("section", { class: "card" }, h("h2", {}, title), children);

/**
 * @param {string} title
 * @param {...Child} children
 */
export const section = (title, ...children) =>
  h("section", { class: "stack" }, h("h3", {}, title), children);

/** @param {...Child} children */
export const note = (...children) => h("p", { class: "note" }, children);

/**
 * @param {string} text
 * @param {(event: MouseEvent) => unknown} click
 * @param {Attributes} attributes
 */
export const button = (text, click, attributes = {}) =>
  h("button", { type: "button", click, ...attributes }, text);

/**
 * @param {string} summary
 * @param {...Child} children
 */
export const folded = (summary, ...children) =>
  h("details", {}, h("summary", {}, summary), h("div", { class: "stack" }, children));

/**
 * Names, each with its value. Those without one are left out.
 * @param {[string, Child][]} pairs
 * @param {"facts" | "figures"} look
 */
export const facts = (pairs, look = "facts") =>
  h(
    "dl",
    { class: look },
    pairs.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/**
 * A bar beside a number that is written out too.
 * @param {number} share
 */
export function bar(share, look = "") {
  const length = h("span");
  length.style.width = `${100 * share}%`;
  return h("span", { class: `bar ${look}`, "aria-hidden": "true" }, length);
}
