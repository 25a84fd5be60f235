// Rules that the user has ticked. The browser keeps their ids, and the filter `only` shows them.

import { addressWith, currentAddress, navigate, ruleKey, withQuery } from "../core/address.js";
import { button, h, note, setChildren } from "../core/dom.js";
import { countOf } from "../core/formatting.js";
import { joinWithAnd, sideNames } from "./items.js";

// So many ids fit in an address, also behind a proxy.
const MAX_RULES = 100;
const TAB_KEY = "basketry-tab";

/** @param {Job} job */
const storageKey = (job) => `basketry-shortlist-${job.id}`;

/** @type {(from: Job, to: Job) => void} */
export function copyShortlist(from, to) {
  const rules = localStorage.getItem(storageKey(from));
  if (rules) localStorage.setItem(storageKey(to), rules);
}

/**
 * Marks the addresses at which this tab shows the user's shortlist. Anywhere else, such an address
 * is a link to the rules that it names, and has nothing to do with the reader's own shortlist.
 */
function tabMark() {
  const mark = sessionStorage.getItem(TAB_KEY) ?? Math.random().toString(36).slice(2, 10);
  sessionStorage.setItem(TAB_KEY, mark);
  return mark;
}

export const isOwnShortlistShown = () => currentAddress().query.get("shortlist") === tabMark();

/** @param {JobContext} context */
export function shortlist({ job, signal }) {
  const key = storageKey(job);
  /** @returns {string[]} */
  const ticked = () => JSON.parse(localStorage.getItem(key) ?? "[]");
  const shown = () => currentAddress().query.getAll("only");
  /** @param {string[]} only */
  const showing = (only) => ({ only, shortlist: only.length ? tabMark() : null });
  const link = h("a", { class: "button" });
  const offer = h("a", { class: "button" });

  /** Both links keep the order that is showing. */
  function update() {
    const only = ticked();
    link.hidden = !only.length;
    offer.hidden = !only.length || isOwnShortlistShown();
    const { path, query } = currentAddress();
    link.href = offer.href = withQuery(`#${path}`, { ...showing(only), sort: query.get("sort") });
    setChildren(link, `Shortlist (${only.length})`);
    setChildren(offer, `Take only the ${only.length} on the shortlist`);
    // Rows and downloads follow the address, which is out of date after a tick, or after Back.
    if (isOwnShortlistShown() && String(shown()) !== String(only)) {
      location.replace(addressWith(showing(only)));
    }
  }
  addEventListener("storage", update, { signal });

  /**
   * @param {string[]} rules
   * @returns {boolean} Whether they fit.
   */
  function save(rules) {
    if (rules.length > MAX_RULES) {
      alert(`A shortlist holds ${MAX_RULES} rules. For more, use the filters.`);
      return false;
    }
    if (rules.length) localStorage.setItem(key, JSON.stringify(rules));
    else localStorage.removeItem(key);
    update();
    return true;
  }

  /** @param {Row} rule */
  function checkboxCell(rule) {
    // Release 0.2.0 kept each rule by its items.
    const isThis = (/** @type {string} */ kept) => kept === rule.id || kept === ruleKey(rule);
    function change() {
      const others = ticked().filter((kept) => !isThis(kept));
      if (!save(box.checked ? [...others, String(rule.id)] : others)) box.checked = false;
    }
    const box = h("input", {
      type: "checkbox",
      checked: ticked().some(isThis),
      "aria-label": `Shortlist ${sideNames(rule).map(joinWithAnd).join(" → ")}`,
      change,
    });
    return h("label", { class: "tick" }, box);
  }

  function addShown() {
    if (save([...new Set([...ticked(), ...shown()])])) navigate(link.hash);
  }

  /** @param {number} found How many of the address's rules are showing. */
  function remark(found) {
    const [words, action] = isOwnShortlistShown()
      ? [
          "Download gives just these rules, as a file or a report. To share them, send this page’s address. ",
          button("Empty the shortlist", () => save([]), { class: "link" }),
        ]
      : [
          `This link names ${countOf(shown().length, "rule")}. Your own shortlist stays as it is. `,
          button("Add them to it", addShown, { class: "link" }),
        ];
    const lacking = `Of the ${shown().length} that were ticked, this job and its filters have only ${found}. `;
    return note(found < shown().length && lacking, words, action);
  }

  /** @type {import("./columns.js").RowColumn} */
  const column = {
    title: "Shortlist",
    help: "Tick the rules that you want to download",
    cell: checkboxCell,
  };
  return { link, offer, update, column, remark };
}
