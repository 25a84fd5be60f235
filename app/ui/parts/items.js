// Items by their labels, and a box to search for them.

import { get, hasCode, pageError } from "../core/api.js";
import { button, h, newId, note, setChildren } from "../core/dom.js";
import { integer } from "../core/formatting.js";
import { normalizeForSearch } from "../core/labels.js";
import { beforeSubmit, field } from "./forms.js";

const MAX_OFFERED = 8;
const MAX_RANKED = 500;

/**
 * @param {string[]} items
 * @param {Labels} labels
 * @returns {string[]} Their labels, with the code too where two are the same.
 */
export const namesOf = (items = [], labels = []) =>
  items.map((item, index) => {
    const label = labels[index];
    if (!label) return item;
    return labels.indexOf(label) === labels.lastIndexOf(label) ? label : `${label} (${item})`;
  });

/**
 * The names on a rule's two sides.
 * @param {Row} rule
 * @returns {[string[], string[]]}
 */
export function sideNames({ antecedent = [], consequent = [], ...rule }) {
  const labels = [...(rule.antecedent_labels ?? []), ...(rule.consequent_labels ?? [])];
  const names = namesOf([...antecedent, ...consequent], labels);
  return [names.slice(0, antecedent.length), names.slice(antecedent.length)];
}

const LABEL_FIELDS = /** @type {const} */ ([
  ["items", "labels"],
  ["antecedent", "antecedent_labels"],
  ["consequent", "consequent_labels"],
]);

/**
 * A function that adds the code to each label that two items share, in any rows that it has been
 * given. Different rules would otherwise read the same.
 * @returns {(rows: Row[]) => Row[]}
 */
export function labelDisambiguator() {
  /** @type {Map<string | null, Set<string | undefined>>} */
  const itemsByLabel = new Map();
  /** @type {(label: string | null, item?: string) => string | null} */
  const distinct = (label, item) =>
    label && Number(itemsByLabel.get(label)?.size) > 1 ? `${label} (${item})` : label;

  /** @param {Row} row */
  function record(row) {
    for (const [items, labels] of LABEL_FIELDS) {
      for (const [index, label] of row[labels]?.entries() ?? []) {
        itemsByLabel.set(label, (itemsByLabel.get(label) ?? new Set()).add(row[items]?.[index]));
      }
    }
  }

  /** @param {Row} row */
  function relabel(row) {
    const changes = LABEL_FIELDS.map(([items, labels]) => [
      labels,
      row[labels]?.map((label, index) => distinct(label, row[items]?.[index])),
    ]);
    return { ...row, ...Object.fromEntries(changes) };
  }
  return (rows) => {
    rows.forEach(record);
    return rows.map(relabel);
  };
}

/** @param {string[]} names */
export const joinWithAnd = (names) => new Intl.ListFormat("en-GB").format(names);

/**
 * @param {string[]} names
 * @param {"" | "then"} className
 */
export const chips = (names, className = "") =>
  names.map((name) => [h("bdi", { class: `chip ${className}` }, name), " "]);

/** @param {Item} entry */
export const labelAndCode = ({ item, label }) => [
  h("bdi", {}, label ?? item),
  (label ?? item) !== item && h("small", {}, ` ${item}`),
];

/** @param {Row} rule */
export const isNegativeRule = (rule) => Number(rule.excess) < 0;

/**
 * A rule, or an itemset.
 * @param {Row} row
 */
export function rowChips(row) {
  if (row.items) return chips(namesOf(row.items, row.labels));
  const [left, right] = sideNames(row);
  return withArrow(row, chips(left), chips(right, isNegativeRule(row) ? "" : "then"));
}

/**
 * A rule's two sides. Where they need two lines, the second starts with the arrow.
 * @param {Row} rule
 * @param {Child} left
 * @param {Child} right
 */
export const withArrow = (rule, left, right) => [
  left,
  h(
    "span",
    { class: "right" },
    h("span", { class: "arrow" }, isNegativeRule(rule) ? "or" : "→"),
    h("span", {}, right),
  ),
];

/**
 * An item's label, its count and these columns.
 * @param {Pick<ViewContext, "items">} context
 * @param {string} item
 * @param {string[]} columns
 * @returns {Promise<Item>}
 */
export async function lookUpItem(context, item, columns = []) {
  const found = await search(context, { search: item, limit: 1000, columns });
  return found?.find((each) => each.item === item) ?? { item };
}

/**
 * A job with rules keeps a copy of its items, which serves once its data set is gone. Undefined if
 * the items cannot be listed.
 * @param {Pick<ViewContext, "items" | "job">} context
 * @param {Fields} query
 * @returns {Promise<Item[] | undefined>}
 */
async function search({ items, job }, query) {
  /** @type {Page<Item> | undefined} */
  const page = await get(items, query)
    .catch((error) => {
      const hasCopy = hasCode(error, "not_found") && job?.links.rules;
      return hasCopy ? get(`${job.links.self}/items`, query) : undefined;
    })
    .catch(() => undefined);
  return page?.results;
}

/**
 * An item's name, which turns into its label once that is known.
 * @param {{ items: string, profile: Profile | null }} context
 * @param {Item} entry
 */
export function itemName(context, { item, label }) {
  const name = h("bdi", {}, label || item);
  if (label === undefined && context.profile?.read_as.label_column) {
    lookUpItem(context, item).then((found) => setChildren(name, found.label || item));
  }
  return name;
}

/**
 * @param {Child} content
 * @param {() => unknown} onRemove
 */
export const removableTag = (content, onRemove) =>
  h(
    "span",
    { class: "tag" },
    h("span", {}, content),
    button("×", onRemove, { "aria-label": "Remove", "data-key": "remove" }),
  );

/** @param {Item} entry */
const searchableNames = ({ item, label }) => [item, label ?? item].map(normalizeForSearch);

/**
 * A whole name first, then whole words, then the starts of words. Ties stay commonest first.
 * @param {Item[]} found
 * @param {string} text
 */
function rankByMatch(found, text) {
  const typed = normalizeForSearch(text);
  /** @param {Item} entry */
  function matchScore(entry) {
    const names = searchableNames(entry);
    const has = (/** @type {string} */ part) => names.some((name) => ` ${name} `.includes(part));
    const matches = [names.includes(typed), has(` ${typed} `), has(` ${typed}`)];
    return [entry.item === text, ...matches].filter(Boolean).length;
  }
  const scores = new Map(found.map((entry) => [entry, matchScore(entry)]));
  return found.toSorted((a, b) => Number(scores.get(b)) - Number(scores.get(a)));
}

/**
 * The item that a text plainly means: the only one of that code, that name, or with those words.
 * @param {Item[]} found
 * @param {string} text
 */
function plainMatch(found, text) {
  const coded = found.filter(({ item }) => item === text);
  const named = found.filter((entry) => searchableNames(entry).includes(normalizeForSearch(text)));
  return [coded, named, found].find((matches) => matches.length === 1)?.[0];
}

/**
 * A combobox over the items' names and labels. Text that is left in it is picked when a form is
 * submitted, or else stops that form.
 * @param {Pick<ViewContext, "items">} context
 * @param {string} placeholder
 * @param {(item: Item) => void} onPick
 * @param {() => string[]} picked The items not to offer again.
 */
export function itemSearch(context, placeholder, onPick, picked) {
  const list = h("div", { id: newId(), role: "listbox", "aria-label": "Items", hidden: true });
  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder,
    autocomplete: "off",
    "aria-label": placeholder,
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    "aria-expanded": "false",
    input: updateOptions,
    click: updateOptions,
    blur: () => show(null),
    keydown,
  });
  /** @type {Item[]} */
  let options = [];
  let active = 0;
  let hasMore = false;
  let canSearch = true;
  let pendingSearch = Promise.resolve();

  /** @param {string} text */
  async function find(text) {
    const limit = text ? MAX_RANKED : MAX_OFFERED + picked().length;
    const found = await search(context, { search: text, limit });
    canSearch = Boolean(found);
    return rankByMatch(found ?? [], text);
  }

  function updateOptions() {
    const text = input.value;
    pendingSearch = find(text.trim()).then((found) => {
      if (text !== input.value || document.activeElement !== input) return;
      const unpicked = found.filter(({ item }) => !picked().includes(item));
      hasMore = unpicked.length > MAX_OFFERED;
      show(unpicked.slice(0, MAX_OFFERED));
    });
  }

  function noOptionsText() {
    if (!canSearch) return "The items cannot be listed. Type a name in full, and press Enter.";
    return picked().length ? "No other item matches." : "No item has that in its name.";
  }

  /** @param {Item[] | null} found */
  function show(found, index = 0) {
    [options, active] = [found ?? [], index];
    list.hidden = !found;
    input.ariaExpanded = String(Boolean(found));
    input.setAttribute("aria-activedescendant", options.length ? `${list.id}-${index}` : "");
    setChildren(
      list,
      options.length
        ? [options.map(option), hasMore && note("There are more. Type on to narrow them.")]
        : h("p", {}, noOptionsText()),
    );
  }

  /**
   * @param {Item} entry
   * @param {number} index
   */
  const option = (entry, index) =>
    h(
      "div",
      {
        id: `${list.id}-${index}`,
        role: "option",
        "aria-selected": String(index === active),
        // A click would first take the focus from the input, which closes the list.
        mousedown: (event) => event.preventDefault(),
        click: () => pick(entry),
      },
      h("span", {}, labelAndCode(entry)),
      h("small", {}, integer(entry.count ?? 0)),
    );

  /** @param {Item} entry */
  function pick(entry) {
    input.value = "";
    show(null);
    if (!picked().includes(entry.item)) onPick(entry);
  }

  async function pickTypedText() {
    const text = input.value.trim();
    if (!text) return;
    const found = await find(text);
    const entry = canSearch ? plainMatch(found, text) : { item: text };
    if (entry) return pick(entry);
    input.focus();
    updateOptions();
    throw found.length
      ? pageError(`Several items match “${text}”`, "Pick one from the list, or empty the box.")
      : pageError(`No item matches “${text}”`, "Try a part of its name, or empty the box.");
  }

  /** @param {KeyboardEvent} event */
  async function keydown(event) {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (step !== undefined) {
      event.preventDefault();
      if (options.length) show(options, (active + step) % options.length);
      else updateOptions();
    } else if (event.key === "Escape") {
      show(null);
    } else if (event.key === "Enter" && (input.value.trim() || options.length)) {
      event.preventDefault();
      if (list.hidden) updateOptions();
      await pendingSearch;
      const entry = canSearch ? options[active] : { item: input.value.trim() };
      if (entry) pick(entry);
    }
  }
  beforeSubmit(input, pickTypedText);
  // The styles show this while text is left in the box, where no form would pick it.
  const reminder = h("span", { class: "unpicked" }, "Not used yet: pick it from the list");
  return h("div", { class: "search" }, input, list, reminder);
}

/**
 * A form's field of several items. It fires `change` when they do.
 * @param {Pick<ViewContext, "items" | "profile">} context
 * @param {string} name
 * @param {string[]} chosen
 * @param {{ label?: string, help?: string }} [words]
 */
export function itemsField(context, name, chosen, words) {
  const tags = h("div", { class: "row" });
  const picked = () => [...tags.querySelectorAll("input")].map(({ value }) => value);
  const box = itemSearch(context, "Find an item", add, picked);
  box.firstElementChild?.removeAttribute("aria-label");
  const announce = () => tags.dispatchEvent(new Event("change", { bubbles: true }));

  /** @param {Item} entry */
  function add(entry) {
    const value = h("input", { type: "hidden", name, value: entry.item });
    const tag = removableTag([itemName(context, entry), value], () => {
      tag.remove();
      announce();
    });
    tags.append(tag);
    announce();
    if (tags.isConnected) tags.scrollIntoView({ block: "nearest" });
  }
  for (const item of new Set(chosen)) add({ item });
  return field(name, h("div", { class: "stack tight" }, box, tags), words);
}
