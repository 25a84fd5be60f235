// The panel that a rule or an item opens in: beside the view if there is room, or else over it.

import { addressWith, currentAddress, navigate } from "../core/address.js";
import { button, h, setChildren } from "../core/dom.js";
import { asyncContent } from "../parts/messages.js";
import { itemPanel } from "./item-panel.js";
import { rulePanel } from "./rule-panel.js";

const ROOMY = matchMedia("(width >= 1400px)");
const dialog = h("dialog", { "aria-label": "Details" });
dialog.addEventListener("cancel", () => navigate(addressWith()));
document.body.append(dialog);
let leave = new AbortController();

/**
 * Opens the panel that the address names, or closes the one that is open.
 * @param {ViewContext | undefined} context
 */
export function showPanel(context) {
  const { rule, item } = currentAddress().panel;
  for (const link of document.querySelectorAll("main a.rule")) {
    link.ariaCurrent = link.getAttribute("href") === location.hash ? "true" : null;
  }
  leave.abort();
  leave = new AbortController();
  if (!context || (rule === null && item === null)) return dialog.close();
  const own = { ...context, signal: leave.signal };
  const content = asyncContent(leave.signal, () =>
    item === null ? rulePanel(own, String(rule)) : itemPanel(own, item),
  );
  const close = button("×", () => navigate(addressWith()), {
    class: "close",
    "aria-label": "Close",
  });
  setChildren(dialog, close, content);
  dialog.scrollTop = 0;
  if (!dialog.open) {
    dialog.setAttribute("closedby", ROOMY.matches ? "closerequest" : "any");
    if (ROOMY.matches) dialog.show();
    else dialog.showModal();
  }
  close.focus();
}
