// The titles, help texts and formats of the measures of rules and items.

import { bar } from "../core/dom.js";
import {
  integer,
  money,
  multiplier,
  percent,
  percentagePoints,
  signedInteger,
  threeDigits,
} from "../core/formatting.js";
import { comparisonSideNames, humanize, nonBreaking } from "../core/labels.js";

/** An expected count, whose fraction matters only while it is small. */
export const roughCount = (/** @type {number} */ count) =>
  count < 10 ? count.toLocaleString(undefined, { maximumSignificantDigits: 2 }) : integer(count);

/** @satisfies {Record<string, Measure>} */
export const MEASURES = {
  length: { title: "Items", help: "The number of items", write: integer },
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
    term: "against all",
    help: "How many times as often they meet as independent items would. Big baskets raise it",
    write: multiplier,
  },
  expected: {
    title: "By chance",
    term: "expected",
    help: "How many baskets would hold them all by chance",
    write: roughCount,
    isMinor: true,
  },
  excess: {
    title: "Extra baskets",
    term: "beyond chance",
    help: "How many more baskets hold them than chance would give, at the least",
    write: signedInteger,
  },
  customers: {
    title: "Customers",
    help: "The customers who bought these items together",
    write: integer,
    isMinor: true,
  },
  value: {
    title: "Money",
    term: "of these items",
    help: "What these items took in those baskets",
    write: money,
  },
  excess_value: {
    title: "Extra money",
    term: "beyond chance",
    help: "The part of their money that is in the extra baskets",
    write: money,
  },
};

/** @type {Record<string, Measure>} */
export const ITEM_MEASURES = {
  count: { ...MEASURES.count, help: "The baskets that hold it" },
  alone: {
    title: "Alone",
    term: "baskets",
    label: "Bought alone",
    help: "The baskets that hold nothing else",
    write: integer,
    isMinor: true,
  },
  value: { title: "Money", term: "its own", help: "What it took", write: money },
  attached_value: {
    title: "Money beside it",
    term: "in its baskets",
    help: "What the other items in its baskets took",
    write: money,
    isMinor: true,
  },
  customers: { title: "Customers", help: "Those who bought it", write: integer },
  repeat_customers: {
    title: "Came back",
    term: "customers",
    label: "Customers who came back",
    help: "Those who bought it on two or more days",
    write: integer,
    isMinor: true,
  },
  repeat_days: {
    title: "Days between",
    term: "median",
    label: "Days between purchases",
    help: "The median gap between a customer’s days of buying it",
    write: threeDigits,
    isMinor: true,
  },
};

/** @type {Record<string, Measure>} */
export const SEQUENCE_MEASURES = {
  count: { title: "Customers", help: "Those who bought the two in this order", write: integer },
  confidence: {
    title: "Share",
    term: "of its buyers",
    help: "Their share of the customers who bought the first",
    write: percent,
  },
  median_days: {
    title: "Days later",
    term: "median",
    help: "The median of those customers’ shortest gaps",
    write: threeDigits,
  },
  reverse_count: {
    title: "Other order",
    term: "customers",
    help: "Those who bought the two in the other order. About as many means habit",
    write: integer,
  },
};

/** @type {Record<string, Measure>} */
export const SUBSTITUTE_MEASURES = {
  weight: {
    title: "Likeness",
    help: "How alike their company and their customers are",
    write: money,
  },
  count: { title: "Together", term: "baskets", help: "The baskets with both", write: integer },
  customers: {
    title: "Bought both",
    term: "customers",
    help: "The customers who bought both, at any time",
    write: integer,
  },
};

/**
 * @param {Job} job
 * @returns {Record<string, Measure>}
 */
function comparisonMeasures(job) {
  const [own, other] = comparisonSideNames(job);
  const baseline = job.result?.baseline === "rest" ? "The rest" : own;
  // A side may be called by one of the user's values, which keeps its capitals.
  const named = other.replace(/^(Chosen|Other|From|Before|Not) /, (word) => word.toLowerCase());
  const side = job.parameters.segment_by ? "there" : named;
  return {
    count: { ...MEASURES.count, label: "Baskets in the whole job" },
    confidence: { ...MEASURES.confidence, label: "How often in the whole job" },
    baseline_confidence: {
      ...MEASURES.confidence,
      title: baseline,
      term: "how often",
      label: `How often (${baseline.toLowerCase()})`,
    },
    other_confidence: {
      ...MEASURES.confidence,
      title: nonBreaking(other),
      term: "how often",
      label: `How often (${side})`,
    },
    other_count: {
      title: "Baskets",
      term: nonBreaking(side),
      label: `Baskets (${side})`,
      help: "Those with all of the rule’s items, of those with its first",
      write: integer,
    },
    other_antecedent_count: { ...MEASURES.count, label: `Out of (${side})` },
    baseline_change: {
      title: "Change",
      help: "From the one to the other",
      write: percentagePoints,
    },
  };
}

/** @param {Job} job */
export const hasSubstitutes = (job) => job.parameters.goal === "substitutes";

/**
 * What each measure means in this job's rows.
 * @param {Job} job
 * @returns {Record<string, Measure>}
 */
export function measuresOf(job) {
  if (job.kind === "comparison") return { ...MEASURES, ...comparisonMeasures(job) };
  if (job.kind === "sequences") return SEQUENCE_MEASURES;
  return hasSubstitutes(job) ? SUBSTITUTE_MEASURES : MEASURES;
}

/** @type {(name: string, measures: Record<string, Measure>) => string} */
export const measureLabel = (name, measures) =>
  measures[name]?.label ?? measures[name]?.title ?? humanize(name);

/**
 * @param {Record<string, unknown>} row
 * @param {string} name
 * @param {Record<string, Measure>} measures
 */
export function formatMeasure(row, name, measures = MEASURES) {
  const value = row[name];
  return typeof value === "number" ? (measures[name]?.write ?? String)(value) : "–";
}

/**
 * @param {string} name
 * @param {Record<string, Measure>} measures
 * @returns {import("./table.js").TableColumn<Record<string, unknown>>}
 */
export const measureColumn = (name, measures = MEASURES) => ({
  title: name,
  ...measures[name],
  sort: `-${name}`,
  cell: (row) => [
    formatMeasure(row, name, measures),
    name.endsWith("confidence") && bar(Number(row[name])),
  ],
});

/**
 * A column for each of these measures that the row has.
 * @param {Record<string, unknown>} row
 * @param {Record<string, Measure>} measures
 */
export const measureColumns = (row, measures, names = Object.keys(measures)) =>
  names.filter((name) => name in row).map((name) => measureColumn(name, measures));
