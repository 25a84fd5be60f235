// One rule: its counts against chance, its money, its segments and its receipts.

import { itemAddress, ruleKey } from "../core/address.js";
import { get, refusal } from "../core/api.js";
import { bar, button, facts, fill, h, note, section } from "../core/dom.js";
import { peek } from "../core/jobs.js";
import { brief, counted, money, percent, times, whole } from "../core/numbers.js";
import { categoryOf, plainCategories } from "../parts/categories.js";
import { measureColumn, OTHER_BASKETS, SEGMENT, VERDICT } from "../parts/columns.js";
import { select } from "../parts/forms.js";
import { avoids, lookUp, sidesOf, together, withArrow } from "../parts/items.js";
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

// The part of the panel that was looked at last, which the next rule opens at.
let lastPart = "Receipts";

/**
 * @param {Place} place
 * @param {string} only The rule, as the address has it.
 */
export async function rulePanel(place, only) {
  const path = place.job?.links.rules;
  /** @type {Row | undefined} */
  const rule =
    path && (await get(path, { only, measures: "all", limit: 1 }, place.signal)).results[0];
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
    categories(place, rule),
    againstChance(rule, place.baskets, together(right)),
    typeof rule.value === "number" &&
      h(
        "section",
        {},
        facts(
          [
            ["Their money in those baskets", money(rule.value)],
            [`Of that, ${together(right)}`, money(Number(rule.consequent_value))],
          ],
          "figures",
        ),
      ),
    oneOf({
      Receipts: () => ruleReceipts(place, rule, together(right)),
      ...(canSplit(place) && { "Where it holds": () => bySegment(place, rule) }),
      "More measures": () =>
        facts(Object.entries(OTHER_MEASURES).map(([name, title]) => [title, measure(rule[name])])),
    }),
  ];
}

/**
 * A switch between parts, so that each starts in sight.
 * @param {Record<string, () => Child>} parts
 */
function oneOf(parts) {
  const content = h("div", { class: "stack" });
  const buttons = Object.keys(parts).map((title) => button(title, () => show(title)));
  /** @param {string} title */
  function show(title) {
    lastPart = title;
    for (const each of buttons) each.ariaCurrent = each.textContent === title ? "true" : null;
    fill(content, parts[title]?.());
  }
  show(lastPart in parts ? lastPart : "Receipts");
  return h("section", { class: "stack" }, h("div", { class: "switch" }, buttons), content);
}

/**
 * The categories of a rule's two sides, once they have come.
 * @param {Place} place
 * @param {Row} rule
 */
function categories(place, { antecedent = [], consequent = [] }) {
  const columns = plainCategories(place);
  if (!columns.length) return undefined;
  const line = note("…");
  /** @param {string[]} items */
  async function of(items) {
    const found = await Promise.all(items.map((item) => lookUp(place, item, columns)));
    return [...new Set(found.map((item) => categoryOf(item) || "no category"))].join(", ");
  }
  Promise.all([of(antecedent), of(consequent)]).then(([left, right]) =>
    fill(line, left === right ? `All in “${left}”` : `From “${left}” to “${right}”`),
  );
  return line;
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

/** @param {Place} place */
const canSplit = ({ job, profile }) => !job?.source_job_id && segmentOptions(profile).length > 0;

/**
 * @param {Place} place
 * @param {Row} rule
 */
function bySegment({ job, profile, signal }, rule) {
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
      const query = { only: ruleKey(rule), min_other_antecedent_count: 1, sort, limit: 10_000 };
      const { rules } = await peek(`${job?.links.self}/comparisons`, fields, signal, query);
      /** @param {string | null} cursor */
      const page = (cursor) => {
        const end = Number(cursor) + SEGMENTS_A_PAGE;
        const next_cursor = end < rules.length ? String(end) : null;
        return { results: rules.slice(Number(cursor), end), total: rules.length, next_cursor };
      };
      return pagedTable(columns, page(null), async (cursor) => page(cursor));
    });
  const choice = select(null, segmentOptions(profile), null, {
    "aria-label": "Split by",
    change: show,
  });
  show();
  return [h("div", {}, choice), node];
}

/**
 * @param {Place} place
 * @param {Row} rule
 * @param {string} lacking The name of its consequent.
 */
function ruleReceipts(place, { antecedent = [], consequent = [], count }, lacking) {
  const node = h("div", { class: "stack" });
  const all = { contains: [...antecedent, ...consequent] };
  const missed = { contains: antecedent, excludes: consequent };
  const show = () => fill(node, receipts(place, choice.value === "all" ? all : missed));
  /** @type {[string, string][]} */
  const options = [["all", "Baskets with all of these"]];
  // `excludes` leaves out a basket with any of its items, which is the exception only for one.
  if (consequent.length === 1) options.push(["missed", `Those that lack ${lacking}`]);
  const choice = select(null, options, count ? "all" : "missed", {
    "aria-label": "Which receipts",
    change: show,
  });
  show();
  return [options.length > 1 && h("div", {}, choice), node];
}
