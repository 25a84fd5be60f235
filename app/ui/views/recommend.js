// Trying a basket on a job's rules, and building a recommender.

import { go, here, jobAddress, ruleAddress } from "../core/address.js";
import { send } from "../core/api.js";
import { card, fill, h, note } from "../core/dom.js";
import { selectionOf } from "../core/jobs.js";
import { written } from "../parts/columns.js";
import { form } from "../parts/forms.js";
import { itemName, itemSearch, removable, sidesOf, together } from "../parts/items.js";
import { slot } from "../parts/messages.js";
import { earlier } from "../parts/others.js";
import { evaluationForm } from "./evaluation.js";

const SUGGESTIONS = 8;

/**
 * @param {JobPlace} place
 * @returns {Promise<View>}
 */
export async function recommend(place) {
  const { job, signal } = place;
  const { node, load } = slot(signal);
  const tags = h("div", { class: "row" });
  /** @type {string[]} */
  let basket = [];
  const add = (/** @type {Item} */ { item }) =>
    go(here({ basket: [...new Set([...basket, item])] }));

  /** @param {URLSearchParams} query */
  function update(query) {
    basket = query.getAll("basket");
    const without = (/** @type {string} */ item) => basket.filter((other) => other !== item);
    fill(
      tags,
      basket.map((item) =>
        removable(itemName(place, { item }), () => go(here({ basket: without(item) }))),
      ),
    );
    return load(async (signal) => {
      const asked = { baskets: [basket], limit: SUGGESTIONS, fallback: "popular" };
      /** @type {{ results: Suggestion[][] }} */
      const { results } = await send("POST", `${job.links.self}/recommendations`, asked, signal);
      const entries = results[0]?.map((each) => suggestion(place, each, add));
      return [
        h("h3", {}, basket.length ? "Suggest next" : "With an empty basket, the best sellers"),
        h("ol", { class: "suggestions" }, entries),
      ];
    });
  }

  const [testing, before] = await Promise.all([
    evaluationForm(place),
    earlier(place, "evaluation", "Earlier evaluations"),
    update(place.query),
  ]);
  const content = h(
    "div",
    { class: "pair" },
    card("Try a basket", itemSearch(place, "Add an item to the basket", add), tags, node),
    h(
      "div",
      { class: "stack" },
      job.kind !== "recommender" && building(place),
      card("How good are its suggestions?", testing),
      before,
    ),
  );
  return { content, update };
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
function building({ job, datasetId }) {
  async function build() {
    const built = await send("POST", `/v1/datasets/${datasetId}/recommender`, selectionOf(job));
    go(here().replace(/^[^?]*/, `${jobAddress(built)}/recommend`));
  }
  return card(
    "Cover every item",
    note(
      "These suggestions come from this job’s rules alone. A recommender has the best partners " +
        "of every item, with nothing to tune.",
    ),
    form("Build a recommender", build),
  );
}
