// The columns of rules and itemsets, in plain words.

import { ruleAddress } from "../core/address.js";
import { bar, h } from "../core/dom.js";
import { money, percent, points, signed, times, whole } from "../core/numbers.js";
import { sidesCompared } from "../core/words.js";
import { rowChips } from "./items.js";

/** @typedef {import("./table.js").TableColumn<Row>} RowColumn */

// A corrected p-value up to this is called more than chance.
export const SIGNIFICANT = 0.05;
const FEW_BASKETS = 20;

/** @type {Record<string, { title: string, term?: string, help: string, write: (n: number) => string }>} */
export const MEASURES = {
  count: { title: "Baskets", help: "The baskets that hold all of these items", write: whole },
  support: { title: "Share", term: "support", help: "Their share of all baskets", write: percent },
  confidence: {
    title: "How often",
    term: "confidence",
    help: "Of the baskets with the first items, the share that has the others too",
    write: percent,
  },
  lift: {
    title: "Against chance",
    term: "lift",
    help: "How many times as often they meet as chance would have it",
    write: times,
  },
  excess: {
    title: "Extra baskets",
    term: "beyond chance",
    help: "How many more baskets hold them than chance would give, at the least",
    write: signed,
  },
  value: {
    title: "Money",
    term: "of these items",
    help: "What these items took in those baskets",
    write: money,
  },
  other_count: { title: "Baskets there", help: "The baskets there that hold it all", write: whole },
  other_confidence: { title: "How often there", help: "The confidence there", write: percent },
  confidence_change: { title: "Change", help: "The confidence there, less here", write: points },
};

/**
 * @param {Row} row
 * @param {string} name
 */
export function written(row, name) {
  const value = row[name];
  return typeof value === "number" ? (MEASURES[name]?.write ?? String)(value) : "–";
}

/**
 * @param {string} name
 * @returns {RowColumn}
 */
export const measureColumn = (name) => ({
  title: name,
  ...MEASURES[name],
  sort: `-${name}`,
  cell: (row) => [written(row, name), name.endsWith("confidence") && bar(Number(row[name]))],
});

/** @type {RowColumn} */
const RULE = {
  title: "Baskets with these → also have these",
  isText: true,
  cell: (row) => h("a", { class: "rule", href: ruleAddress(row) }, rowChips(row)),
};

/**
 * Whether a comparison's row changed by more than chance.
 * @param {Row} row
 */
export function changeOf({ adjusted_change_p_value: p, confidence_change: change }) {
  if (typeof p !== "number" || p > SIGNIFICANT) return "unclear";
  return Number(change) > 0 ? "up" : "down";
}

/** @param {"up" | "down"} change */
export const verdictTag = (change) =>
  h("span", { class: `verdict ${change}` }, change === "up" ? "Stronger" : "Weaker");

/** @param {Row} row */
function verdict(row) {
  const change = changeOf(row);
  if (row.other_lacks_item) return h("small", {}, "Item not sold");
  if (change !== "unclear") return verdictTag(change);
  return h(
    "small",
    {},
    Number(row.other_antecedent_count) < FEW_BASKETS ? "Too few baskets" : "No clear difference",
  );
}

/**
 * The difference of the two confidences as they are shown, so that it adds up on screen.
 * @param {Row} row
 */
function shownChange({ confidence, other_confidence: other }) {
  if (typeof other !== "number") return "–";
  return points((Math.round(100 * other) - Math.round(100 * Number(confidence))) / 100);
}

/** @type {RowColumn} */
export const OTHER_BASKETS = {
  title: "Baskets",
  help: "Those with all of the rule’s items, of those with its first",
  cell: (row) =>
    `${whole(Number(row.other_count))} of ${whole(Number(row.other_antecedent_count))}`,
};

/** @type {RowColumn} */
export const SEGMENT = { title: "Segment", isText: true, cell: (row) => row.segment || "(blank)" };

/** @type {RowColumn} */
export const VERDICT = {
  title: "Verdict",
  help: "Whether the change is more than chance, allowing for the number of rows tested",
  sort: "change_p_value",
  cell: verdict,
};

/**
 * The columns for rows such as this one.
 * @param {Row} row
 * @param {Job} job
 * @returns {RowColumn[]}
 */
export function columnsFor(row, job) {
  const measures = (/** @type {string[]} */ ...names) =>
    names.filter((name) => name in row).map(measureColumn);
  if (row.items) {
    const items = { title: "Items bought together", isText: true, cell: rowChips };
    const size = {
      title: "Items",
      sort: "-length",
      cell: (/** @type {Row} */ r) => `${r.items?.length}`,
    };
    return [items, size, ...measures("count", "support", "value")];
  }
  if (job.parameters.direction === "negative") {
    const pair = { ...RULE, title: "Seldom bought together" };
    const shortfall = { ...measureColumn("excess"), title: "Shortfall", term: "below chance" };
    return [pair, ...measures("count", "confidence", "lift"), shortfall];
  }
  if (job.kind !== "comparison") {
    return [RULE, ...measures("count", "confidence", "lift", "excess", "value")];
  }
  const [here, there] = sidesCompared(job);
  return [
    RULE,
    ...("segment" in row ? [SEGMENT] : []),
    { ...measureColumn("confidence"), title: here, term: "how often" },
    { ...measureColumn("other_confidence"), title: there, term: "how often" },
    { ...OTHER_BASKETS, term: there },
    { ...measureColumn("confidence_change"), cell: shownChange },
    VERDICT,
  ];
}
