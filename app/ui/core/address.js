// Addresses are fragments, such as #/jobs/ID/rules?sort=-lift, so the server never sees them.

const PANELS = ["rule", "item"];

/** @param {Fields} fields */
export function toQuery(fields) {
  const pairs = Object.entries(fields).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, String(value)]),
  );
  return new URLSearchParams(pairs.filter(([, value]) => value !== ""));
}

/**
 * A query's values by name. Only a repeated one is a list.
 * @param {URLSearchParams} query
 * @returns {Fields}
 */
export const toFields = (query) =>
  Object.fromEntries(
    [...query].map(([name, value]) => [
      name,
      query.getAll(name).length > 1 ? query.getAll(name) : value,
    ]),
  );

/**
 * A path with these fields in its query, in place of any of the same name. Null removes one.
 * @param {string} path
 * @param {Fields} fields
 */
export function withQuery(path, fields) {
  const [, basePath = "", oldQuery = ""] = /^([^?]*)\??(.*)$/s.exec(path) ?? [];
  const query = toQuery({ ...toFields(new URLSearchParams(oldQuery)), ...fields });
  return query.size ? `${basePath}?${query}` : basePath;
}

/** The current address, with the open panel's parameters apart from the view's query. */
export function currentAddress() {
  const [path = "", ...rest] = location.hash.slice(1).split("?");
  const query = new URLSearchParams(rest.join("?"));
  const panel = { rule: query.get("rule"), item: query.get("item") };
  for (const name of PANELS) query.delete(name);
  return { path: path || "/", query, panel };
}

/**
 * This view's address with these changes, and with no panel unless they name one.
 * @param {Fields} changes
 */
export const addressWith = (changes = {}) =>
  withQuery(location.hash || "#/", { rule: null, item: null, ...changes });

/** @param {string} address */
export function navigate(address) {
  location.hash = address;
}

/** Renders the view again, after its data has changed. */
export const refresh = () => dispatchEvent(new Event("refresh"));

/** @param {Pick<Job, "id">} job */
export const jobAddress = (job) => `#/jobs/${job.id}`;
/** @param {string} id */
export const datasetAddress = (id) => `#/datasets/${id}`;
/** @param {string} item */
export const itemAddress = (item) => addressWith({ item });
/** A rule as the filter `only` takes it. */
export const ruleKey = (/** @type {Row} */ rule) =>
  JSON.stringify([rule.antecedent, rule.consequent]);
/** @param {Row} rule */
export const ruleAddress = (rule) => addressWith({ rule: ruleKey(rule) });
