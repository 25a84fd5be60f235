// Items by their labels, and a box to search for them.

import { get } from "../core/api.js";
import { button, fill, h, newId, note } from "../core/dom.js";
import { whole } from "../core/numbers.js";
import { searchable } from "../core/words.js";
import { field } from "./forms.js";

const MOST_OFFERED = 8;
const MOST_RANKED = 500;

/**
 * @param {string[]} items
 * @param {Labels} labels
 * @returns {string[]} Their labels, with the code too where two are the same.
 */
export const namesOf = (items = [], labels = []) =>
  items.map((item, at) => {
    const label = labels[at];
    if (!label) return item;
    return labels.indexOf(label) === labels.lastIndexOf(label) ? label : `${label} (${item})`;
  });

/**
 * The names on a rule's two sides.
 * @param {Row} rule
 * @returns {[string[], string[]]}
 */
export function sidesOf({ antecedent = [], consequent = [], ...rule }) {
  const labels = [...(rule.antecedent_labels ?? []), ...(rule.consequent_labels ?? [])];
  const names = namesOf([...antecedent, ...consequent], labels);
  return [names.slice(0, antecedent.length), names.slice(antecedent.length)];
}

/** @param {string[]} names */
export const together = (names) => new Intl.ListFormat("en-GB").format(names);

/**
 * @param {string[]} names
 * @param {"" | "then"} look
 */
export const chips = (names, look = "") =>
  names.map((name) => [h("bdi", { class: `chip ${look}` }, name), " "]);

/** @param {Item} entry */
export const labelAndCode = ({ item, label }) => [
  h("bdi", {}, label ?? item),
  (label ?? item) !== item && h("small", {}, ` ${item}`),
];

/** @param {Row} rule */
export const avoids = (rule) => Number(rule.excess) < 0;

/**
 * A rule, or an itemset.
 * @param {Row} row
 */
export function rowChips(row) {
  if (row.items) return chips(namesOf(row.items, row.labels));
  const [left, right] = sidesOf(row);
  return withArrow(row, chips(left), chips(right, avoids(row) ? "" : "then"));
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
    h("span", { class: "arrow" }, avoids(rule) ? "or" : "→"),
    h("span", {}, right),
  ),
];

/**
 * An item's label, its count and these columns.
 * @param {Pick<Place, "items">} place
 * @param {string} item
 * @param {string[]} columns
 * @returns {Promise<Item>}
 */
export async function lookUp(place, item, columns = []) {
  const found = await search(place, { search: item, limit: 1000, columns });
  return found.find((each) => each.item === item) ?? { item };
}

/**
 * A job outlives its data set. Then nothing is found, and a name can still be typed in full.
 * @param {Pick<Place, "items">} place
 * @param {Fields} query
 * @returns {Promise<Item[]>}
 */
const search = (place, query) =>
  get(place.items, query).then(
    (page) => page.results,
    () => [],
  );

/**
 * An item's name, which turns into its label once that is known.
 * @param {{ items: string, profile: Profile | null }} place
 * @param {Item} entry
 */
export function itemName(place, { item, label }) {
  const name = h("bdi", {}, label || item);
  if (label === undefined && place.profile?.read_as.label_column) {
    lookUp(place, item).then((found) => fill(name, found.label || item));
  }
  return name;
}

/**
 * @param {Child} content
 * @param {() => unknown} onRemove
 */
export const removable = (content, onRemove) =>
  h(
    "span",
    { class: "tag" },
    h("span", {}, content),
    button("×", onRemove, { "aria-label": "Remove", "data-key": "remove" }),
  );

/**
 * A whole name first, then whole words, then the starts of words. Ties stay commonest first.
 * @param {Item[]} found
 * @param {string} text
 */
function bestFirst(found, text) {
  const typed = searchable(text);
  /** @param {Item} entry */
  function fit({ item, label }) {
    const names = [item, label ?? item].map(searchable);
    const has = (/** @type {string} */ part) => names.some((name) => ` ${name} `.includes(part));
    return [names.includes(typed), has(` ${typed} `), has(` ${typed}`)].filter(Boolean).length;
  }
  const fits = new Map(found.map((entry) => [entry, fit(entry)]));
  return found.toSorted((a, b) => Number(fits.get(b)) - Number(fits.get(a)));
}

/**
 * A combobox over the items' names and labels.
 * @param {Place} place
 * @param {string} placeholder
 * @param {(item: Item) => void} onPick
 * @param {() => string[]} picked The items not to offer again.
 */
export function itemSearch(place, placeholder, onPick, picked) {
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
    input: offer,
    click: offer,
    blur: () => show(null),
    keydown,
  });
  /** @type {Item[]} */
  let offered = [];
  let active = 0;
  let hasMore = false;
  let searching = Promise.resolve();

  function offer() {
    const text = input.value;
    const limit = text.trim() ? MOST_RANKED : MOST_OFFERED + picked().length;
    searching = search(place, { search: text.trim(), limit }).then((found) => {
      if (text !== input.value || document.activeElement !== input) return;
      const ranked = bestFirst(found, text).filter(({ item }) => !picked().includes(item));
      hasMore = ranked.length > MOST_OFFERED;
      show(ranked.slice(0, MOST_OFFERED));
    });
  }

  /** @param {Item[] | null} found */
  function show(found, at = 0) {
    [offered, active] = [found ?? [], at];
    list.hidden = !found;
    input.ariaExpanded = String(Boolean(found));
    input.setAttribute("aria-activedescendant", offered.length ? `${list.id}-${at}` : "");
    fill(
      list,
      offered.length
        ? [offered.map(option), hasMore && note("There are more. Type on to narrow them.")]
        : h("p", {}, picked().length ? "No other item matches." : "No item has that in its name."),
    );
  }

  /**
   * @param {Item} entry
   * @param {number} at
   */
  const option = (entry, at) =>
    h(
      "div",
      {
        id: `${list.id}-${at}`,
        role: "option",
        "aria-selected": String(at === active),
        // A click would first take the focus from the input, which closes the list.
        mousedown: (event) => event.preventDefault(),
        click: () => pick(entry),
      },
      h("span", {}, labelAndCode(entry)),
      h("small", {}, whole(entry.count ?? 0)),
    );

  /** @param {Item} entry */
  function pick(entry) {
    input.value = "";
    show(null);
    onPick(entry);
  }

  /** @param {KeyboardEvent} event */
  async function keydown(event) {
    const step = { ArrowDown: 1, ArrowUp: offered.length - 1 }[event.key];
    if (step !== undefined) {
      event.preventDefault();
      if (offered.length) show(offered, (active + step) % offered.length);
      else offer();
    } else if (event.key === "Escape") {
      show(null);
    } else if (event.key === "Enter" && (input.value.trim() || offered.length)) {
      event.preventDefault();
      await searching;
      pick(offered[active] ?? { item: input.value.trim() });
    }
  }
  return h("div", { class: "search" }, input, list);
}

/**
 * A form's field of several items.
 * @param {Place} place
 * @param {string} name
 * @param {string[]} chosen
 * @param {{ label?: string, help?: string }} [words]
 */
export function itemsField(place, name, chosen, words) {
  const tags = h("div", { class: "row" });
  const picked = () => [...tags.querySelectorAll("input")].map(({ value }) => value);
  const box = itemSearch(place, "Find an item", add, picked);
  box.firstElementChild?.removeAttribute("aria-label");

  /** @param {Item} entry */
  function add(entry) {
    const value = h("input", { type: "hidden", name, value: entry.item });
    const tag = removable([itemName(place, entry), value], () => tag.remove());
    if (!picked().includes(entry.item)) tags.append(tag);
    if (tags.isConnected) tags.scrollIntoView({ block: "nearest" });
  }
  for (const item of chosen) add({ item });
  return field(name, h("div", { class: "stack tight" }, box, tags), words);
}
