// Rules that the user has ticked. The browser keeps them, and the filter `only` shows them.

import { addressWith, currentAddress, navigate, ruleKey, withQuery } from "../core/address.js";
import { button, h, note, setChildren } from "../core/dom.js";
import { joinWithAnd, sideNames } from "./items.js";

// A whole shortlist has to fit in an address.
const MAX_RULES = 100;

/** @param {Job} job */
const storageKey = (job) => `basketry-shortlist-${job.id}`;

/** @type {(from: Job, to: Job) => void} */
export function copyShortlist(from, to) {
  const rules = localStorage.getItem(storageKey(from));
  if (rules) localStorage.setItem(storageKey(to), rules);
}

/** @param {JobContext} context */
export function shortlist({ job }) {
  const key = storageKey(job);
  /** @returns {string[]} */
  const ticked = () => JSON.parse(localStorage.getItem(key) ?? "[]");
  const shown = () => currentAddress().query.getAll("only");
  const link = h("a", { class: "button" });
  const offer = h("a", { class: "button" });

  /** Both links keep the order that is showing. */
  function update() {
    const only = ticked();
    link.hidden = !only.length;
    offer.hidden = !only.length || shown().length > 0;
    link.href = offer.href = withQuery(`#${currentAddress().path}`, {
      only,
      sort: currentAddress().query.get("sort"),
    });
    setChildren(link, `Shortlist (${only.length})`);
    setChildren(offer, `Take only the ${only.length} on the shortlist`);
  }

  /** @param {string[]} rules */
  function save(rules) {
    if (rules.length) localStorage.setItem(key, JSON.stringify(rules));
    else localStorage.removeItem(key);
    update();
  }

  /** @param {Row} rule */
  function checkboxCell(rule) {
    const thisKey = ruleKey(rule);
    const without = (/** @type {string[]} */ rules) => rules.filter((other) => other !== thisKey);
    function change() {
      if (box.checked && ticked().length >= MAX_RULES) {
        box.checked = false;
        alert(`A shortlist holds ${MAX_RULES} rules. For more, use the filters.`);
      }
      save([...without(ticked()), ...(box.checked ? [thisKey] : [])]);
      // Downloads follow the address, so it must lose the rule too.
      if (shown().length) navigate(addressWith({ only: without(shown()) }));
    }
    const box = h("input", {
      type: "checkbox",
      checked: [...ticked(), ...shown()].includes(thisKey),
      "aria-label": `Shortlist ${sideNames(rule).map(joinWithAnd).join(" → ")}`,
      change,
    });
    return h("label", { class: "tick" }, box);
  }

  function clear() {
    save([]);
    navigate(addressWith({ only: null }));
  }
  return {
    link,
    offer,
    update,
    /** @type {import("./columns.js").RowColumn} */
    column: {
      title: "Shortlist",
      help: "Tick the rules that you want to download",
      cell: checkboxCell,
    },
    /** @param {number} found How many of its rules are showing. */
    remark: (found) =>
      note(
        found < shown().length &&
          `Of the ${shown().length} that were ticked, this job and its filters have only ${found}. `,
        "Download gives just these rules, as a file or a report. This page’s address holds them too. ",
        button("Empty the shortlist", clear, { class: "link" }),
      ),
  };
}
