// One rule: its counts against chance, its money, its segments and its receipts.

import { itemAddress } from "../core/address.js";
import { get, refusal } from "../core/api.js";
import { bar, facts, folded, h, note } from "../core/dom.js";
import { peek } from "../core/jobs.js";
import { brief, counted, money, percent, times, whole } from "../core/numbers.js";
import { measureColumn, OTHER_BASKETS, only, SEGMENT, VERDICT } from "../parts/columns.js";
import { select } from "../parts/forms.js";
import { avoids, sidesOf, together, withArrow } from "../parts/items.js";
import { slot } from "../parts/messages.js";
import { receipts } from "../parts/receipts.js";
import { segmentOptions } from "../parts/selection.js";
import { pagedTable } from "../parts/table.js";

const SEGMENTS_A_PAGE = 6;
const OTHER_MEASURES = {
  support: "Support",
  leverage: "Leverage",
  conviction: "Conviction",
  zhangs_metric: "Zhang’s metric",
  jaccard: "Jaccard",
  certainty: "Certainty",
  kulczynski: "Kulczynski",
  cosine: "Cosine",
  p_value: "p-value, uncorrected",
};

/**
 * @param {Place} place
 * @param {string} sides As the address has them.
 * @returns {Promise<Row | undefined>}
 */
async function findRule({ job, signal }, sides) {
  let antecedent, consequent;
  try {
    [antecedent, consequent] = JSON.parse(sides);
  } catch {
    return undefined;
  }
  const query = { ...only({ antecedent, consequent }), measures: "all", limit: 1 };
  return job?.links.rules && (await get(job.links.rules, query, signal)).results[0];
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export const section = (title, ...children) =>
  h("section", { class: "stack" }, h("h3", {}, title), children);

/**
 * @param {Place} place
 * @param {string} sides
 */
export async function rulePanel(place, sides) {
  const rule = await findRule(place, sides);
  if (!rule)
    throw refusal("This job has no such rule", "Close this, and choose one from the list.");
  const [left, right] = sidesOf(rule);
  /** @type {(items: string[] | undefined, names: string[], look: string) => Child} */
  const links = (items, names, look) =>
    items?.map((item, at) => [
      h(
        "a",
        { class: `chip ${look}`, href: itemAddress(item), title: item },
        h("bdi", {}, names[at]),
      ),
      " ",
    ]);
  return [
    h(
      "h2",
      {},
      withArrow(
        rule,
        links(rule.antecedent, left, ""),
        links(rule.consequent, right, avoids(rule) ? "" : "then"),
      ),
    ),
    h(
      "p",
      {},
      `Of the ${counted(Number(rule.antecedent_count), "basket")} with ${together(left)}, `,
      avoids(rule) && "only ",
      h("strong", {}, percent(Number(rule.confidence))),
      ` also have ${together(right)}.`,
    ),
    againstChance(rule, Number(place.job?.result?.transactions), together(right)),
    typeof rule.value === "number" &&
      section(
        "Money",
        facts(
          [
            ["These items, in those baskets", money(rule.value)],
            [`Of that, ${together(right)}`, money(Number(rule.consequent_value))],
          ],
          "figures",
        ),
      ),
    bySegment(place, rule),
    ruleReceipts(place, rule, together(right)),
    folded(
      "More measures",
      facts(Object.entries(OTHER_MEASURES).map(([name, title]) => [title, measure(rule[name])])),
    ),
  ];
}

/** @param {unknown} value A measure, which is null where it is infinite. */
function measure(value) {
  if (typeof value !== "number") return "Infinite";
  return value && Math.abs(value) < 1e-4 ? value.toExponential(1) : brief(value);
}

/**
 * @param {Row} rule
 * @param {number} transactions
 * @param {string} consequent
 */
function againstChance(rule, transactions, consequent) {
  const usual = Number(rule.consequent_count) / transactions;
  const expected = usual * Number(rule.antecedent_count);
  const most = Math.max(rule.count, expected);
  /** @type {(title: string, count: number, look?: string) => Child} */
  const line = (title, count, look) => [
    h("span", {}, title),
    bar(count / most, look),
    h("strong", {}, count < 10 ? brief(count) : whole(count)),
  ];
  return section(
    "Against chance",
    h(
      "div",
      { class: "lines" },
      line("Baskets together", rule.count),
      line("By chance", expected, "faint"),
    ),
    note(
      `They meet ${times(Number(rule.lift))} as often as chance would have it, since ` +
        `${percent(usual)} of all baskets have ${consequent}.`,
    ),
  );
}

/**
 * @param {Place} place
 * @param {Row} rule
 */
function bySegment({ job, profile, signal }, rule) {
  const options = segmentOptions(profile);
  if (!job || job.source_job_id || !options.length) return undefined;
  const { node, load } = slot(signal, "Counting…");
  const contains = [...(rule.antecedent ?? []), ...(rule.consequent ?? [])];
  const columns = [
    SEGMENT,
    OTHER_BASKETS,
    { ...measureColumn("other_confidence"), title: "How often", sort: undefined },
    { ...VERDICT, title: "Against the rest", term: undefined, sort: undefined },
  ];
  const show = () =>
    load(async (signal) => {
      const fields = { segment_by: choice.value, contains, max_length: contains.length };
      const isPeriod = !profile.columns.some(({ name }) => name === choice.value);
      const sort = isPeriod ? null : "-other_antecedent_count";
      const query = { ...only(rule), min_other_antecedent_count: 1, sort, limit: 10_000 };
      const { rules } = await peek(`${job.links.self}/comparisons`, fields, signal, query);
      /** @param {string | null} cursor */
      const page = (cursor) => {
        const end = Number(cursor) + SEGMENTS_A_PAGE;
        const next_cursor = end < rules.length ? String(end) : null;
        return { results: rules.slice(Number(cursor), end), total: rules.length, next_cursor };
      };
      return pagedTable(columns, page(null), async (cursor) => page(cursor));
    });
  const choice = select(null, options, null, { "aria-label": "Split by", change: show });
  show();
  return section("Where it holds", h("div", {}, choice), node);
}

/**
 * @param {Place} place
 * @param {Row} rule
 * @param {string} lacking The name of its consequent.
 */
function ruleReceipts(place, { antecedent = [], consequent = [], count }, lacking) {
  const { node, load } = slot(place.signal);
  const show = () =>
    load((signal) =>
      receipts(
        place,
        choice.value === "all"
          ? { contains: [...antecedent, ...consequent] }
          : { contains: antecedent, excludes: consequent },
        signal,
      ),
    );
  /** @type {[string, string][]} */
  const options = [["all", "Baskets with all of these"]];
  // `excludes` leaves out a basket with any of its items, which is the exception only for one.
  if (consequent.length === 1) options.push(["missed", `Those that lack ${lacking}`]);
  const choice = select(null, options, count ? "all" : "missed", {
    "aria-label": "Receipts",
    change: show,
  });
  show();
  return section("Receipts", options.length > 1 && h("div", {}, choice), node);
}
