// The panel that a rule or an item opens in: beside the view if there is room, or else over it.

import { current, go, here } from "../core/address.js";
import { button, fill, h } from "../core/dom.js";
import { later } from "../parts/messages.js";
import { itemPanel } from "./item.js";
import { rulePanel } from "./rule.js";

const ROOMY = matchMedia("(width >= 1400px)");
const dialog = h("dialog", { "aria-label": "Details" });
dialog.addEventListener("cancel", () => go(here()));
document.body.append(dialog);
let leave = new AbortController();

/**
 * Opens the panel that the address names, or closes the one that is open.
 * @param {Place | undefined} place
 */
export function showPanel(place) {
  const { rule, item } = current().panel;
  for (const link of document.querySelectorAll("main a.rule")) {
    link.ariaCurrent = link.getAttribute("href") === location.hash ? "true" : null;
  }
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
  if (!dialog.open) {
    dialog.setAttribute("closedby", ROOMY.matches ? "closerequest" : "any");
    if (ROOMY.matches) dialog.show();
    else dialog.showModal();
  }
  close.focus();
}
