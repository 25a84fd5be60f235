// The columns of a comparison's rows: both sides, the change, and its verdict.

import { bar, h } from "../core/dom.js";
import { integer, percent, percentagePoints } from "../core/formatting.js";
import { comparisonSideNames, listOf, nonBreaking, parseCondition } from "../core/labels.js";
import { measureColumn } from "./measures.js";

/** @typedef {import("./table.js").TableColumn<Row>} RowColumn */

// The significance level for corrected p-values.
export const SIGNIFICANT = 0.05;
export const FEW_BASKETS = 20;

/**
 * Whether a comparison's row clearly changed.
 * @param {Row} row
 */
export function changeDirection({ adjusted_change_p_value: p, confidence_change: change }) {
  if (typeof p !== "number" || p > SIGNIFICANT) return "unclear";
  return Number(change) > 0 ? "up" : "down";
}

/** @param {"up" | "down"} change */
export const verdictTag = (change) =>
  h("span", { class: `verdict ${change}` }, change === "up" ? "Stronger" : "Weaker");

/** @param {Row} row */
function verdict(row) {
  const change = changeDirection(row);
  if (row.other_lacks_item) return h("small", {}, "Item not sold");
  if (change !== "unclear") return verdictTag(change);
  const isFew = Number(row.other_antecedent_count) < FEW_BASKETS || row.change_p_value === null;
  return h("small", {}, isFew ? "Too few to tell" : "No clear difference");
}

/**
 * The confidence that a comparison's rows are compared with. If the compared baskets are a subset
 * of the job's, it is that in the remaining baskets, as in the test. Otherwise it is the job's own.
 * @param {Job} job
 */
function baseline(job) {
  const { result, parameters } = job;
  const isSubset = result?.shared_transactions === result?.other_transactions;
  /** @param {string[]} where */
  const lineConditions = (where) =>
    where.filter(
      (condition) =>
        !job.dataset?.columns.some(
          (c) => c.name === parseCondition(condition).column && c.per === "transaction",
        ),
    );
  // Different conditions on lines change the baskets' items, so counts cannot be subtracted.
  const hasSameLines =
    String(lineConditions(listOf(result?.other_where ?? parameters.where))) ===
    String(lineConditions(listOf(result?.source_where)));
  /** @param {Row} row */
  const confidenceInRest = (row) =>
    (row.count - Number(row.other_count)) /
    (Number(row.antecedent_count) - Number(row.other_antecedent_count));
  return isSubset && hasSameLines
    ? { title: "The rest", of: confidenceInRest, sort: undefined }
    : {
        title: comparisonSideNames(job)[0],
        of: (/** @type {Row} */ row) => Number(row.confidence),
        sort: "-confidence",
      };
}

/**
 * @param {Job} job A comparison.
 * @returns {Record<"segment" | "own" | "other" | "baskets" | "change" | "verdict", RowColumn>}
 */
export function comparedColumns(job) {
  const { title, of, sort } = baseline(job);
  const otherName = nonBreaking(comparisonSideNames(job)[1]);
  /** The difference of the two as they are shown, so that it adds up on screen. */
  const change = (/** @type {Row} */ row) =>
    (Math.round(100 * Number(row.other_confidence ?? Number.NaN)) - Math.round(100 * of(row))) /
    100;
  /** @type {(number: number, write: (n: number) => Child) => Child} */
  const formatIfFinite = (number, write) => (Number.isFinite(number) ? write(number) : "–");
  return {
    segment: { title: "Segment", isText: true, cell: (row) => row.segment || "(blank)" },
    own: {
      title,
      term: "how often",
      sort,
      cell: (row) => formatIfFinite(of(row), (share) => [percent(share), bar(share)]),
    },
    other: { ...measureColumn("other_confidence"), title: otherName, term: "how often" },
    baskets: {
      title: "Baskets",
      term: otherName,
      help: "Those with all of the rule’s items, of those with its first",
      cell: (row) =>
        `${integer(Number(row.other_count))} of ${integer(Number(row.other_antecedent_count))}`,
    },
    change: {
      title: "Change",
      sort: sort && "-confidence_change",
      cell: (row) => formatIfFinite(change(row), percentagePoints),
    },
    verdict: {
      title: "Verdict",
      term: "clearest first",
      help: "Whether the change is more than luck, allowing for repeat customers and the many rules tried",
      sort: "change_p_value",
      cell: verdict,
    },
  };
}
