// Names, which keep a job or a data set, and which scripts use in place of its id.

import { remove, send } from "./api.js";

/** @param {string} name */
const namePath = (name) => `/v1/names/${encodeURIComponent(name)}`;

/**
 * Names are used in addresses, so spaces and punctuation become dashes.
 * @param {string} typed
 */
export const toName = (typed) =>
  typed
    .normalize("NFC")
    .replace(/[^\p{L}\p{N}\p{Mn}\p{Mc}._-]+/gu, "-")
    .replace(/^-+|-+$/g, "") || typed;

/**
 * Gives a job or a data set these names, and so takes them from whatever had them.
 * @param {Pick<Resource, "id">} resource
 * @param {string[]} names
 */
export async function assignNames({ id }, names) {
  for (const name of names) await send("PUT", namePath(name), { id });
}

/** @param {string[]} names */
export async function removeNames(names) {
  for (const name of names) await remove(namePath(name));
}
