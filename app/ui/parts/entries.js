// A job in a line or two, for lists and headings.

import { jobAddress } from "../core/address.js";
import { h } from "../core/dom.js";
import { moment } from "../core/numbers.js";
import { jobDetails, listOf } from "../core/words.js";
import { itemName } from "./items.js";

/** @param {...Child} parts Those that are there, with dots between them. */
export const dotted = (...parts) =>
  parts.filter(Boolean).map((part, at) => [at > 0 && " · ", part]);

/**
 * A job's details, with the items that it was asked about.
 * @param {Job} job
 * @param {number} most The items to name in each list.
 * @returns {Child[]}
 */
export function particulars(job, most = 3) {
  const source = { items: String(job.links.items), profile: job.dataset };
  /** @type {(words: string, name: string) => Child} */
  function about(words, name) {
    const items = listOf(job.parameters[name]);
    const told = items
      .slice(0, most)
      .map((item, at) => [at > 0 && ", ", itemName(source, { item })]);
    const rest = items.length - told.length;
    return told.length > 0 && [words, told, rest > 0 && ` and ${rest} more`];
  }
  return [
    ...jobDetails(job),
    about("with ", "must_contain"),
    about("leading to ", "consequent_items"),
    about("without ", "exclude_items"),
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
    h("small", {}, dotted(...details, ...particulars(job), moment(job.created_at))),
  );
