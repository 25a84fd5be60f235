// The columns of a comparison's rows: both sides, the change, and its verdict.

import { h } from "../core/dom.js";
import { integer } from "../core/formatting.js";
import { measureColumn, measuresOf } from "./measures.js";

/** @typedef {import("./table.js").TableColumn<Row>} RowColumn */

/** @type {Record<Verdict, string>} */
export const VERDICTS = {
  stronger: "Stronger",
  weaker: "Weaker",
  unclear: "No clear difference",
  too_few: "Too few to tell",
  not_sold: "Item not sold",
  untested: "Not tested",
};
/** @type {Verdict[]} */
export const REAL_CHANGES = ["stronger", "weaker"];
export const CLEAREST_FIRST = "adjusted_change_p_value,change_p_value";

/** @param {Verdict} verdict */
export const verdictTag = (verdict) =>
  REAL_CHANGES.includes(verdict)
    ? h("span", { class: `verdict ${verdict}` }, VERDICTS[verdict])
    : h("small", {}, VERDICTS[verdict]);

/** A share as `percent` rounds it. */
const shownPercent = (/** @type {number} */ share) =>
  share < 0.1 ? Number((100 * share).toPrecision(2)) : Math.round(100 * share);

/**
 * The difference of the two shares as they are shown, so that it adds up on screen.
 * @param {Row} row
 */
function shownChange({ baseline_confidence: from, other_confidence: to }) {
  if (typeof from !== "number" || typeof to !== "number") return "–";
  const points = shownPercent(to) - shownPercent(from);
  const digits = { maximumFractionDigits: 2, signDisplay: /** @type {const} */ ("exceptZero") };
  return `${points.toLocaleString(undefined, digits)} point${Math.abs(points) === 1 ? "" : "s"}`;
}

/**
 * @param {Job} job A comparison.
 * @returns {Record<"segment" | "own" | "other" | "baskets" | "change" | "verdict", RowColumn>}
 */
export function comparedColumns(job) {
  const column = (/** @type {string} */ name) => measureColumn(name, measuresOf(job));
  return {
    segment: { title: "Segment", isText: true, cell: (row) => row.segment || "(blank)" },
    own: column("baseline_confidence"),
    other: column("other_confidence"),
    baskets: {
      ...column("other_count"),
      cell: (row) =>
        `${integer(Number(row.other_count))} of ${integer(Number(row.other_antecedent_count))}`,
    },
    change: { ...column("baseline_change"), cell: shownChange },
    verdict: {
      title: "Verdict",
      term: "clearest first",
      help: "Whether the change is more than luck, allowing for repeat customers and the many rules tried",
      sort: CLEAREST_FIRST,
      cell: (row) => verdictTag(row.verdict ?? "untested"),
    },
  };
}
