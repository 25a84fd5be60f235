// Shows the view that the address names, and the panel over it.

import { current, go, refresh } from "./core/address.js";
import { hasCode, hasSession, signOut } from "./core/api.js";
import { button, fill, h } from "./core/dom.js";
import { errorBox } from "./parts/messages.js";
import { library } from "./views/library.js";
import { showPanel } from "./views/panel.js";
import { openLink, signInView } from "./views/session.js";
import { start } from "./views/start.js";
import { datasetView, jobView } from "./views/workspace.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const signOutButton = /** @type {HTMLElement} */ (document.getElementById("sign-out"));

/** @type {{ path: string, query: string, leave: AbortController, view?: View } | undefined} */
let shown;

/**
 * @param {string} path
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
async function viewAt(path, visit) {
  const [, section, id = "", tab = ""] = path.split("/").map(encodeURIComponent);
  if (section === "jobs" && id) return jobView(id, tab, visit);
  if (section === "datasets" && id) return datasetView(id, tab, visit);
  if (section === "library") return library(visit);
  if (section === "open") return openLink(visit);
  return start(visit);
}

/**
 * @param {unknown} error
 * @returns {View}
 */
function failure(error) {
  if (hasCode(error, "unauthorized")) return signInView();
  const toLibrary = h("a", { class: "button", href: "#/library" }, "See what is in the library");
  const wayOut = hasCode(error, "not_found") ? toLibrary : button("Try again", refresh);
  return { content: h("div", { class: "narrow" }, errorBox(error, wayOut)) };
}

async function build() {
  const { path, query } = current();
  const isElsewhere = shown !== undefined && shown.path !== path;
  shown?.leave.abort();
  const own = { path, query: String(query), leave: new AbortController() };
  const { signal } = own.leave;
  shown = own;
  main.ariaBusy = "true";
  const view = await viewAt(path, { query, signal }).catch((e) => !signal.aborted && failure(e));
  if (!view || signal.aborted) return;
  shown = { ...own, view };
  main.ariaBusy = null;
  signOutButton.hidden = !hasSession();
  document.title = view.title ? `${view.title} · Basketry` : "Basketry";
  fill(main, view.content);
  if (isElsewhere) scrollTo(0, 0);
  const first = main.querySelector("[autofocus]") ?? (isElsewhere && main);
  if (first instanceof HTMLElement && !main.contains(document.activeElement)) {
    first.focus({ preventScroll: first === main });
  }
  showPanel(view.place);
}

function follow() {
  const { path, query } = current();
  if (!shown?.view || shown.path !== path) return build();
  if (shown.query !== String(query)) {
    if (!shown.view.update) return build();
    shown.query = String(query);
    shown.view.update(query);
  }
  showPanel(shown.view.place);
}

signOutButton.addEventListener("click", async () => {
  await signOut().catch((error) => main.prepend(errorBox(error)));
  if (hasSession()) return;
  go("#/");
  refresh();
});
document.getElementById("skip")?.addEventListener("click", () => {
  const first = main.querySelector("a.rule") ?? main;
  if (first instanceof HTMLElement) first.focus();
});
addEventListener("hashchange", follow);
addEventListener("refresh", build);
// Charts hold their colours, so they are drawn again.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  if (document.querySelector(".chart")) build();
});
build();
