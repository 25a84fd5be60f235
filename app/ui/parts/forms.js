// Forms whose controls are named after the API's fields, so that errors can show beside them.

import { addressWith, toFields } from "../core/address.js";
import { ProblemError } from "../core/api.js";
import { button, h, newId } from "../core/dom.js";
import { scale } from "../core/formatting.js";
import {
  FIELD_LABELS,
  fieldLabel,
  isShare,
  listOf,
  OPTION_LABELS,
  optionText,
  withoutQuotations,
} from "../core/labels.js";
import { errorBox, isAbortError, whileBusy } from "./messages.js";

/**
 * A control under its label.
 * @param {string} name
 * @param {HTMLElement} control Or an element whose first input is the control.
 * @param {{ label?: string, help?: string }} words
 */
export function field(name, control, { label = FIELD_LABELS[name], help } = {}) {
  const input = control.querySelector("input:not([type=hidden]), select") ?? control;
  input.id = newId();
  if (help) input.setAttribute("aria-describedby", `${input.id}-help`);
  return h(
    "div",
    { class: "field", "data-field": name },
    h("label", { for: input.id }, label),
    control,
    help && h("small", { id: `${input.id}-help` }, help),
  );
}

/**
 * @param {string} name
 * @param {Fields[string]} value
 * @param {Parameters<typeof h>[1]} attributes
 */
export const textInput = (name, value, attributes = {}) =>
  h("input", { name, value: String(value ?? ""), autocomplete: "off", ...attributes });

/**
 * A number. A share is typed as a percentage.
 * @param {string} name
 * @param {Fields[string]} value
 * @param {{ label?: string, help?: string, placeholder?: string }} words
 */
export function numberField(name, value, { placeholder, ...words } = {}) {
  const share = isShare(name);
  const shown = share && value != null ? scale(String(value), 100) : value;
  const limits = { min: 0, max: share && 100, step: "any" };
  const input = textInput(name, shown, { type: "number", placeholder, ...limits });
  return field(name, share ? h("span", { class: "unit" }, input, "%") : input, words);
}

/**
 * @param {string | null} name
 * @param {[value: string, text: string][]} options
 * @param {Fields[string]} chosen
 * @param {Parameters<typeof h>[1]} attributes
 */
export const select = (name, options, chosen, attributes = {}) =>
  h(
    "select",
    { name, ...attributes },
    options.map(([value, text]) =>
      h("option", { value, selected: value === String(chosen ?? "") }, text),
    ),
  );

/**
 * @param {string} name
 * @param {[value: string, text: string][]} options
 * @param {Fields[string]} chosen
 * @param {{ label?: string, help?: string }} [words]
 */
export const selectField = (name, options, chosen, words) =>
  field(name, select(name, options, chosen), words);

/**
 * A choice among the values that a field has labels for.
 * @param {string} name
 * @param {Fields[string]} chosen
 * @param {{ none?: string, help?: string }} [words]
 */
export function optionsField(name, chosen, { none, help } = {}) {
  const options = Object.entries(OPTION_LABELS[name] ?? {});
  return selectField(name, none ? [["", none], ...options] : options, chosen, { help });
}

/**
 * The options, and the chosen value if they lack it: a script can choose what the page does not offer.
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @returns {[value: string, text: string][]}
 */
export const including = (options, chosen) =>
  !chosen || options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];

/**
 * A field that can be repeated: a control for each value, and a button that adds one more.
 * @param {string} name
 * @param {Fields[string]} values
 * @param {(value: string) => HTMLInputElement | HTMLSelectElement} makeControl
 * @param {{ label?: string, help?: string }} [words]
 */
export function repeatableField(name, values, makeControl, words) {
  const label = words?.label ?? fieldLabel(name);
  /** @type {ReturnType<typeof makeControl>[]} */
  const controls = [];
  const more = button("And another", () => add("").focus(), { class: "link" });
  const list = h("div", { class: "stack tight repeated", input: offerMore }, more);

  function offerMore() {
    more.hidden = controls.some(({ value }) => !value);
  }

  /** @param {string} value */
  function add(value) {
    const control = makeControl(value);
    if (controls.push(control) > 1) control.ariaLabel = `${label}, ${controls.length}`;
    more.before(control);
    offerMore();
    return control;
  }
  const [first = "", ...others] = listOf(values);
  for (const value of [first, ...others]) add(value);
  return field(name, list, words);
}

/**
 * A repeatable choice of columns, if there is any to choose.
 * @param {string} name
 * @param {[value: string, text: string][]} options
 * @param {Fields[string]} chosen
 * @param {{ none: string, help?: string }} words
 */
export function columnsField(name, options, chosen, { none, help }) {
  const choice = (/** @type {string} */ value) =>
    select(name, including([["", none], ...options], value), value);
  const hasAny = options.length > 0 || listOf(chosen).length > 0;
  return hasAny && repeatableField(name, chosen, choice, { help });
}

/**
 * Values that a form has no control for. Each is sent again unless it is unticked.
 * @param {Fields} values
 */
export const keptValues = (values) =>
  Object.entries(values).flatMap(([name, each]) =>
    listOf(each).map((value) =>
      h(
        "label",
        { class: "check", "data-field": name },
        h("input", { type: "checkbox", name, value, checked: true }),
        `${fieldLabel(name)}: ${optionText(name, value)}`,
      ),
    ),
  );

/**
 * @param {Pick<Column, "name">[]} columns
 * @param {string} [none] The text of an option for no column.
 * @returns {[string, string][]}
 */
export const columnOptions = (columns, none) => [
  ...(none ? [/** @type {[string, string]} */ (["", none])] : []),
  ...columns.map(({ name }) => /** @type {[string, string]} */ ([name, name])),
];

/**
 * @param {string} name
 * @param {Fields[string]} checked
 */
export const checkbox = (name, checked) =>
  h(
    "label",
    { class: "check", "data-field": name },
    h("input", { type: "checkbox", name, value: "true", checked: String(checked) === "true" }),
    FIELD_LABELS[name],
  );

/**
 * A search box whose text the address holds, as `search`.
 * @param {string} words
 */
export function searchBar(words) {
  const input = h("input", {
    type: "search",
    placeholder: words,
    "aria-label": words,
    "data-key": "search",
    // Back should not step through every letter.
    input: ({ target }) => location.replace(addressWith({ search: target.value })),
  });
  /** @param {URLSearchParams} query */
  function read(query) {
    const search = query.get("search") ?? "";
    if (document.activeElement !== input) input.value = search;
    return search;
  }
  return { node: h("div", { class: "toolbar" }, h("div", { class: "search" }, input)), read };
}

/** @param {...Child} fields */
export const fieldGrid = (...fields) => h("div", { class: "fields" }, fields);

/**
 * Alternatives, each with controls that show and count only while it is chosen.
 * @param {string} legend
 * @param {({ title: string, help: string, controls: Child, chosen?: boolean } | false)[]} candidates
 */
export function alternatives(legend, candidates) {
  const options = candidates.filter((option) => option !== false);
  const name = `_${newId()}`;
  const parts = options.map(({ controls }) => h("fieldset", { class: "stack" }, controls));
  const choose = (/** @type {number} */ chosen) => {
    for (const [index, part] of parts.entries()) part.hidden = part.disabled = index !== chosen;
  };
  const first = Math.max(
    options.findIndex(({ chosen }) => chosen),
    0,
  );
  choose(first);
  const radios = options.map(({ title, help }, index) =>
    h(
      "label",
      {},
      h("input", { type: "radio", name, checked: index === first, change: () => choose(index) }),
      h("span", {}, h("strong", {}, title), h("small", {}, help)),
    ),
  );
  return [h("div", { class: "choices", role: "radiogroup", "aria-label": legend }, radios), parts];
}

/**
 * The text that a form holds, as the API takes it. A name that starts with _ is the page's own.
 * @param {HTMLFormElement} element
 * @returns {Fields}
 */
export function valuesOf(element) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(element)) {
    if (typeof value !== "string" || value === "" || name.startsWith("_")) continue;
    query.append(name, isShare(name) ? String(scale(value, 0.01)) : value);
  }
  return toFields(query);
}

/** @type {WeakMap<Element, () => Promise<unknown>>} */
const completions = new WeakMap();

/**
 * Makes a form wait for a control whose value is not ready, and stop if `complete` throws. A
 * control outside any form holds up every form on the page.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {() => Promise<unknown>} complete
 */
export const beforeSubmit = (control, complete) => completions.set(control, complete);

/**
 * Completes the controls under an element, such as an item box with text that was not picked.
 * @param {Element} root
 */
export async function completeControls(root) {
  const controls = root.querySelectorAll(":is(input, select):enabled");
  for (const control of [...controls, ...document.querySelectorAll("main input:not(form *)")]) {
    await completions.get(control)?.();
  }
}

/**
 * @param {string} action The text of its button.
 * @param {(values: Fields, element: HTMLFormElement) => unknown} onSubmit
 * @param {...Child} children
 */
export function form(action, onSubmit, ...children) {
  const actions = h(
    "div",
    { class: "row" },
    h("button", { class: "primary", type: "submit" }, action),
  );
  const element = h("form", { class: "stack", submit }, children, actions);
  /** @type {Element | undefined} */
  let shown;

  /** @param {SubmitEvent} event */
  function submit(event) {
    event.preventDefault();
    whileBusy(element, send);
  }

  async function send() {
    shown?.remove();
    try {
      await completeControls(element);
      await onSubmit(valuesOf(element), element);
    } catch (error) {
      if (isAbortError(error)) return;
      shown = errorBox(error);
      const culprit = error instanceof ProblemError && mentionedField(error.problem, element);
      if (culprit) culprit.after(shown);
      else actions.before(shown);
      shown.closest("details")?.setAttribute("open", "");
      shown.scrollIntoView({ block: "nearest" });
    }
  }
  return element;
}

/**
 * The field of the first parameter name in a problem's detail. The page's own problems move the
 * focus to their field.
 * @param {Problem} problem
 * @param {HTMLFormElement} element
 */
function mentionedField(problem, element) {
  if (problem.code === "page") return element.querySelector("[data-field]:focus-within");
  const words = withoutQuotations(problem.detail).match(/[a-z_]+/g) ?? [];
  const fields = words.map((word) => element.querySelector(`[data-field=${word}]:not([hidden] *)`));
  return fields.find(Boolean);
}
