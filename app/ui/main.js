// Shows the view that the address names, and the panel over it.

import { currentAddress, navigate, refresh } from "./core/address.js";
import { hasCode, hasSession, signOut } from "./core/api.js";
import { button, h, setChildren } from "./core/dom.js";
import { errorBox } from "./parts/messages.js";
import { keysView } from "./views/keys.js";
import { libraryView } from "./views/library.js";
import { showPanel } from "./views/panel.js";
import { openLink, signInView } from "./views/session.js";
import { startView } from "./views/start.js";
import { datasetView, jobView } from "./views/workspace.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const signOutButton = /** @type {HTMLElement} */ (document.getElementById("sign-out"));
const keysLink = /** @type {HTMLElement} */ (document.getElementById("keys"));

/** @type {{ path: string, query: string, leave: AbortController, view?: View } | undefined} */
let shown;

/**
 * A part of the address, made safe for an API path. The browser has encoded what is not ASCII.
 * @param {string} part
 */
const pathSegment = (part) => encodeURIComponent(part).replace(/%25(?=[89A-F][0-9A-F])/gi, "%");

/**
 * @param {string} path
 * @param {Route} route
 * @returns {Promise<View>}
 */
async function viewAt(path, route) {
  const [, section, id = "", tab = ""] = path.split("/").map(pathSegment);
  if (section === "jobs" && id) return jobView(id, tab, route);
  if (section === "datasets" && id) return datasetView(id, tab, route);
  if (section === "library") return libraryView(route);
  if (section === "keys") return keysView(route);
  if (section === "open") return openLink(route);
  return startView(route);
}

/**
 * @param {unknown} error
 * @returns {View}
 */
function errorView(error) {
  if (hasCode(error, "unauthorized")) return signInView(refresh);
  const toLibrary = h("a", { class: "button", href: "#/library" }, "See what is in the library");
  const action = hasCode(error, "not_found") ? toLibrary : button("Try again", refresh);
  return { content: h("div", { class: "narrow" }, errorBox(error, action)) };
}

function showSessionLinks() {
  signOutButton.hidden = keysLink.hidden = !hasSession();
}

/** Asks for the key when a session ends under a view, and then puts the view back as it was. */
function signInAgain() {
  const interrupted = shown;
  if (!interrupted?.view || main.querySelector(".sign-in")) return;
  const { context } = interrupted.view;
  const content = [...main.childNodes];
  function resume() {
    showSessionLinks();
    setChildren(main, content);
    showPanel(context);
  }
  showPanel(undefined);
  showSessionLinks();
  setChildren(main, signInView(resume).content);
  main.querySelector("input")?.focus();
}

async function render() {
  const { path, query } = currentAddress();
  const isNewPath = shown !== undefined && shown.path !== path;
  shown?.leave.abort();
  const route = { path, query: String(query), leave: new AbortController() };
  const { signal } = route.leave;
  shown = route;
  main.ariaBusy = "true";
  const view = await viewAt(path, { query, signal }).catch((e) => !signal.aborted && errorView(e));
  if (!view || signal.aborted) return;
  shown = { ...route, view };
  main.ariaBusy = null;
  showSessionLinks();
  document.title = view.title ? `${view.title} · Basketry` : "Basketry";
  setChildren(main, view.content);
  if (isNewPath) scrollTo(0, 0);
  const first = main.querySelector("[autofocus]") ?? (isNewPath && main);
  if (first instanceof HTMLElement && !main.contains(document.activeElement)) {
    first.focus({ preventScroll: first === main });
  }
  showPanel(view.context);
}

function onAddressChange() {
  const { path, query } = currentAddress();
  if (!shown?.view || shown.path !== path) return render();
  if (shown.query !== String(query)) {
    if (!shown.view.update) return render();
    shown.query = String(query);
    shown.view.update(query);
  }
  showPanel(shown.view.context);
}

signOutButton.addEventListener("click", async () => {
  await signOut().catch((error) => main.prepend(errorBox(error)));
  if (hasSession()) return;
  navigate("#/");
  refresh();
});
document.getElementById("skip")?.addEventListener("click", () => {
  const first = main.querySelector("a.rule") ?? main;
  if (first instanceof HTMLElement) first.focus();
});
addEventListener("hashchange", onAddressChange);
addEventListener("refresh", render);
addEventListener("unauthorized", signInAgain);
// A chart's colours are fixed when it is drawn, so a new theme needs a new render.
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  if (document.querySelector(".chart")) render();
});
render();
