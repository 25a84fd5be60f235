// Further keys for the same data, each with a role.

import { get, hasCode, remove, send } from "../core/api.js";
import { button, card, h, newId, note, setChildren } from "../core/dom.js";
import { dateAndTime } from "../core/formatting.js";
import { listAll } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { toName } from "../core/names.js";
import {
  alternatives,
  field,
  fieldGrid,
  form,
  repeatableField,
  textInput,
} from "../parts/forms.js";
import { joinWithDots } from "../parts/job-entry.js";
import { errorBox, notice } from "../parts/messages.js";
import { copyableLine } from "../parts/scripts.js";

/** @type {Record<string, { title: string, help: string }>} */
const ROLES = {
  read: { title: "Read", help: "Sees all data and results, and changes nothing." },
  recommend: {
    title: "Recommend",
    help: "For a shop front: only suggestions, from the jobs that you list.",
  },
  metrics: { title: "Metrics", help: "For monitoring: only the service’s metrics." },
  full: { title: "Full", help: "Does all that your key does, except for making keys." },
};

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function keysView({ signal }) {
  const heading = h(
    "header",
    {},
    h("h1", {}, "Keys"),
    note("Give each person or program a key that can do only what it needs."),
  );
  const list = h("div");
  async function showKeys() {
    /** @type {Page<ApiKey>} */
    const { results } = await get("/v1/keys", {}, signal);
    const entries = results.map((key) => keyEntry(key, showKeys));
    setChildren(list, entries.length ? entries : note("You have made none yet."));
  }
  try {
    await showKeys();
  } catch (error) {
    if (!hasCode(error, "forbidden")) throw error;
    const words = "Keys are made with a key from this Basketry’s settings. Ask whoever runs it.";
    return { title: "Keys", content: [heading, notice(words)] };
  }
  /** @type {{ name: string, type: string }[]} */
  const names = await listAll("/v1/names", {}, signal);
  const jobNames = names.filter(({ type }) => type === "job").map(({ name }) => name);
  const made = h("div");

  /** @param {Fields} fields */
  async function make(fields) {
    const names = listOf(fields.names).map(toName);
    /** @type {ApiKey} */
    const { key = "" } = await send("POST", "/v1/keys", { ...fields, names });
    const words = h("strong", {}, "Copy the new key now. It is not shown again.");
    setChildren(made, notice(words, copyableLine(key)));
    made.scrollIntoView({ block: "nearest" });
    await showKeys();
  }
  const content = [
    heading,
    card("Make a key", keyForm(jobNames, make), made),
    card("Your keys", list),
  ];
  return { title: "Keys", content };
}

/**
 * @param {string[]} jobNames
 * @param {(fields: Fields) => unknown} onSubmit
 */
function keyForm(jobNames, onSubmit) {
  const suggestions = h(
    "datalist",
    { id: newId() },
    jobNames.map((value) => h("option", { value })),
  );
  /** @type {(name: string, label: string, help: string, attributes: Record<string, string>) => Child} */
  const texts = (name, label, help, attributes) =>
    repeatableField(name, [], (value) => textInput(name, value, attributes), { label, help });
  const recommendFields = fieldGrid(
    texts("names", "Named job", "Name a recommender in the library.", { list: suggestions.id }),
    texts(
      "origins",
      "Web site",
      "Makes the key public, for that site’s pages: they get only items and labels.",
      {
        placeholder: "https://shop.example",
      },
    ),
    texts("columns", "Column to filter by", "What a public key may narrow suggestions by.", {
      placeholder: "None",
    }),
  );
  const roles = Object.entries(ROLES).map(([value, words]) => ({
    ...words,
    controls: [
      h("input", { type: "hidden", name: "role", value }),
      value === "recommend" && recommendFields,
    ],
  }));
  return form(
    "Make the key",
    onSubmit,
    fieldGrid(
      field("label", textInput("label", "", { maxlength: 100 }), { label: "Who it is for" }),
    ),
    alternatives("What it may do", roles),
    suggestions,
  );
}

/**
 * @param {ApiKey} key
 * @param {() => Promise<void>} onEnded
 */
function keyEntry({ label, role, names, origins, columns, created_at, links }, onEnded) {
  const title = label || "No label";
  const status = h("div", { class: "editor" });
  function end() {
    if (!confirm(`End the key “${title}”? Whatever uses it stops working at once.`)) return;
    remove(links.self).then(onEnded, (error) => setChildren(status, errorBox(error)));
  }
  const facts = joinWithDots(
    ROLES[role]?.title,
    names.length > 0 && `serves ${names.join(", ")}`,
    origins.length > 0 && `public on ${origins.join(", ")}`,
    columns.length > 0 && `filters by ${columns.join(", ")}`,
    dateAndTime(created_at),
  );
  return h(
    "div",
    { class: "library-entry" },
    h("div", { class: "entry" }, h("strong", {}, title), h("small", {}, facts)),
    h("div", { class: "row" }, button("End it", end, { class: "link" })),
    status,
  );
}
