// The items that go with an item, avoid it, replace it or follow it. They are found in all the
// selected baskets, and not only in the job's rules.

import { itemAddress, jobAddress, ruleKey } from "../core/address.js";
import { get, ProblemError, pageError, send } from "../core/api.js";
import { h, note } from "../core/dom.js";
import { countOf, integer, percent } from "../core/formatting.js";
import { isUnfinished, listAll, waitUntilEnded, withTemporaryJob } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { clearCategories } from "../parts/categories.js";
import { chips, namesOf } from "../parts/items.js";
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
 * A table of pairs with this item, each by its other item.
 * @param {string} item
 * @param {Row[]} pairs
 * @param {RowColumn[]} numbers
 */
function partnerTable(item, pairs, numbers) {
  const others = pairs.map((rule) =>
    comesFirst(rule, item)
      ? { code: String(rule.consequent?.[0]), label: rule.consequent_labels?.[0] ?? null }
      : { code: String(rule.antecedent?.[0]), label: rule.antecedent_labels?.[0] ?? null },
  );
  const codes = others.map(({ code }) => code);
  const names = namesOf(
    codes,
    others.map(({ label }) => label),
  );
  /** @param {Row} rule */
  function cell(rule) {
    const index = pairs.indexOf(rule);
    const name = codes[index] === item ? "The same again" : chips([String(names[index])]);
    return h("a", { class: "rule", href: itemAddress(String(codes[index])) }, name);
  }
  return plainTable([{ title: "Item", isText: true, cell }, ...numbers], pairs);
}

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
      sameCategory.length > 0 && [
        note("In its own category:"),
        partnerTable(item, sameCategory, columns),
      ],
      others.length > 0 && [!isPositive && note(explanation), partnerTable(item, others, columns)],
      all.length === MAX_PARTNERS && note(`Only the ${MAX_PARTNERS} strongest are shown.`),
    ];
  }
  return asyncContent(context.signal, find, "Counting…");
}

/**
 * The job that has every item's substitutes. It is slow to make, so it goes on when the panel is
 * closed, and is kept to be used again.
 * @param {ViewContext} context
 * @param {Fields} scope
 * @param {AbortSignal} signal
 * @returns {Promise<Job>}
 */
async function substitutesJob({ datasetId, job }, scope, signal) {
  if (job?.parameters.goal === "substitutes") return job;
  const fields = { ...scope, goal: "substitutes" };
  const query = { kind: "recommender", dataset_id: datasetId };
  /** @type {Job[]} */
  const earlier = await listAll("/v1/jobs", query, signal);
  const isAlike = (/** @type {Job} */ { parameters }) =>
    Object.entries(fields).every(
      ([name, value]) => JSON.stringify(listOf(parameters[name])) === JSON.stringify(listOf(value)),
    );
  return (
    earlier.filter((each) => each.result || isUnfinished(each)).find(isAlike) ??
    send("POST", `/v1/datasets/${datasetId}/recommender`, { ...fields, per_item: MAX_PARTNERS })
  );
}

/**
 * @param {ViewContext} context
 * @param {string} item
 */
export function substitutes(context, item) {
  const words = "Comparing all the items, which is done only once…";
  /** @param {Job} job */
  const showProgress = ({ progress: { stage, fraction } }) =>
    stage === "mine" &&
    node.firstElementChild?.replaceChildren(`${words} ${integer(100 * fraction)}%`);

  /** @param {AbortSignal} signal */
  async function find(signal) {
    // Across categories, an item that everyone buys resembles every other such item.
    const scope = { ...scopeOf(context.job, item), within: clearCategories(context).at(-1) };
    const started = await substitutesJob(context, scope, signal);
    const job = await waitUntilEnded(started, signal, showProgress);
    if (!job.result)
      throw job.error ? new ProblemError(job.error) : pageError("It was cancelled", "Try again.");
    const rules = await firstRules(job, { antecedent_contains: item }, signal);
    const all = h("a", { href: `${jobAddress(job)}/rules` }, "See every item’s substitutes");
    if (!rules[0]) return note("Nothing was found to replace it. ", all, ".");
    const likeness = context.profile.read_as.customer_column
      ? "keep the same company, or the same customers buy them"
      : "keep the same company";
    return [
      note(
        `These meet it no more often than chance would have it, but ${likeness}. `,
        job.parameters.within
          ? `Only its own ${job.parameters.within} was searched.`
          : "Their names play no part.",
      ),
      partnerTable(item, rules, measureColumns(rules[0], SUBSTITUTE_MEASURES)),
      note(all, "."),
    ];
  }
  const node = asyncContent(context.signal, find, words);
  return node;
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
        partnerTable(item, rules, numbers),
      ];
    });
  return asyncContent(context.signal, find, "Counting…");
}
