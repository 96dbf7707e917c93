// Getting in: with a token, or by an invitation.

import { request } from "../api/http.js";
import { credentials, keepCredential, lastRevoked, signOut } from "../api/identity.js";
import { linkButton, panel, state } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { field, form, submit } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";
import { prose } from "../ui/prose.js";

/**
 * @import { Credential } from "../api/identity.js"
 * @import { Screen } from "../main.js"
 */

/** @returns {Screen} */
export function signInScreen() {
  const signIn = async (/** @type {Record<string, string>} */ { token = "" }) => {
    if (!/^[ -~]+$/.test(token)) throw new Error("That is not a token. Paste it again, whole.");
    const me = await request("GET", "me", { token });
    if (me.program) throw new Error("That is a program’s token. Ask an admin for your own.");
    keepCredential({ ...me, token });
    refresh();
  };
  const input = h("input", {
    name: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
    "data-focus": true,
  });
  const revoked = lastRevoked();
  const [title, intro] = revoked
    ? [
        "Your access has ended",
        `The server no longer accepts the token of ${revoked.name}. Ask an admin for a new ${revoked.invited ? "invitation link" : "token"}.`,
      ]
    : [
        "This server needs a token",
        "Paste your token, or open the invitation link that you were sent. An admin makes tokens with `sparseband token create`.",
      ];
  const actions = h("div", { class: "actions" }, submit("Sign in"));
  const content = panel(title, prose(intro), form("stack", signIn, field("Token", input), actions));
  return { title: "Sign in", content: h("div", { class: "page narrow" }, content) };
}

/** @param {string} code @returns {Promise<Screen>} */
export async function joinScreen(code) {
  const title = "Invitation";
  if (credentials().some(({ role }) => role === "admin")) {
    const why =
      "It works once, and an admin is signed in at this browser. Send the link to the person whom it is for. If that is you, sign the admin out first.";
    const takeOver = () => (signOut(), refresh());
    const content = state(
      "This invitation is for a labeler",
      why,
      linkButton("#/", "See all sessions"),
      h("button", { onclick: takeOver }, "Sign out and accept it"),
    );
    return { title, content };
  }
  // People come back through the same link, which the server honours only once.
  /** @type {Credential} */
  const credential = credentials().find(({ invitation }) => invitation === code) ?? {
    ...(await request("POST", "invitations/accept", { body: { code } })),
    invitation: code,
  };
  keepCredential(credential);
  location.replace(credential.sessions ? sessionLink(credential.sessions[0]) : "#/");
  return { title, content: state("Welcome", "Your session is opening.") };
}
