// Baskets with a blank customer, each of which the measures count as a customer of its own.

import { withQuery } from "../core/address.js";
import { get } from "../core/api.js";
import { h, note } from "../core/dom.js";
import { countOf } from "../core/formatting.js";
import { listOf } from "../core/labels.js";

/**
 * Says how many of the baskets with these items have no customer, if any has none.
 * @param {ViewContext} context
 * @param {string[]} contains
 */
export function anonymousBasketsNote({ job, profile, transactions, signal }, contains = []) {
  const column = profile.read_as.customer_column;
  // A regrouped basket can be several customers'.
  if (!column || listOf(job?.parameters.basket_by).length) return undefined;
  const box = h("div");
  const path = withQuery(transactions, { contains, limit: 1 });
  get(`${path}&${new URLSearchParams({ where: `${column}=` })}`, {}, signal).then(
    (/** @type {Page<Receipt>} */ { total }) => {
      if (!total) return;
      const baskets = countOf(total, "basket");
      box.append(note(`Each basket with no ${column} counts as one customer: ${baskets} here.`));
    },
    // The job's data set may have been deleted.
    () => {},
  );
  return box;
}
