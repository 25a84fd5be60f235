// Trying a basket on a job's rules, and building a recommender.

import {
  current,
  go,
  here,
  jobAddress,
  ruleAddress,
  toFields,
  withQuery,
} from "../core/address.js";
import { send } from "../core/api.js";
import { card, fill, h } from "../core/dom.js";
import { recommenderFor } from "../core/jobs.js";
import { form } from "../parts/forms.js";
import { itemName, itemSearch, removable, sidesOf, together } from "../parts/items.js";
import { written } from "../parts/measures.js";
import { notice, slot } from "../parts/messages.js";
import { earlier } from "../parts/others.js";
import { evaluationForm } from "./evaluation.js";

const SUGGESTIONS = 10;

/**
 * @param {JobPlace} place
 * @returns {Promise<View>}
 */
export async function recommend(place) {
  const { job, signal } = place;
  const { node, load } = slot(signal);
  const basket = itemsInAddress(place, "basket", "Add an item to the basket");
  const excluded = itemsInAddress(place, "exclude", "Never suggest, such as postage");
  const isRecommender = job.kind === "recommender";

  /** @param {URLSearchParams} query */
  function update(query) {
    const items = basket.update(query);
    const exclude = excluded.update(query);
    return load(async (signal) => {
      const asked = { baskets: [items], exclude, limit: SUGGESTIONS, fallback: "popular" };
      /** @type {{ results: Suggestion[][] }} */
      const { results } = await send("POST", `${job.links.self}/recommendations`, asked, signal);
      const [offered = []] = results;
      const cure = isRecommender ? "" : " A recommender has partners for every item.";
      return [
        h("h3", {}, items.length ? "Suggest next" : "With an empty basket, the best sellers"),
        items.length > 0 &&
          !offered[0]?.rule &&
          notice(`No rule of this job starts from this basket.${cure}`),
        h(
          "ol",
          { class: "suggestions" },
          offered.map((each) => suggestion(place, each, basket.add)),
        ),
      ];
    });
  }

  const [testing, before] = await Promise.all([
    evaluationForm(place),
    earlier(place, "evaluation", "Earlier evaluations"),
    update(place.query),
  ]);
  const content = [
    !isRecommender && building(place),
    h(
      "div",
      { class: "pair" },
      card("Try a basket", basket.content, node, excluded.content),
      h("div", { class: "stack" }, card("How good are its suggestions?", testing), before),
    ),
  ];
  return { content, update };
}

/**
 * A search box and the items picked in it, which the address holds.
 * @param {Place} place
 * @param {string} name
 * @param {string} placeholder
 */
function itemsInAddress(place, name, placeholder) {
  const tags = h("div", { class: "row" });
  /** @type {string[]} */
  let items = [];
  const add = (/** @type {Item} */ { item }) => go(here({ [name]: [...items, item] }));
  const drop = (/** @type {string} */ item) =>
    go(here({ [name]: items.filter((each) => each !== item) }));

  /** @param {URLSearchParams} query */
  function update(query) {
    items = query.getAll(name);
    fill(
      tags,
      items.map((item) => removable(itemName(place, { item }), () => drop(item))),
    );
    return items;
  }
  return { content: [itemSearch(place, placeholder, add, () => items), tags], add, update };
}

/**
 * @param {Place} place
 * @param {Suggestion} entry
 * @param {(item: Item) => void} add
 */
function suggestion(place, entry, add) {
  const { rule } = entry;
  const why = rule
    ? h(
        "a",
        { href: ruleAddress(rule) },
        `In ${written(rule, "confidence")} of baskets with ${together(sidesOf(rule)[0])}`,
      )
    : "A best seller";
  return h(
    "li",
    {},
    h("div", {}, h("strong", {}, itemName(place, entry)), h("small", {}, why)),
    h("button", { type: "button", click: () => add(entry), "data-key": "add" }, "Add"),
  );
}

/** @param {JobPlace} place */
function building({ job }) {
  async function build() {
    const built = await send("POST", ...recommenderFor(job));
    go(withQuery(`${jobAddress(built)}/recommend`, toFields(current().query)));
  }
  const words = h(
    "p",
    {},
    h("strong", {}, "For good suggestions, start with a recommender. "),
    "It has the best partners of every item, with nothing to tune. Below, only this job’s rules are used.",
  );
  return notice(words, form("Build a recommender", build));
}
