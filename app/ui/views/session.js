// Asking for an API key.

import { refresh } from "../core/address.js";
import { get, hasCode, refusal, signIn } from "../core/api.js";
import { card, h, note } from "../core/dom.js";
import { field, form } from "../parts/forms.js";

const wrongKey = () =>
  refusal("That key is not known here", "Check it for a slip, or ask whoever runs Basketry.");

/** @returns {View} */
export function signInView() {
  const key = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  async function submit() {
    // A header can hold no other characters.
    if (!/^[!-~]+$/.test(key.value.trim())) throw wrongKey();
    await signIn(key.value.trim()).catch((error) => {
      throw hasCode(error, "unauthorized") ? wrongKey() : error;
    });
    refresh();
  }
  const content = card(
    "Sign in",
    note("This Basketry needs an API key. You will see the data and jobs that belong to it."),
    form("Sign in", submit, field("key", key, { label: "API key" })),
  );
  return { title: "Sign in", content: h("div", { class: "narrow" }, content) };
}

/**
 * Where the server sends a browser that followed a link to the API without a session, or from
 * another site. The link is only offered, so that no other site can open it.
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function openLink({ query, signal }) {
  await get("/v1/jobs", { limit: 1 }, signal);
  const link = query.get("link") ?? "";
  const [, kind, id, file] =
    /^\/v1\/(jobs|datasets)\/([\w.-]+)\/?([\w.]*)(?:\?|$)/.exec(link) ?? [];
  const ways = kind && [
    file && h("a", { class: "button primary", href: link }, `Open ${file}`),
    h("a", { class: "button", href: `#/${kind}/${id}` }, "See it in the workbench"),
  ];
  const content = card(
    "You are signed in",
    h("div", { class: "row" }, ways || h("a", { href: "#/library" }, "Go to the library")),
  );
  return { content: h("div", { class: "narrow" }, content) };
}
