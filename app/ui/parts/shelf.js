// A job or data set in the library, with the forms that name and delete it.

import { refresh } from "../core/address.js";
import { remove, send } from "../core/api.js";
import { button, fill, h } from "../core/dom.js";
import { listAll } from "../core/jobs.js";
import { counted, day, moment } from "../core/numbers.js";
import { dotted } from "./entries.js";
import { field, form, textInput } from "./forms.js";

/**
 * @param {Resource} resource
 * @param {string} href
 * @param {string} title
 * @param {Child[]} facts
 * @param {Job[]} jobs Those on it.
 */
export function shelf(resource, href, title, facts, jobs) {
  const { id, names, status, created_at, expires_at } = resource;
  const editor = h("div", { class: "editor" });

  /**
   * @param {string} text
   * @param {(opener: HTMLElement) => HTMLFormElement} make
   */
  function opener(text, make) {
    const element = button(text, open, { class: "link", "data-key": `${text} ${id}` });
    const cancel = button("Cancel", () => {
      fill(editor);
      element.focus();
    });
    function open() {
      const asking = make(element);
      asking.lastElementChild?.append(cancel);
      fill(editor, asking);
      (asking.querySelector("input") ?? cancel).focus();
    }
    return element;
  }
  const canBeNamed = ["ready", "succeeded"].includes(status);
  const kept = names.length ? "kept" : `expires ${day(expires_at)}`;
  const tags = names.map((name) => [" ", h("span", { class: "chip then" }, name)]);
  return h(
    "div",
    { class: "shelf" },
    h(
      "a",
      { class: "entry", href },
      h("strong", {}, title, tags),
      h("small", {}, dotted(...facts, moment(created_at), kept)),
    ),
    h(
      "div",
      { class: "row" },
      canBeNamed && opener("Name", (element) => naming(resource, element)),
      opener("Delete", () => deleting(resource, title, jobs)),
    ),
    editor,
  );
}

/** @param {string} name */
const namePath = (name) => `/v1/names/${encodeURIComponent(name)}`;

/**
 * A name stands in addresses, so what cannot becomes dashes.
 * @param {string} typed
 */
const asName = (typed) =>
  typed
    .normalize("NFD")
    .replace(/\p{Mark}/gu, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^-+|-+$/g, "") || typed;

/**
 * The API moves a name without a word, and scripts may depend on it, so the user is asked first.
 * @param {string} name
 * @param {string} id
 */
async function give(name, id) {
  const isTaken = (await listAll("/v1/names", {})).some((each) => each.name === name);
  if (isTaken && !confirm(`${name} is in use. Move the name here?`)) {
    throw new DOMException("The name stays where it is", "AbortError");
  }
  await send("PUT", namePath(name), { id });
}

/**
 * @param {Resource} resource
 * @param {HTMLElement} opener
 */
function naming(resource, opener) {
  const { id, names } = resource;
  const [old] = names;
  /** @param {Fields} values */
  async function save(values) {
    const name = asName(String(values.name ?? "").trim());
    if (name && name !== old) await give(name, id);
    if (old && old !== name) await remove(namePath(old));
    opener.focus();
    refresh();
  }
  const help = `Spaces become dashes, so that scripts can use the name as its id.${
    "kind" in resource ? " To keep its receipts, name its data set too." : ""
  }`;
  return form("Save", save, field("name", textInput("name", old), { label: "Name", help }));
}

/**
 * @param {Resource} resource
 * @param {string} title
 * @param {Job[]} jobs
 */
function deleting(resource, title, jobs) {
  const unnamed = jobs.filter((job) => !job.names.length);
  async function destroy() {
    for (const name of resource.names) await remove(namePath(name));
    for (const { links } of [...unnamed, resource]) await remove(links.self);
    document.querySelector("input")?.focus({ preventScroll: true });
    refresh();
  }
  const words = [
    `Delete “${title}” for good${unnamed.length ? `, with ${counted(unnamed.length, "job")}` : ""}?`,
    unnamed.length < jobs.length && " Its named jobs keep their rules, but lose their receipts.",
    resource.names.length > 0 && " Scripts that use its name will fail.",
  ];
  const element = form("Delete it", destroy, h("p", {}, words));
  element.querySelector("button")?.classList.add("danger");
  return element;
}
