// Trying a basket, or a customer, on a job's rules.

import { addressWith, navigate, ruleAddress } from "../core/address.js";
import { get, hasCode, send } from "../core/api.js";
import { card, h, newId, note, setChildren } from "../core/dom.js";
import { countOf } from "../core/formatting.js";
import { excludedItems } from "../core/jobs.js";
import { listOf } from "../core/labels.js";
import { commonestValues } from "../parts/categories.js";
import { field } from "../parts/forms.js";
import {
  itemName,
  itemSearch,
  joinWithAnd,
  namesOf,
  removableTag,
  sideNames,
} from "../parts/items.js";
import { formatMeasure, hasSubstitutes } from "../parts/measures.js";
import { asyncSlot, notice } from "../parts/messages.js";
import { earlierJobsCard } from "../parts/other-data.js";
import { evaluationForm } from "./evaluation.js";
import { firstRecommenderOffer, personalOffer, rebuildOffer } from "./recommender-building.js";

const SUGGESTIONS = 10;
const OFFERED_CUSTOMERS = 50;

/**
 * @param {JobContext} context
 * @returns {Promise<View>}
 */
export async function recommendView(context) {
  const { job, signal } = context;
  const { node, load } = asyncSlot(signal);
  const basket = itemsInAddress(context, "basket", "Add an item to the basket");
  const excluded = itemsInAddress(context, "exclude", "Never suggest, such as postage");
  const customers = job.parameters.personal ? customerInAddress(context) : undefined;
  const isRecommender = job.kind === "recommender";
  const builtWithout = excludedItems(job);
  const unsaved = h("div");

  /** @param {URLSearchParams} query */
  function update(query) {
    const items = basket.update(query);
    const exclude = excluded.update(query);
    const typed = customers?.update(query);
    const isUnsaved = exclude.some((item) => !builtWithout.includes(item));
    setChildren(
      unsaved,
      isUnsaved &&
        (isRecommender
          ? rebuildOffer(context)
          : note("A recommender that you build here will never suggest these.")),
    );
    return load(async (signal) => {
      const { customer, about } = typed ? await findCustomer(context, typed, signal) : {};
      const fallback = hasSubstitutes(job) ? undefined : "popular";
      const body = { baskets: [items], exclude, customer, limit: SUGGESTIONS, fallback };
      /** @type {{ results: Suggestion[][] }} */
      const { results } = await send("POST", `${job.links.self}/recommendations`, body, signal);
      const [suggestions = []] = results;
      const names = namesOf(
        suggestions.map(({ item }) => item),
        suggestions.map(({ label }) => label ?? null),
      );
      const advice = isRecommender ? "" : " A recommender has partners for every item.";
      return [
        about,
        h("h3", {}, suggestionsTitle(job, items, suggestions)),
        items.length > 0 &&
          !suggestions.some(({ rule }) => rule) &&
          !customer &&
          notice(`No rule of this job starts from this basket.${advice}`),
        h(
          "ol",
          { class: "suggestions" },
          suggestions.map((each, index) =>
            suggestion(context, { ...each, label: names[index] }, basket.add),
          ),
        ),
      ];
    });
  }

  const [evaluationControls, earlierCard] = await Promise.all([
    !hasSubstitutes(job) && evaluationForm(context),
    earlierJobsCard(context, "evaluation", "Earlier evaluations"),
    update(context.query),
  ]);
  const builtWithoutNote =
    builtWithout.length > 0 &&
    note(
      "It never suggests ",
      builtWithout.map((item, index) => [index > 0 && ", ", itemName(context, { item })]),
      ".",
    );
  const content = [
    !isRecommender && firstRecommenderOffer(context),
    h(
      "div",
      { class: "pair" },
      card(
        customers ? "Try a basket or a customer" : "Try a basket",
        customers?.content,
        basket.content,
        node,
        excluded.content,
        unsaved,
        builtWithoutNote,
      ),
      h(
        "div",
        { class: "stack" },
        evaluationControls && card("How good are its suggestions?", evaluationControls),
        isRecommender && personalOffer(context),
        earlierCard,
      ),
    ),
  ];
  return { content, update };
}

/** A suggestion that comes from the customer's own purchases has a score, but no rule. */
const isOwnItem = (/** @type {Suggestion} */ { rule, score }) => !rule && Boolean(score);

/** @type {(job: Job, basket: string[], suggestions: Suggestion[]) => string} */
function suggestionsTitle(job, basket, suggestions) {
  if (hasSubstitutes(job)) return basket.length ? "Offer instead" : "Add what is out of stock";
  if (basket.length) return "Suggest next";
  return suggestions.some(isOwnItem)
    ? "What they are likely to buy next"
    : "With an empty basket, the best sellers";
}

/**
 * A field for the customer, whom the address holds.
 * @param {ViewContext} context
 */
function customerInAddress(context) {
  const column = String(context.profile.read_as.customer_column);
  const offered = h("datalist", { id: newId() });
  commonestValues(context, column, OFFERED_CUSTOMERS).then((values) =>
    setChildren(
      offered,
      values.map((value) => h("option", { value })),
    ),
  );
  const input = h("input", {
    list: offered.id,
    autocomplete: "off",
    placeholder: `Anyone, or a value of ${column}`,
    change: ({ target }) => navigate(addressWith({ customer: target.value.trim() })),
  });

  /** @param {URLSearchParams} query */
  function update(query) {
    input.value = query.get("customer") ?? "";
    return input.value || undefined;
  }
  return { content: [field("customer", input, { label: "Customer" }), offered], update };
}

/**
 * A customer as the data spells them, such as 17850.0 for 17850, and a few words about them. The API
 * gives an unknown customer what anyone would get, without saying so.
 * @param {ViewContext} context
 * @param {string} typed
 * @param {AbortSignal} signal
 * @returns {Promise<{ customer: string, about?: Child }>}
 */
async function findCustomer({ job, profile, transactions }, typed, signal) {
  const column = String(profile.read_as.customer_column);
  const where = [...listOf(job?.parameters.where), `${column}=${typed}`];
  const query = { where, columns: column, show_items: false, limit: 1 };
  try {
    /** @type {Page<Receipt>} */
    const { results, total } = await get(transactions, query, signal);
    const customer = results[0]?.columns?.[column];
    if (customer)
      return { customer, about: note(`This customer has ${countOf(total, "basket")}.`) };
  } catch (error) {
    // A recommender outlives its data set.
    if (hasCode(error, "not_found")) return { customer: typed };
    // This is the answer to a condition that keeps nothing.
    if (!hasCode(error, "invalid_parameter")) throw error;
  }
  const about = notice(
    `No basket is known of “${typed}”, so these are the suggestions for anyone.`,
  );
  return { customer: typed, about };
}

/**
 * A search box and the items picked in it, which the address holds.
 * @param {ViewContext} context
 * @param {string} name
 * @param {string} placeholder
 */
function itemsInAddress(context, name, placeholder) {
  const tags = h("div", { class: "row" });
  /** @type {string[]} */
  let items = [];
  const add = (/** @type {Item} */ { item }) => navigate(addressWith({ [name]: [...items, item] }));
  const drop = (/** @type {string} */ item) =>
    navigate(addressWith({ [name]: items.filter((each) => each !== item) }));

  /** @param {URLSearchParams} query */
  function update(query) {
    items = query.getAll(name);
    setChildren(
      tags,
      items.map((item) => removableTag(itemName(context, { item }), () => drop(item))),
    );
    return items;
  }
  return { content: [itemSearch(context, placeholder, add, () => items), tags], add, update };
}

/** @type {(job: Job, entry: Suggestion) => Child} */
function reasonFor(job, entry) {
  const { rule } = entry;
  if (!rule) return isOwnItem(entry) ? "They have bought it before" : "A best seller";
  const source = joinWithAnd(sideNames(rule)[0]);
  if (hasSubstitutes(job)) return `In place of ${source}`;
  const words = `In ${formatMeasure(rule, "confidence")} of baskets with ${source}`;
  return h("a", { href: ruleAddress(rule) }, words);
}

/**
 * @param {JobContext} context
 * @param {Suggestion} entry
 * @param {(item: Item) => void} add
 */
function suggestion(context, entry, add) {
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("strong", {}, itemName(context, entry)),
      h("small", {}, reasonFor(context.job, entry)),
    ),
    h("button", { type: "button", click: () => add(entry), "data-key": "add" }, "Add"),
  );
}
