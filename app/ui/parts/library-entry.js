// A job or data set in the library, with the forms that name and delete it.

import { refresh } from "../core/address.js";
import { remove } from "../core/api.js";
import { button, h, setChildren } from "../core/dom.js";
import { countOf, dateAndTime, dayAndMonth } from "../core/formatting.js";
import { listAll } from "../core/jobs.js";
import { assignNames, removeNames, toName } from "../core/names.js";
import { field, form, textInput } from "./forms.js";
import { joinWithDots } from "./job-entry.js";

/**
 * @param {Resource} resource
 * @param {string} href
 * @param {string} title
 * @param {Child[]} facts
 * @param {Job[]} jobs The jobs on it, if it is a data set.
 */
export function libraryEntry(resource, href, title, facts, jobs) {
  const { id, names, status, created_at, expires_at } = resource;
  const editor = h("div", { class: "editor" });

  /**
   * @param {string} text
   * @param {(opener: HTMLElement) => HTMLFormElement} buildForm
   */
  function opener(text, buildForm) {
    const element = button(text, open, { class: "link", "data-key": `${text} ${id}` });
    const cancel = button("Cancel", () => {
      setChildren(editor);
      element.focus();
    });
    function open() {
      const openedForm = buildForm(element);
      openedForm.lastElementChild?.append(cancel);
      setChildren(editor, openedForm);
      (openedForm.querySelector("input") ?? cancel).focus();
    }
    return element;
  }
  const canBeNamed = ["ready", "succeeded"].includes(status);
  const expiry = names.length ? "kept" : `expires ${dayAndMonth(expires_at)}`;
  const tags = names.map((name) => [" ", h("span", { class: "chip then" }, name)]);
  return h(
    "div",
    { class: "library-entry" },
    h(
      "a",
      { class: "entry", href },
      h("strong", {}, title, tags),
      h("small", {}, joinWithDots(...facts, dateAndTime(created_at), expiry)),
    ),
    h(
      "div",
      { class: "row" },
      canBeNamed && opener("Name", (element) => nameForm(resource, element)),
      opener("Delete", () => deleteForm(resource, title, jobs)),
    ),
    editor,
  );
}

/**
 * Asks before moving a name that is in use: the API moves it silently, and scripts may rely on it.
 * @param {string} name
 * @param {string} id
 */
async function assignName(name, id) {
  const isTaken = (await listAll("/v1/names", {})).some((each) => each.name === name);
  if (isTaken && !confirm(`${name} is in use. Move the name here?`)) {
    throw new DOMException("The name stays where it is", "AbortError");
  }
  await assignNames({ id }, [name]);
}

/**
 * @param {Resource} resource
 * @param {HTMLElement} opener
 */
function nameForm(resource, opener) {
  const { id, names } = resource;
  const [old] = names;
  /** @param {Fields} values */
  async function save(values) {
    const name = toName(String(values.name ?? "").trim());
    if (name && name !== old) await assignName(name, id);
    if (old && old !== name) await removeNames([old]);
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
function deleteForm(resource, title, jobs) {
  const unnamed = jobs.filter((job) => !job.names.length);
  async function destroy() {
    await removeNames(resource.names);
    for (const { links } of [...unnamed, resource]) await remove(links.self);
    document.querySelector("input")?.focus({ preventScroll: true });
    refresh();
  }
  const words = [
    `Delete “${title}” for good${unnamed.length ? `, with ${countOf(unnamed.length, "job")}` : ""}?`,
    unnamed.length < jobs.length && " Its named jobs keep their rules, but lose their receipts.",
    resource.names.length > 0 && " Scripts that use its name will fail.",
  ];
  const element = form("Delete it", destroy, h("p", {}, words));
  element.querySelector("button")?.classList.add("danger");
  return element;
}
