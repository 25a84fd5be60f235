// The API's hints, each with a button that takes its advice where the page can.

import { button, h } from "../core/dom.js";
import { start } from "../core/jobs.js";
import { conditionParts, FIELDS, listOf, plain } from "../core/words.js";
import { form } from "../parts/forms.js";
import { hint } from "../parts/messages.js";
import { startingValues } from "./ask.js";

// How reading says that an item such as NONE may stand for no item.
const NO_ITEM = /^(.* is read as an item)\. If .*, send (?:where=(.*)|padding=(.*))\.$/s;

/**
 * @param {Place} place
 * @param {string} words
 * @param {string} action
 * @param {Fields | false} changes To the job's parameters.
 */
function offer(place, words, action, changes) {
  const key = `basketry-read-${place.job?.id ?? place.datasetId}-${words}`;
  if (sessionStorage.getItem(key)) return undefined;
  function dismiss() {
    sessionStorage.setItem(key, "true");
    box.remove();
  }
  const trying =
    changes && form(action, () => start("/v1/jobs", { ...changes, dataset_id: place.datasetId }));
  if (trying) trying.lastElementChild?.append(button("Dismiss", dismiss, { class: "link" }));
  const box = hint(h("p", {}, words), trying);
  return box;
}

/**
 * A job's hint, which can be tried if it names settings, as in "min_confidence=0.4".
 * @param {JobPlace} place
 * @param {string} text
 */
export function advice(place, text) {
  const named = [...text.matchAll(/\b([a-z_]+)=(\d+(?:\.\d+)?)/g)];
  const query = new URLSearchParams(
    named.flatMap(([, name = "", value = ""]) => (name in FIELDS ? [[name, value]] : [])),
  );
  // Such advice is for the job that made the rules, which gives it too.
  if (query.size && place.job.source_job_id) return undefined;
  const canTry = query.size > 0 && place.job.kind === "mining";
  return offer(place, plain(text), "Try it", canTry && startingValues({ ...place, query }));
}

/**
 * Offers to leave out each item that may stand for none, unless the job does so already.
 * @param {Place} place
 */
export function gapAdvice(place) {
  const own = startingValues({ ...place, query: new URLSearchParams() });
  const [where, excluded] = [listOf(own.where), listOf(own.exclude_items)];
  return place.profile.hints.map((text) => {
    const [, told, condition = "", padding] = NO_ITEM.exec(text) ?? [];
    const { column, value } = conditionParts(condition);
    const name = padding ?? value;
    if (!told || where.includes(condition) || excluded.includes(name)) return undefined;
    const change = place.profile.columns.some((each) => each.name === column)
      ? { where: [...where, condition] }
      : { exclude_items: [...excluded, name] };
    const words = `${told}. It may only mean that there was none.`;
    return offer(place, words, "Leave it out", { ...own, ...change });
  });
}

/**
 * All of a data set's hints. That on dates is a question of its own.
 * @param {Place} place
 */
export const readingAdvice = (place) => [
  gapAdvice(place),
  place.profile.hints
    .filter((text) => !(NO_ITEM.test(text) || text.includes("date_order=")))
    .map((text) => hint(plain(text))),
];
