// The items that go with an item, avoid it, replace it or follow it. They are found in all the
// selected baskets, and not only in the job's rules.

import { itemAddress, jobAddress, ruleKey } from "../core/address.js";
import { get } from "../core/api.js";
import { h, note } from "../core/dom.js";
import { countOf, integer, percent } from "../core/formatting.js";
import { listAll, runJob, withTemporaryJob } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { clearCategories } from "../parts/categories.js";
import { chips, sideNames } from "../parts/items.js";
import {
  measureColumn,
  measureColumns,
  SEQUENCE_MEASURES,
  SUBSTITUTE_MEASURES,
} from "../parts/measures.js";
import { asyncContent } from "../parts/messages.js";
import { plainTable } from "../parts/table.js";

const MAX_PARTNERS = 8;

/** @typedef {import("../parts/columns.js").RowColumn} RowColumn */

/**
 * What a question about an item keeps of its job.
 * @param {Job | undefined} job
 * @param {string} item It counts even if the job left it out.
 * @returns {Fields}
 */
function scopeOf(job, item) {
  const { where, basket_by, level, max_basket_size, exclude_items } = job?.parameters ?? {};
  const others = listOf(exclude_items).filter((other) => other !== item);
  return { where, basket_by, level, max_basket_size, exclude_items: others };
}

/** @type {(rule: Row, item: string) => boolean} */
const comesFirst = (rule, item) => rule.antecedent?.[0] === item;

/**
 * The column of each pair's other item.
 * @param {string} item
 * @returns {RowColumn}
 */
const partnerColumn = (item) => ({
  title: "Item",
  isText: true,
  cell(rule) {
    const side = comesFirst(rule, item) ? 1 : 0;
    const other = String([rule.antecedent, rule.consequent][side]?.[0]);
    const name = other === item ? "The same again" : chips(sideNames(rule)[side]);
    return h("a", { class: "rule", href: itemAddress(other) }, name);
  },
});

/** @type {(job: Job, query: Fields, signal: AbortSignal) => Promise<Row[]>} */
const firstRules = async ({ links }, query, signal) =>
  links.rules ? (await get(links.rules, { ...query, limit: MAX_PARTNERS }, signal)).results : [];

/**
 * @param {ViewContext} context
 * @param {string} item
 * @param {"positive" | "negative"} direction
 */
export function partners(context, item, direction) {
  const { add_items, given, chance, top_rules } = context.job?.parameters ?? {};
  const fields = {
    ...scopeOf(context.job, item),
    ...(top_rules ? { given, chance } : {}),
    add_items,
    dataset_id: context.datasetId,
    must_contain: item,
    top_rules: MAX_PARTNERS,
    top_k: 1,
    max_length: 2,
    direction,
  };
  /** @param {Row} rule */
  const ownCount = (rule) =>
    comesFirst(rule, item) ? rule.antecedent_count : rule.consequent_count;
  /** @type {RowColumn[]} */
  const columns = [
    partnerColumn(item),
    { title: "Baskets", cell: (rule) => integer(rule.count) },
    { ...measureColumn("expected"), term: undefined },
    {
      title: "How often",
      help: "Of the baskets with this item, the share that has the other too",
      cell: (rule) => percent(rule.count / Number(ownCount(rule))),
    },
  ];
  const isPositive = direction === "positive";
  /** @param {AbortSignal} signal */
  async function find(signal) {
    const mine = (/** @type {Fields} */ more) =>
      withTemporaryJob("/v1/jobs", { ...fields, ...more }, signal, (job) =>
        firstRules(job, {}, signal),
      );
    // Pairs within the item's narrowest category say the most, and others would crowd them out.
    const within = isPositive ? undefined : clearCategories(context).at(-1);
    const [all, sameCategory] = await Promise.all([mine({}), within ? mine({ within }) : []]);
    const others = all.filter((rule) => !sameCategory.map(ruleKey).includes(ruleKey(rule)));
    if (!(others.length || sameCategory.length))
      return note(`No item ${isPositive ? "goes with" : "avoids"} it by more than chance.`);
    const explanation =
      "These meet it less often than chance would have it. Often they suit other shoppers, or other trips.";
    return [
      sameCategory.length > 0 && [note("In its own category:"), plainTable(columns, sameCategory)],
      others.length > 0 && [!isPositive && note(explanation), plainTable(columns, others)],
      all.length === MAX_PARTNERS && note(`Only the ${MAX_PARTNERS} strongest are shown.`),
    ];
  }
  return asyncContent(context.signal, find, "Counting…");
}

/**
 * The job that has every item's substitutes. It is slow to make, so it is kept and used again.
 * @param {ViewContext} context
 * @param {Fields} scope
 * @param {AbortSignal} signal
 */
async function substitutesJob({ datasetId, job }, scope, signal) {
  if (job?.parameters.goal === "substitutes") return job;
  const fields = { ...scope, within: undefined, goal: "substitutes" };
  const query = { kind: "recommender", status: "succeeded", dataset_id: datasetId };
  /** @type {Job[]} */
  const earlier = await listAll("/v1/jobs", query, signal);
  const isAlike = (/** @type {Job} */ { parameters }) =>
    Object.entries(fields).every(
      ([name, value]) => JSON.stringify(listOf(parameters[name])) === JSON.stringify(listOf(value)),
    );
  return earlier.find(isAlike) ?? runJob(`/v1/datasets/${datasetId}/recommender`, fields, signal);
}

/**
 * @param {ViewContext} context
 * @param {string} item
 */
export function substitutes(context, item) {
  /** @param {AbortSignal} signal */
  async function find(signal) {
    const job = await substitutesJob(context, scopeOf(context.job, item), signal);
    const rules = await firstRules(job, { antecedent_contains: item }, signal);
    const all = h("a", { href: `${jobAddress(job)}/rules` }, "See every item’s substitutes");
    if (!rules[0]) return note("Nothing was found to replace it. ", all, ".");
    const likeness = context.profile.read_as.customer_column
      ? "keep the same company, or the same customers buy them"
      : "keep the same company";
    return [
      note(`These are seldom bought with it, but ${likeness}. Their names play no part.`),
      plainTable([partnerColumn(item), ...measureColumns(rules[0], SUBSTITUTE_MEASURES)], rules),
      note(all, "."),
    ];
  }
  return asyncContent(context.signal, find, "Comparing all the items, which is done only once…");
}

/**
 * @param {ViewContext} context
 * @param {string} item
 */
export function boughtLater(context, item) {
  const { exclude_items, basket_by, max_basket_size, ...scope } = scopeOf(context.job, item);
  // Regrouped baskets may have no one day, and a limit on their size would not fit the file's own.
  const size = listOf(basket_by).length ? {} : { max_basket_size };
  const fields = { ...scope, ...size, must_contain: item };
  /** @param {AbortSignal} signal */
  const find = (signal) =>
    withTemporaryJob(`/v1/datasets/${context.datasetId}/sequences`, fields, signal, async (job) => {
      const query = { antecedent_contains: item, excludes: exclude_items };
      const rules = await firstRules(job, query, signal);
      const days = countOf(Number(job.parameters.days), "day");
      if (!rules[0]) {
        const fewest = countOf(Number(job.parameters.min_count), "customer");
        return note(`No item was bought within ${days} after it by ${fewest} or more.`);
      }
      const shown = ["count", "median_days", "reverse_count"];
      const numbers = measureColumns(rules[0], SEQUENCE_MEASURES, shown);
      const buyers = countOf(Number(rules[0].antecedent_count), "customer");
      return [
        note(
          `What its ${buyers} bought in the next ${days}. Where about as many bought the two in the other order, it is only habit.`,
        ),
        plainTable([partnerColumn(item), ...numbers], rules),
      ];
    });
  return asyncContent(context.signal, find, "Counting…");
}
