// The header of every screen.

import { annotatorOf, guestName, rememberRenaming, signOut } from "../api/identity.js";
import { openDialog } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { field, form, nameInput, submit } from "../ui/forms.js";
import { refresh, restart } from "../ui/navigation.js";
import { saveStatus } from "./unsaved.js";
import { onRenewed } from "./watch.js";

/** @import { Scope } from "./screen.js" */

/** @param {Wire<"Identity">} [me] @param {{scope: Scope, tabs: HTMLElement}} [session] */
export function header(me, session) {
  const home = h(
    "a",
    { href: "#/", class: "brand", "aria-label": "sparseband: all sessions" },
    h("img", { src: "static/icon.svg", alt: "", width: 24, height: 24 }),
    !session && "sparseband",
  );
  const account =
    me &&
    h(
      "button",
      {
        class: "quiet account",
        title: "Who is labeling",
        onclick: () => openAccount(me, session?.scope),
      },
      h("bdi", {}, ownName(me, session?.scope)),
    );
  return h(
    "div",
    { class: "bar" },
    h("div", { class: "place" }, home, session && sessionName(session.scope)),
    session?.tabs,
    h("div", { class: "who" }, session && me?.role !== "reader" && saveStatus, account),
  );
}

/** @param {Scope} scope */
function sessionName(scope) {
  const element = h("bdi", { class: "session-name" }, scope.session.name);
  onRenewed(scope, () => (element.textContent = scope.session.name));
  return element;
}

/** @param {Wire<"Identity">} me @param {Scope} [scope] */
function ownName(me, scope) {
  return scope?.nameOf(scope.annotator) ?? me.name ?? guestName() ?? annotatorOf(me);
}

/** @param {Wire<"Identity">} me @param {Scope} [scope] */
function openAccount(me, scope) {
  const rename = async (/** @type {Record<string, string>} */ { name }) => {
    await scope?.api.rename(scope.annotator, name);
    rememberRenaming(me, name);
    if (scope) return refresh();
    // The start screen shows the name nowhere else, and may hold a file that is being set up.
    document.querySelector(".account bdi")?.replaceChildren(name);
    input.closest("dialog")?.close();
  };
  const leave = () => {
    signOut();
    restart();
  };
  const input = nameInput({ name: "name", value: ownName(me, scope) });
  const hint = "It is shown beside all your answers, the earlier ones too.";
  const naming = form(
    "stack",
    rename,
    field("Your name", input, hint),
    h("div", { class: "actions" }, submit("Save")),
  );
  if (me.name) {
    const warning =
      "Signing out makes this browser forget its tokens. An invitation works only once, so you would need a new one.";
    openDialog(
      "Signed in",
      h("p", {}, "You are ", h("b", { dir: "auto" }, input.value), `, with the role ${me.role}.`),
      scope && me.role !== "reader" && naming,
      h("p", { class: "muted" }, warning),
      h("div", { class: "actions" }, h("button", { onclick: leave }, "Sign out")),
    );
  } else openDialog("Who is labeling?", naming);
  input.select();
}
