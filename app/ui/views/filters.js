// The explorer's filters. They live in the address, under the API's own names.

import { go, here } from "../core/address.js";
import { button, fill, h } from "../core/dom.js";
import { listAll } from "../core/jobs.js";
import { counted, whole } from "../core/numbers.js";
import { SIGNIFICANT } from "../parts/changes.js";
import { fieldGrid, form, numberField, select } from "../parts/forms.js";
import { itemName, itemSearch, itemsField, removable } from "../parts/items.js";
import { MEASURES } from "../parts/measures.js";

/** @type {Record<string, string>} */
const ITEM_FILTERS = {
  contains: "With",
  antecedent_contains: "Before the arrow",
  consequent_contains: "After the arrow",
  excludes: "Without",
};
const CHANGED = "max_adjusted_change_p_value";

/**
 * @param {Place} place
 * @param {string} name
 * @param {string} value
 * @returns {Child}
 */
function filterWords(place, name, value) {
  if (ITEM_FILTERS[name]) return [`${ITEM_FILTERS[name]}: `, itemName(place, { item: value })];
  if (name === CHANGED) return "Changed by more than chance";
  if (name === "segment") return `In ${value}`;
  if (name === "max_per_item") return `At most ${counted(Number(value), "row")} for each item`;
  const [, end, column = ""] = /^(min|max)_(.*)/.exec(name) ?? [];
  const { title, write } = MEASURES[column] ?? {
    title: column === "length" && "Items",
    write: whole,
  };
  if (!title) return `${name}: ${value}`;
  return `${title}: ${end === "min" ? "at least" : "at most"} ${write(Number(value))}`;
}

/**
 * A button, and the panel that it opens.
 * @param {string} text
 * @param {HTMLElement} content
 */
export function menu(text, content) {
  const panel = h("section", { class: "card", hidden: true, "aria-label": text }, content);
  /** @param {boolean} isOpen */
  function set(isOpen) {
    panel.hidden = !isOpen;
    toggle.ariaExpanded = String(isOpen);
  }
  const toggle = button(text, () => set(Boolean(panel.hidden)), { "aria-expanded": "false" });
  toggle.addEventListener("click", () => {
    const others = toggle.parentElement?.querySelectorAll(":scope > [aria-expanded=true]") ?? [];
    for (const other of others) {
      if (!panel.hidden && other !== toggle && other instanceof HTMLElement) other.click();
    }
  });
  return { toggle, panel, set };
}

/**
 * @param {JobPlace} place
 * @param {Row} sample A row, which shows what there is to filter by.
 */
export async function filterBar(place, sample) {
  const tags = h("div", { class: "row tags" });
  const fields = h("div");
  const more = menu("Filters", fields);
  const choices = h("div", { class: "row" });
  const segments = await segmentsOf(place);
  let query = place.query;

  const picked = () => query.getAll("contains");
  const add = (/** @type {Item} */ { item }) => go(here({ contains: [...picked(), item] }));
  const search = itemSearch(place, "Find an item", add, picked);

  /** @param {URLSearchParams} address */
  function update(address) {
    query = address;
    const filters = [...query].filter(([name]) => !["sort", "look", "only"].includes(name));
    fill(
      tags,
      query.has("only") && removable("Shortlist", () => go(here({ only: null }))),
      filters.map(([name, value]) =>
        removable(filterWords(place, name, value), () =>
          go(here({ [name]: query.getAll(name).filter((other) => other !== value) })),
        ),
      ),
    );
    fill(choices, place.job.kind === "comparison" && comparisonChoices(segments, query));
    fill(fields, filterForm(place, sample, query, close));
  }

  function close() {
    more.set(false);
    more.toggle.focus();
  }
  return { controls: [search, choices, more.toggle], panel: more.panel, tags, update };
}

/**
 * @param {JobPlace} place
 * @param {Row} sample
 * @param {URLSearchParams} query
 * @param {() => void} onApplied
 */
function filterForm(place, sample, query, onApplied) {
  const sides = sample.items ? [] : ["antecedent_contains", "consequent_contains"];
  const items = [...sides, "excludes"];
  const bounds = ["count", "confidence", "lift", "value"].filter((name) => name in sample);
  /** @type {[name: string, label: string, help?: string][]} */
  const numbers = [
    ...bounds.map(
      (name) =>
        /** @type {[string, string]} */ ([`min_${name}`, `${MEASURES[name]?.title}, at least`]),
    ),
    ["min_length", "Items, at least"],
    ["max_length", "Items, at most"],
    ["max_per_item", "Rows for each item, at most", "Keeps one family from filling the list."],
  ];
  const cleared = Object.fromEntries([...items, ...numbers.map(([n]) => n)].map((n) => [n, null]));
  return form(
    "Apply",
    (chosen) => {
      onApplied();
      go(here({ ...cleared, ...chosen }));
    },
    fieldGrid(
      items.map((name) =>
        itemsField(place, name, query.getAll(name), { label: ITEM_FILTERS[name] }),
      ),
    ),
    fieldGrid(
      numbers.map(([name, label, help]) => numberField(name, query.get(name), { label, help })),
    ),
  );
}

/**
 * The first rule's rows come first, one for every segment.
 * @param {JobPlace} place
 */
async function segmentsOf({ job, signal }) {
  if (!job.result?.segments) return [];
  // The first rule has a row for each segment.
  /** @type {Row[]} */
  const rows = await listAll(String(job.links.rules), {}, signal, job.result.segments);
  return rows.flatMap(({ segment }) => segment || []);
}

/**
 * @param {string[]} segments
 * @param {URLSearchParams} query
 */
function comparisonChoices(segments, query) {
  /** @type {(name: string, label: string, options: [string, string][]) => Child} */
  const choice = (name, label, options) =>
    select(null, options, query.get(name), {
      "aria-label": label,
      "data-key": name,
      change: (event) => go(here({ [name]: event.target.value })),
    });
  /** @type {[string, string][]} */
  const each = segments.map((segment) => [segment, segment]);
  return [
    each.length > 0 && choice("segment", "Segment", [["", "All segments"], ...each]),
    choice(CHANGED, "Change", [
      ["", "Changed or not"],
      [String(SIGNIFICANT), "Only real changes"],
    ]),
  ];
}
