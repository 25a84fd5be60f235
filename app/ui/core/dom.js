// All elements are built here. A string becomes a text node, so no name can become markup.

/** @typedef {Record<string, Scalar | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * An element. A function among the attributes is a listener, as in `{ click() {} }`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return setChildren(withAttributes(document.createElement(tag), attributes), children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return setChildren(withAttributes(element, attributes), children);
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
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/**
 * Replaces an element's children. The focus stays on the control of the same `data-key`.
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function setChildren(element, ...children) {
  const focused = document.activeElement;
  const key = element.contains(focused) && focused?.getAttribute("data-key");
  element.replaceChildren(...flatten(children));
  const replacement = key && element.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (replacement instanceof HTMLElement) replacement.focus({ preventScroll: true });
  return element;
}

let lastId = 0;
export const newId = () => `id-${++lastId}`;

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
export const collapsible = (summary, ...children) =>
  h("details", {}, h("summary", {}, summary), h("div", { class: "stack" }, children));

/**
 * A list of names and values. Pairs without a value are left out.
 * @param {[string, Child][]} pairs
 * @param {"facts" | "figures"} className
 */
export const definitionList = (pairs, className = "facts") =>
  h(
    "dl",
    { class: className },
    pairs.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/**
 * A decorative bar, to show beside the number that it stands for.
 * @param {number} share
 */
export function bar(share, className = "") {
  const filled = h("span");
  filled.style.width = `${100 * share}%`;
  return h("span", { class: `bar ${className}`, "aria-hidden": "true" }, filled);
}
