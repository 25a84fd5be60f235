// The titles, help texts and formats of a row's measures.

import { bar } from "../core/dom.js";
import {
  integer,
  money,
  multiplier,
  percent,
  percentagePoints,
  signedInteger,
} from "../core/formatting.js";

/** @type {Record<string, { title: string, term?: string, help: string, write: (n: number) => string }>} */
export const MEASURES = {
  count: { title: "Baskets", help: "The baskets that hold all of these items", write: integer },
  support: { title: "Share", term: "support", help: "Their share of all baskets", write: percent },
  confidence: {
    title: "How often",
    term: "confidence",
    help: "Of the baskets with the first items, the share that has the others too",
    write: percent,
  },
  lift: {
    title: "Lift",
    term: "against all baskets",
    help: "How many times as often they meet as independent items would. Big baskets raise it",
    write: multiplier,
  },
  excess: {
    title: "Extra baskets",
    term: "beyond chance",
    help: "How many more baskets hold them than chance would give in baskets of the same size, at the least",
    write: signedInteger,
  },
  value: {
    title: "Money",
    term: "of these items",
    help: "What these items took in those baskets",
    write: money,
  },
  other_count: {
    title: "Baskets there",
    help: "The baskets there that hold it all",
    write: integer,
  },
  other_confidence: { title: "How often there", help: "The confidence there", write: percent },
  confidence_change: {
    title: "Change",
    help: "The confidence there, less here",
    write: percentagePoints,
  },
};

/**
 * @param {Row} row
 * @param {string} name
 */
export function formatMeasure(row, name) {
  const value = row[name];
  return typeof value === "number" ? (MEASURES[name]?.write ?? String)(value) : "–";
}

/**
 * @param {string} name
 * @returns {import("./table.js").TableColumn<Row>}
 */
export const measureColumn = (name) => ({
  title: name,
  ...MEASURES[name],
  sort: `-${name}`,
  cell: (row) => [formatMeasure(row, name), name.endsWith("confidence") && bar(Number(row[name]))],
});
