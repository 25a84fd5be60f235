// The columns of a comparison's rows: both sides, the change, and its verdict.

import { bar, h } from "../core/dom.js";
import { percent, points, whole } from "../core/numbers.js";
import { conditionParts, listOf, sidesCompared, unbroken } from "../core/words.js";
import { measureColumn } from "./measures.js";

/** @typedef {import("./table.js").TableColumn<Row>} RowColumn */

// A corrected p-value up to this is called more than chance.
export const SIGNIFICANT = 0.05;
export const FEW_BASKETS = 20;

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
  const isFew = Number(row.other_antecedent_count) < FEW_BASKETS || row.change_p_value === null;
  return h("small", {}, isFew ? "Too few to tell" : "No clear difference");
}

/**
 * What a comparison's rows are set against: the rule's confidence in the job's other baskets if
 * the compared ones are among the job's, since that is what is tested; or else in all of them.
 * @param {Job} job
 */
function baseline(job) {
  const { result, parameters } = job;
  const isPart = result?.shared_transactions === result?.other_transactions;
  /** @param {string[]} where */
  const onLines = (where) =>
    where.filter(
      (condition) =>
        !job.dataset?.columns.some(
          (c) => c.name === conditionParts(condition).column && c.per === "transaction",
        ),
    );
  // Other conditions on lines leave the same baskets with other items, so none can be taken away.
  const hasSameLines =
    String(onLines(listOf(result?.other_where ?? parameters.where))) ===
    String(onLines(listOf(result?.source_where)));
  /** @param {Row} row */
  const ofRest = (row) =>
    (row.count - Number(row.other_count)) /
    (Number(row.antecedent_count) - Number(row.other_antecedent_count));
  return isPart && hasSameLines
    ? { title: "The rest", of: ofRest, sort: undefined }
    : {
        title: sidesCompared(job)[0],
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
  const there = unbroken(sidesCompared(job)[1]);
  /** The difference of the two as they are shown, so that it adds up on screen. */
  const change = (/** @type {Row} */ row) =>
    (Math.round(100 * Number(row.other_confidence ?? Number.NaN)) - Math.round(100 * of(row))) /
    100;
  /** @type {(number: number, write: (n: number) => Child) => Child} */
  const ifDefined = (number, write) => (Number.isFinite(number) ? write(number) : "–");
  return {
    segment: { title: "Segment", isText: true, cell: (row) => row.segment || "(blank)" },
    own: {
      title,
      term: "how often",
      sort,
      cell: (row) => ifDefined(of(row), (share) => [percent(share), bar(share)]),
    },
    other: { ...measureColumn("other_confidence"), title: there, term: "how often" },
    baskets: {
      title: "Baskets",
      term: there,
      help: "Those with all of the rule’s items, of those with its first",
      cell: (row) =>
        `${whole(Number(row.other_count))} of ${whole(Number(row.other_antecedent_count))}`,
    },
    change: {
      title: "Change",
      sort: sort && "-confidence_change",
      cell: (row) => ifDefined(change(row), points),
    },
    verdict: {
      title: "Verdict",
      term: "clearest first",
      help: "Whether the change is more than chance, allowing for the number of rows tested",
      sort: "change_p_value",
      cell: verdict,
    },
  };
}
