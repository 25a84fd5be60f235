// Asking for an API key.

import { get, hasCode, pageError, serviceUrl, signIn } from "../core/api.js";
import { card, h, note } from "../core/dom.js";
import { field, form } from "../parts/forms.js";

const LINK = /^\/v1\/(jobs|datasets)\/([\w%][\w%.-]*)\/?(\w[\w.]*)?(\?.*)?$/s;

const wrongKey = () =>
  pageError("That key is not known here", "Check it for a slip, or ask whoever runs Basketry.");

/**
 * @param {() => unknown} onSignedIn
 * @returns {View}
 */
export function signInView(onSignedIn) {
  const key = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  async function submit() {
    // An HTTP header can hold only printable ASCII.
    if (!/^[!-~]+$/.test(key.value.trim())) throw wrongKey();
    await signIn(key.value.trim()).catch((error) => {
      throw hasCode(error, "unauthorized") ? wrongKey() : error;
    });
    onSignedIn();
  }
  const content = card(
    "Sign in",
    note("This Basketry needs an API key. You will see the data and jobs that belong to it."),
    form("Sign in", submit, field("key", key, { label: "API key" })),
  );
  return { title: "Sign in", content: h("div", { class: "narrow sign-in" }, content) };
}

/**
 * Where the server sends a browser that followed a link to the API without a session, or from
 * another site. The link is only offered, so that no other site can open it.
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function openLink({ query, signal }) {
  const [, kind, reference, file, rest = ""] = LINK.exec(query.get("link") ?? "") ?? [];
  // A session opens no link by a name, so this one is offered by its id.
  const { id } = await get(kind ? `/v1/${kind}/${reference}` : "/v1/jobs?limit=1", {}, signal);
  const href = serviceUrl(`/v1/${kind}/${id}/${file}${rest}`);
  const links = kind && [
    file && h("a", { class: "button primary", href }, `Open ${file}`),
    h("a", { class: "button", href: `#/${kind}/${id}` }, "See it in the workbench"),
  ];
  const content = card(
    "You are signed in",
    h("div", { class: "row" }, links || h("a", { href: "#/library" }, "Go to the library")),
  );
  return { content: h("div", { class: "narrow" }, content) };
}
