// The panel that a rule or an item opens in, over the view.

import { current, go, here } from "../core/address.js";
import { button, fill, h } from "../core/dom.js";
import { later } from "../parts/messages.js";
import { itemPanel } from "./item.js";
import { rulePanel } from "./rule.js";

const dialog = h("dialog", { "aria-label": "Details", closedby: "any" });
dialog.addEventListener("cancel", () => go(here()));
document.body.append(dialog);
let leave = new AbortController();

/**
 * Opens the panel that the address names, or closes the one that is open.
 * @param {Place | undefined} place
 */
export function showPanel(place) {
  const { rule, item } = current().panel;
  leave.abort();
  leave = new AbortController();
  if (!place || (rule === null && item === null)) return dialog.close();
  const own = { ...place, signal: leave.signal };
  const content = later(leave.signal, () =>
    item === null ? rulePanel(own, String(rule)) : itemPanel(own, item),
  );
  const close = button("×", () => go(here()), { class: "close", "aria-label": "Close" });
  fill(dialog, close, content);
  dialog.scrollTop = 0;
  if (!dialog.open) dialog.showModal();
  close.focus();
}
