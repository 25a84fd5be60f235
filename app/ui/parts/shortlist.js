// Rules that the user has ticked. The browser keeps them, and the filter `only` shows them.

import { current, go, here, ruleKey, withQuery } from "../core/address.js";
import { button, fill, h, note } from "../core/dom.js";
import { sidesOf, together } from "./items.js";

// They all have to fit in an address.
const MOST_RULES = 100;

/** @param {Job} job */
const keyOf = (job) => `basketry-shortlist-${job.id}`;

/** @type {(from: Job, to: Job) => void} */
export function copyShortlist(from, to) {
  const rules = localStorage.getItem(keyOf(from));
  if (rules) localStorage.setItem(keyOf(to), rules);
}

/** @param {JobPlace} place */
export function shortlist({ job }) {
  const key = keyOf(job);
  /** @returns {string[]} */
  const ticked = () => JSON.parse(localStorage.getItem(key) ?? "[]");
  const shown = () => current().query.getAll("only");
  const link = h("a", { class: "button" });
  const offer = h("a", { class: "button" });

  /** Both links keep the order that is showing. */
  function update() {
    const only = ticked();
    link.hidden = !only.length;
    offer.hidden = !only.length || shown().length > 0;
    link.href = offer.href = withQuery(`#${current().path}`, {
      only,
      sort: current().query.get("sort"),
    });
    fill(link, `Shortlist (${only.length})`);
    fill(offer, `Take only the ${only.length} on the shortlist`);
  }

  /** @param {string[]} rules */
  function keep(rules) {
    if (rules.length) localStorage.setItem(key, JSON.stringify(rules));
    else localStorage.removeItem(key);
    update();
  }

  /** @param {Row} rule */
  function tick(rule) {
    const own = ruleKey(rule);
    const without = (/** @type {string[]} */ rules) => rules.filter((other) => other !== own);
    function change() {
      if (box.checked && ticked().length >= MOST_RULES) {
        box.checked = false;
        alert(`A shortlist holds ${MOST_RULES} rules. For more, use the filters.`);
      }
      keep([...without(ticked()), ...(box.checked ? [own] : [])]);
      // What is downloaded is what the address says.
      if (shown().length) go(here({ only: without(shown()) }));
    }
    const box = h("input", {
      type: "checkbox",
      checked: [...ticked(), ...shown()].includes(own),
      "aria-label": `Shortlist ${sidesOf(rule).map(together).join(" → ")}`,
      change,
    });
    return h("label", { class: "tick" }, box);
  }

  function empty() {
    keep([]);
    go(here({ only: null }));
  }
  return {
    link,
    offer,
    update,
    /** @type {import("./columns.js").RowColumn} */
    column: { title: "Shortlist", help: "Tick the rules that you want to download", cell: tick },
    /** @param {number} found How many of its rules are showing. */
    remark: (found) =>
      note(
        found < shown().length &&
          `Of the ${shown().length} that were ticked, this job and its filters have only ${found}. `,
        "Download gives just these rules, as a file or a report. This page’s address holds them too. ",
        button("Empty the shortlist", empty, { class: "link" }),
      ),
  };
}
