// Lines that do from a script what the page has done.

import { hasSession } from "../core/api.js";
import { button, h } from "../core/dom.js";

// An address holds only text, so the filters that are numbers are told by their names.
const NUMERIC_NAME = /^(min_|max_|limit$)/;

/**
 * A line of code, with a button that copies it.
 * @param {string} text
 */
export function copyableLine(text) {
  const line = h("code", {}, text);
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(line);
    // A page that is not served over TLS has no clipboard, but the line is selected.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(text);
    copy.textContent = "Copied";
  });
  return h("div", { class: "command" }, line, copy);
}

/**
 * @param {Scalar | Scalar[]} value
 * @returns {string}
 */
function pythonValue(value) {
  if (Array.isArray(value)) return `[${value.map(pythonValue).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return JSON.stringify(value);
}

/**
 * @param {string} name
 * @param {Scalar | Scalar[]} value
 */
function keywordArgument(name, value) {
  const isNumber = NUMERIC_NAME.test(name) && Number.isFinite(Number(value));
  return `${name}=${pythonValue(isNumber ? Number(value) : value)}`;
}

/** @param {string | Fields} argument One by position, or several by name. */
function pythonArguments(argument) {
  if (typeof argument === "string") return pythonValue(argument);
  // A name from an address could be any text, and would be run as code.
  const named = Object.entries(argument).filter(([name]) => /^[a-z_]+$/.test(name));
  return named
    .flatMap(([name, value]) =>
      value == null || String(value) === "" ? [] : keywordArgument(name, value),
    )
    .join(", ");
}

/**
 * A chain of calls on the Python client, such as `["job", id], ["rules", filters]`.
 * @param {...[method: string, argument: string | Fields]} calls
 */
export function pythonLine(...calls) {
  const url = new URL(".", location.href).href.replace(/\/$/, "");
  const client = `basketry.Client(${pythonValue(url)}${hasSession() ? ", key=KEY" : ""})`;
  const chain = calls.map(([method, argument]) => `.${method}(${pythonArguments(argument)})`);
  return copyableLine(client + chain.join(""));
}
