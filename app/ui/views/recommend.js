// Trying a basket on a job's rules, and building a recommender.

import {
  addressWith,
  currentAddress,
  jobAddress,
  navigate,
  ruleAddress,
  toFields,
  withQuery,
} from "../core/address.js";
import { send } from "../core/api.js";
import { card, h, setChildren } from "../core/dom.js";
import { recommenderRequest } from "../core/jobs.js";
import { form } from "../parts/forms.js";
import { itemName, itemSearch, joinWithAnd, removableTag, sideNames } from "../parts/items.js";
import { formatMeasure } from "../parts/measures.js";
import { asyncSlot, notice } from "../parts/messages.js";
import { earlierJobsCard } from "../parts/other-data.js";
import { evaluationForm } from "./evaluation.js";

const SUGGESTIONS = 10;

/**
 * @param {JobContext} context
 * @returns {Promise<View>}
 */
export async function recommendView(context) {
  const { job, signal } = context;
  const { node, load } = asyncSlot(signal);
  const basket = itemsInAddress(context, "basket", "Add an item to the basket");
  const excluded = itemsInAddress(context, "exclude", "Never suggest, such as postage");
  const isRecommender = job.kind === "recommender";

  /** @param {URLSearchParams} query */
  function update(query) {
    const items = basket.update(query);
    const exclude = excluded.update(query);
    return load(async (signal) => {
      const body = { baskets: [items], exclude, limit: SUGGESTIONS, fallback: "popular" };
      /** @type {{ results: Suggestion[][] }} */
      const { results } = await send("POST", `${job.links.self}/recommendations`, body, signal);
      const [suggestions = []] = results;
      const advice = isRecommender ? "" : " A recommender has partners for every item.";
      return [
        h("h3", {}, items.length ? "Suggest next" : "With an empty basket, the best sellers"),
        items.length > 0 &&
          !suggestions[0]?.rule &&
          notice(`No rule of this job starts from this basket.${advice}`),
        h(
          "ol",
          { class: "suggestions" },
          suggestions.map((each) => suggestion(context, each, basket.add)),
        ),
      ];
    });
  }

  const [evaluationControls, earlierCard] = await Promise.all([
    evaluationForm(context),
    earlierJobsCard(context, "evaluation", "Earlier evaluations"),
    update(context.query),
  ]);
  const content = [
    !isRecommender && buildRecommenderNotice(context),
    h(
      "div",
      { class: "pair" },
      card("Try a basket", basket.content, node, excluded.content),
      h(
        "div",
        { class: "stack" },
        card("How good are its suggestions?", evaluationControls),
        earlierCard,
      ),
    ),
  ];
  return { content, update };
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

/**
 * @param {ViewContext} context
 * @param {Suggestion} entry
 * @param {(item: Item) => void} add
 */
function suggestion(context, entry, add) {
  const { rule } = entry;
  const why = rule
    ? h(
        "a",
        { href: ruleAddress(rule) },
        `In ${formatMeasure(rule, "confidence")} of baskets with ${joinWithAnd(sideNames(rule)[0])}`,
      )
    : "A best seller";
  return h(
    "li",
    {},
    h("div", {}, h("strong", {}, itemName(context, entry)), h("small", {}, why)),
    h("button", { type: "button", click: () => add(entry), "data-key": "add" }, "Add"),
  );
}

/** @param {JobContext} context */
function buildRecommenderNotice({ job }) {
  async function build() {
    const built = await send("POST", ...recommenderRequest(job));
    navigate(withQuery(`${jobAddress(built)}/recommend`, toFields(currentAddress().query)));
  }
  const words = h(
    "p",
    {},
    h("strong", {}, "For good suggestions, start with a recommender. "),
    "It has the best partners of every item, with nothing to tune. Below, only this job’s rules are used.",
  );
  return notice(words, form("Build a recommender", build));
}
