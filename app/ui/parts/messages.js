// Problems and hints as plain messages, and parts of a page that wait for the API.

import { hasCode, Refusal } from "../core/api.js";
import { button, fill, h, note } from "../core/dom.js";
import { problemText } from "../core/hints.js";

/** @param {unknown} error */
export const isAbandoned = (error) => error instanceof DOMException && error.name === "AbortError";

/**
 * @param {Problem} problem
 * @param {...Child} waysOut
 */
export const problemBox = (problem, ...waysOut) =>
  h(
    "div",
    { class: "message problem", role: "alert" },
    h("strong", {}, problem.title),
    h("p", {}, problemText(problem)),
    waysOut.length > 0 && h("div", { class: "row" }, waysOut),
  );

/**
 * @param {unknown} error
 * @param {...Child} waysOut
 */
export function errorBox(error, ...waysOut) {
  if (error instanceof Refusal) return problemBox(error.problem, ...waysOut);
  reportError(error);
  const detail = `${error}. Reload the page to try again.`;
  return problemBox({ code: "page", title: "The page has a fault", detail });
}

/** @param {...Child} children */
export const notice = (...children) => h("div", { class: "message" }, children);

/**
 * A part of a page, and a function that fills it once its content has come. What it showed stays
 * until then, and only the latest content is shown.
 * @param {AbortSignal} signal
 */
export function slot(signal, placeholder = "Loading…") {
  const node = h(
    "div",
    { class: "stack" },
    h("p", { class: "waiting", role: "status" }, placeholder),
  );
  let latest = new AbortController();

  /** @param {(signal: AbortSignal) => Promise<Child>} make */
  async function load(make) {
    latest.abort();
    latest = new AbortController();
    const own = AbortSignal.any([signal, latest.signal]);
    node.ariaBusy = "true";
    const content = await make(own).catch((error) => {
      if (own.aborted) return undefined;
      if (hasCode(error, "not_found")) return note("This needs data that was deleted or expired.");
      return errorBox(
        error,
        button("Try again", () => load(make)),
      );
    });
    if (own.aborted) return;
    node.ariaBusy = null;
    fill(node, content);
  }
  return { node, load };
}

/**
 * A part of a page that fills itself.
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<Child>} make
 * @param {string} [placeholder]
 */
export function later(signal, make, placeholder) {
  const { node, load } = slot(signal, placeholder);
  load(make);
  return node;
}
