// Error boxes, notices, and containers whose content loads asynchronously.

import { currentAddress } from "../core/address.js";
import { hasCode, ProblemError } from "../core/api.js";
import { button, h, note, setChildren } from "../core/dom.js";
import { problemText } from "../core/hints.js";

/** @param {unknown} error */
export const isAbortError = (error) => error instanceof DOMException && error.name === "AbortError";

/**
 * @param {Problem} problem
 * @param {...Child} actions
 */
export const problemBox = (problem, ...actions) =>
  h(
    "div",
    { class: "message problem", role: "alert" },
    h("strong", {}, problem.title),
    h("p", {}, problemText(problem)),
    h("div", { class: "row" }, actions),
  );

/** An error that brings its own box, with the buttons that get past it. */
export class ErrorWithWaysOut extends Error {
  /** @param {HTMLElement} box */
  constructor(box) {
    super(box.textContent);
    this.box = box;
  }
}

/**
 * @param {unknown} error
 * @param {...Child} actions
 */
export function errorBox(error, ...actions) {
  if (error instanceof ErrorWithWaysOut) return error.box;
  if (hasCode(error, "not_found") && !actions.length) {
    actions.push(h("a", { class: "button", href: "#/" }, "Send the file again"));
  }
  if (error instanceof ProblemError) return problemBox(error.problem, ...actions);
  reportError(error);
  const detail = `${error}. Reload the page to try again.`;
  return problemBox({ code: "page", title: "The page has a fault", detail });
}

/**
 * Runs an element's action, unless one is running. If it leads to another view, the element stays
 * busy until that replaces it, so that a double click cannot start the same job twice.
 * @param {HTMLElement} element
 * @param {() => Promise<void>} action
 */
export async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  const { path } = currentAddress();
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    if (currentAddress().path === path) element.ariaBusy = null;
  }
}

/** @param {...Child} children */
export const notice = (...children) => h("div", { class: "message" }, children);

/**
 * A container, and a function that loads content into it. The old content stays meanwhile,
 * and a new load aborts the one before.
 * @param {AbortSignal} signal
 */
export function asyncSlot(signal, placeholder = "Loading…") {
  const node = h(
    "div",
    { class: "stack" },
    h("p", { class: "waiting", role: "status" }, placeholder),
  );
  let latest = new AbortController();

  /** @param {(signal: AbortSignal) => Promise<Child>} loadContent */
  async function load(loadContent) {
    latest.abort();
    latest = new AbortController();
    const loadSignal = AbortSignal.any([signal, latest.signal]);
    node.ariaBusy = "true";
    const content = await loadContent(loadSignal).catch((error) => {
      if (loadSignal.aborted) return undefined;
      if (hasCode(error, "not_found")) return note("This needs data that was deleted or expired.");
      return errorBox(
        error,
        button("Try again", () => load(loadContent)),
      );
    });
    if (loadSignal.aborted) return;
    node.ariaBusy = null;
    setChildren(node, content);
  }
  return { node, load };
}

/**
 * A container that loads its content once.
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<Child>} loadContent
 * @param {string} [placeholder]
 */
export function asyncContent(signal, loadContent, placeholder) {
  const { node, load } = asyncSlot(signal, placeholder);
  load(loadContent);
  return node;
}
