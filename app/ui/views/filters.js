// The explorer's filters. They live in the address, under the API's own names.

import { addressWith, navigate } from "../core/address.js";
import { button, h, setChildren } from "../core/dom.js";
import { countOf, exactPercent, scale } from "../core/formatting.js";
import { listAll } from "../core/jobs.js";
import { isShare } from "../core/labels.js";
import { REAL_CHANGES, VERDICTS } from "../parts/comparison-columns.js";
import { fieldGrid, form, numberField, select } from "../parts/forms.js";
import { itemName, itemSearch, itemsField, removableTag } from "../parts/items.js";
import { MEASURES, measureLabel, measuresOf } from "../parts/measures.js";
import { isOwnShortlistShown } from "../parts/shortlist.js";

/** @type {Record<string, string>} */
const ITEM_FILTERS = {
  contains: "With",
  antecedent_contains: "Before the arrow",
  consequent_contains: "After the arrow",
  excludes: "Without",
};
// The numbers that the form has a least value for, where the rows have them.
const BOUNDED = ["count", "confidence", "lift", "customers", "value", "excess_value", "weight"];
const BOUNDED_IN_COMPARISONS = [
  "other_count",
  "other_antecedent_count",
  "baseline_confidence",
  "other_confidence",
];
const NOT_TAGGED = ["sort", "look", "only", "shortlist", "verdict"];

/**
 * A bound in its column's unit. It is not rounded, as the rows are held to all its digits.
 * @param {string} column
 * @param {string} value
 */
function boundText(column, value) {
  if (Number.isNaN(Number(value))) return value;
  if (isShare(column)) return exactPercent(Number(value));
  if (column.endsWith("change")) return `${scale(value, 100)} points`;
  return Number(value).toLocaleString(undefined, { maximumSignificantDigits: 12 });
}

/**
 * @param {JobContext} context
 * @param {string} name
 * @param {string} value
 * @returns {Child}
 */
function filterLabel(context, name, value) {
  if (ITEM_FILTERS[name]) return [`${ITEM_FILTERS[name]}: `, itemName(context, { item: value })];
  if (name === "segment") return `In ${value}`;
  if (name === "max_per_item") return `At most ${countOf(Number(value), "row")} for each item`;
  const [, bound, column] = /^(min|max)_(.*)/.exec(name) ?? [];
  if (!column) return `${name}: ${value}`;
  const label = measureLabel(column, { length: MEASURES.length, ...measuresOf(context.job) });
  return `${label}: ${bound === "min" ? "at least" : "at most"} ${boundText(column, value)}`;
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
  const formFields = filterFields(context.job, sample);
  let query = context.query;
  let inForm = "";

  const picked = () => query.getAll("contains");
  const add = (/** @type {Item} */ { item }) =>
    navigate(addressWith({ contains: [...picked(), item] }));
  const search = itemSearch(context, "Find an item", add, picked);

  /** @param {URLSearchParams} address */
  function update(address) {
    query = address;
    const filters = [...query].filter(([name]) => !NOT_TAGGED.includes(name));
    setChildren(
      tags,
      query.has("only") &&
        removableTag(isOwnShortlistShown() ? "Shortlist" : "From a link", () =>
          navigate(addressWith({ only: null, shortlist: null })),
        ),
      filters.map(([name, value]) =>
        removableTag(filterLabel(context, name, value), () =>
          navigate(addressWith({ [name]: query.getAll(name).filter((other) => other !== value) })),
        ),
      ),
    );
    setChildren(choices, context.job.kind === "comparison" && comparisonChoices(segments, query));
    // What is typed but not yet applied outlasts a change of the order, or of another filter.
    const applied = JSON.stringify(formFields.names.map((name) => query.getAll(name)));
    if (applied !== inForm) setChildren(fields, filterForm(context, formFields, query, close));
    inForm = applied;
  }

  function close() {
    more.set(false);
    more.toggle.focus();
  }
  return { controls: [search, choices, more.toggle], panel: more.panel, tags, update };
}

/**
 * The filters that the form offers for rows such as this one.
 * @param {Job} job
 * @param {Row} sample
 */
function filterFields(job, sample) {
  const sides = sample.items ? [] : ["antecedent_contains", "consequent_contains"];
  const items = [...sides, "excludes"];
  const measures = measuresOf(job);
  const bounds = (job.kind === "comparison" ? BOUNDED_IN_COMPARISONS : BOUNDED).filter(
    (name) => name in sample && name in measures,
  );
  /** @type {[name: string, label: string, help?: string][]} */
  const numbers = [
    ...bounds.map(
      (name) =>
        /** @type {[string, string]} */ ([
          `min_${name}`,
          `${measureLabel(name, measures)}, at least`,
        ]),
    ),
    ["min_length", "Items, at least"],
    ["max_length", "Items, at most"],
    ["max_per_item", "Rows for each item, at most", "Keeps one family from filling the list."],
  ];
  return { items, numbers, names: [...items, ...numbers.map(([name]) => name)] };
}

/**
 * @param {JobContext} context
 * @param {ReturnType<typeof filterFields>} offered
 * @param {URLSearchParams} query
 * @param {() => void} onApplied
 */
function filterForm(context, { items, numbers, names }, query, onApplied) {
  const cleared = Object.fromEntries(names.map((name) => [name, null]));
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
  /** @type {(name: string, label: string, options: [values: string[], text: string][]) => Child} */
  function choice(name, label, options) {
    const chosen = query.getAll(name);
    const isOffered = options.some(([values]) => String(values) === String(chosen));
    if (!isOffered) options.push([chosen, chosen.join(" or ")]);
    return select(
      null,
      options.map(([values, text]) => [String(values), text]),
      String(chosen),
      {
        "aria-label": label,
        "data-key": name,
        change: ({ target }) =>
          navigate(addressWith({ [name]: options[target.selectedIndex]?.[0] })),
      },
    );
  }
  /** @type {(value: string, text: string) => [string[], string]} */
  const only = (value, text) => [[value], text];
  return [
    segments.length > 0 &&
      choice("segment", "Segment", [
        [[], "All segments"],
        ...segments.map((segment) => only(segment, segment)),
      ]),
    choice("verdict", "Change", [
      [[], "Changed or not"],
      [REAL_CHANGES, "Only real changes"],
      ...Object.entries(VERDICTS).map(([verdict, text]) => only(verdict, text)),
    ]),
  ];
}
