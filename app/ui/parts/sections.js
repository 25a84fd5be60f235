// A panel's sections as tabs, so that none needs scrolling to, or is counted before it is wanted.

import { button, h, setChildren } from "../core/dom.js";

/**
 * The chosen tab is remembered across reloads and panels.
 * @param {([title: string, make: () => Child] | false | undefined)[]} offered
 */
export function tabbedSections(offered) {
  const parts = new Map(offered.filter((part) => Array.isArray(part)));
  const [first = ""] = parts.keys();
  const content = h("div", { class: "stack" });
  const buttons = [...parts.keys()].map((title) => button(title, () => show(title)));
  const key = `basketry-part-after-${first}`;
  /** @param {string} title */
  function show(title) {
    sessionStorage.setItem(key, title);
    for (const each of buttons) each.ariaCurrent = each.textContent === title ? "true" : null;
    setChildren(content, parts.get(title)?.());
  }
  const last = sessionStorage.getItem(key) ?? first;
  show(parts.has(last) ? last : first);
  return h("section", { class: "stack" }, h("div", { class: "switch" }, buttons), content);
}
