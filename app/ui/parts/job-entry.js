// A job in a line or two, for lists and headings.

import { jobAddress } from "../core/address.js";
import { h } from "../core/dom.js";
import { dateAndTime } from "../core/formatting.js";
import { excludedItems } from "../core/jobs.js";
import { jobDetails, listOf } from "../core/labels.js";
import { itemName } from "./items.js";

/** @param {...Child} parts Empty ones are left out. */
export const joinWithDots = (...parts) =>
  parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]);

/**
 * A job's details, with the items that it was asked about.
 * @param {Job} job
 * @param {number} maxItems The items to name in each list.
 * @returns {Child[]}
 */
export function jobDetailsWithItems(job, maxItems = 3) {
  const source = { items: String(job.links.items), profile: job.dataset, job };
  /** @type {(words: string, values: Fields[string]) => Child} */
  function itemList(words, values) {
    const items = listOf(values);
    const named = items
      .slice(0, maxItems)
      .map((item, index) => [index > 0 && ", ", itemName(source, { item })]);
    const rest = items.length - named.length;
    return named.length > 0 && [words, named, rest > 0 && ` and ${rest} more`];
  }
  return [
    ...jobDetails(job),
    itemList("with ", job.parameters.must_contain),
    itemList("starting from ", job.parameters.antecedent_items),
    itemList("leading to ", job.parameters.consequent_items),
    itemList("without ", excludedItems(job)),
  ];
}

/**
 * A link to a job.
 * @param {Job} job
 * @param {string} title
 * @param {string[]} details
 */
export const jobEntry = (job, title, details) =>
  h(
    "a",
    { class: "entry", href: jobAddress(job) },
    h("strong", {}, title),
    h(
      "small",
      {},
      joinWithDots(...details, ...jobDetailsWithItems(job), dateAndTime(job.created_at)),
    ),
  );
