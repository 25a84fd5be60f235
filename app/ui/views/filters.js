// The explorer's filters. They live in the address, under the API's own names.

import { addressWith, navigate } from "../core/address.js";
import { button, h, setChildren } from "../core/dom.js";
import { countOf, integer } from "../core/formatting.js";
import { listAll } from "../core/jobs.js";
import { SIGNIFICANT } from "../parts/comparison-columns.js";
import { fieldGrid, form, numberField, select } from "../parts/forms.js";
import { itemName, itemSearch, itemsField, removableTag } from "../parts/items.js";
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
 * @param {ViewContext} context
 * @param {string} name
 * @param {string} value
 * @returns {Child}
 */
function filterLabel(context, name, value) {
  if (ITEM_FILTERS[name]) return [`${ITEM_FILTERS[name]}: `, itemName(context, { item: value })];
  if (name === CHANGED) return "Clearly changed";
  if (name === "segment") return `In ${value}`;
  if (name === "max_per_item") return `At most ${countOf(Number(value), "row")} for each item`;
  const [, bound, column = ""] = /^(min|max)_(.*)/.exec(name) ?? [];
  const { title, write } = MEASURES[column] ?? {
    title: column === "length" && "Items",
    write: integer,
  };
  if (!title) return `${name}: ${value}`;
  return `${title}: ${bound === "min" ? "at least" : "at most"} ${write(Number(value))}`;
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
 * @param {JobContext} context
 * @param {Row} sample A row, which shows what there is to filter by.
 */
export async function filterBar(context, sample) {
  const tags = h("div", { class: "row tags" });
  const fields = h("div");
  const more = menu("Filters", fields);
  const choices = h("div", { class: "row" });
  const segments = await segmentsOf(context);
  let query = context.query;

  const picked = () => query.getAll("contains");
  const add = (/** @type {Item} */ { item }) =>
    navigate(addressWith({ contains: [...picked(), item] }));
  const search = itemSearch(context, "Find an item", add, picked);

  /** @param {URLSearchParams} address */
  function update(address) {
    query = address;
    const filters = [...query].filter(([name]) => !["sort", "look", "only"].includes(name));
    setChildren(
      tags,
      query.has("only") && removableTag("Shortlist", () => navigate(addressWith({ only: null }))),
      filters.map(([name, value]) =>
        removableTag(filterLabel(context, name, value), () =>
          navigate(addressWith({ [name]: query.getAll(name).filter((other) => other !== value) })),
        ),
      ),
    );
    setChildren(choices, context.job.kind === "comparison" && comparisonChoices(segments, query));
    setChildren(fields, filterForm(context, sample, query, close));
  }

  function close() {
    more.set(false);
    more.toggle.focus();
  }
  return { controls: [search, choices, more.toggle], panel: more.panel, tags, update };
}

/**
 * @param {JobContext} context
 * @param {Row} sample
 * @param {URLSearchParams} query
 * @param {() => void} onApplied
 */
function filterForm(context, sample, query, onApplied) {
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
      navigate(addressWith({ ...cleared, ...chosen }));
    },
    fieldGrid(
      items.map((name) =>
        itemsField(context, name, query.getAll(name), { label: ITEM_FILTERS[name] }),
      ),
    ),
    fieldGrid(
      numbers.map(([name, label, help]) => numberField(name, query.get(name), { label, help })),
    ),
  );
}

/**
 * The names of a comparison's segments.
 * @param {JobContext} context
 */
async function segmentsOf({ job, signal }) {
  if (!job.result?.segments) return [];
  // The first rule's rows come first, one for each segment.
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
      change: (event) => navigate(addressWith({ [name]: event.target.value })),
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
