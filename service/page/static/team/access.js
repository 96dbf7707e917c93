// Who can reach a session: inviting people, admitting programs, and revoking either.

import { note, openDialog, panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { when } from "../ui/format.js";
import { field, form, nameInput, submit } from "../ui/forms.js";
import { refresh } from "../ui/navigation.js";
import { prose } from "../ui/prose.js";
import { marked } from "./credit.js";

/** @import { Scope } from "../session/screen.js" */

const FIRST_ADMIN = "admin";

/** @param {Scope} scope @param {() => Promise<void>} onAdmitted */
export function accessPanel(scope, onAdmitted) {
  const { api, me } = scope;
  if (!me.name) {
    const how =
      "This server has no login, so only this computer can reach it. To label as a team, start it with `--auth`, and make invitation links here.";
    return { element: panel("Access", prose(how)), showMembers() {} };
  }
  const [secret, list] = [h("div", { class: "stack" }), h("ul", { class: "entries" })];
  /** @param {string} name @param {Wire<"Member">} [member] One who is here already. */
  const invite = async (name, member) => {
    const invitation = await api.invite(member?.annotator ?? name, Boolean(member));
    await onAdmitted();
    showLink(
      secret,
      invitation,
      member ? name : invitation.name,
      !member && invitation.name !== name,
    );
  };
  /** @param {string} name @param {Wire<"Member">} [member] */
  const admit = async (name, member) => {
    const admission = await api.admitProgram(member?.annotator ?? name, Boolean(member));
    await onAdmitted();
    showToken(secret, admission, !member && admission.name !== name);
  };
  const entry = (/** @type {Wire<"Member">} */ member) => {
    const { annotator, name, program, tokens } = member;
    const again = program
      ? form("", () => admit(name, member), submit("New token", "quiet"))
      : form("", () => invite(name, member), submit("New link", "quiet"));
    const isOwn = annotator === me.name;
    const isAdmin = annotator === FIRST_ADMIN || tokens.some(({ role }) => role === "admin");
    const onlyReads = tokens.length > 0 && tokens.every(({ role }) => role === "reader");
    return h(
      "li",
      {},
      h("span", {}, marked(name, program), h("small", {}, ` ${standingOf(member)}`)),
      !isAdmin && !onlyReads && again,
      !isOwn && tokens.length > 0 && revokeButton(scope, member),
    );
  };
  const element = panel(
    "Access",
    "A labeler, be it a person or a program, can label this session, and sees no one else’s answers.",
    form(
      "inline",
      ({ name }) => invite(name),
      field("Their name", nameInput({ name: "name" })),
      submit("Make a link", ""),
    ),
    form(
      "inline",
      ({ name }) => admit(name),
      field("A program’s name", nameInput({ name: "name" })),
      submit("Make a token", ""),
    ),
    secret,
    list,
  );
  return {
    element,
    showMembers: (/** @type {Wire<"Member">[]} */ members) => fill(list, members.map(entry)),
  };
}

/** @param {Wire<"Member">} member */
function standingOf({ annotator, tokens }) {
  const held = tokens.filter(({ invited_until }) => !invited_until);
  const until = tokens.findLast(({ invited_until }) => invited_until)?.invited_until;
  const parts = [
    held.length > 0 && `${held[0].role} since ${when(held[0].created_at)}`,
    held.length > 1 && `${held.length} tokens`,
    until && `invited, until ${when(until)}`,
  ];
  const none =
    annotator === FIRST_ADMIN ? "by the server’s settings" : "has answered, but has no token";
  return parts.filter(Boolean).join("; ") || none;
}

/** @param {HTMLElement} place @param {Wire<"Admission">} admission @param {boolean} numbered */
function showToken(place, { token, name }, numbered) {
  const text = h("input", { readonly: true, value: token });
  const how =
    "Copy it now, since it cannot be shown again. `sparseband autolabel` takes it as `--token`, or from `SPARSEBAND_TOKEN`.";
  const renamed = `That name is taken, so it will be “${name}”. If this is the same program, choose New token beside its name instead.`;
  fill(
    place,
    field("The program’s token", text),
    note("info", how),
    numbered && note("warning", renamed),
  );
  text.focus();
  text.select();
}

/** @param {HTMLElement} place @param {Wire<"Invitation">} invitation @param {string} name @param {boolean} numbered */
function showLink(place, { link, expires_at }, name, numbered) {
  const address = h("input", { readonly: true, value: new URL(link, location.href).href });
  const renamed = `That name is taken, so they will be “${name}”. If this is the same person, choose New link beside their name instead.`;
  fill(
    place,
    field("Invitation link", address),
    note("info", `Copy it and send it to ${name}. It works once, until ${when(expires_at)}.`),
    numbered && note("warning", renamed),
  );
  address.focus();
  address.select();
}

/** @param {Scope} scope @param {Wire<"Member">} member */
function revokeButton({ api }, { annotator, name, tokens }) {
  const wider = tokens.some(({ sessions }) => sessions?.length !== 1);
  const reach = wider ? ", in other sessions that it reaches too" : "";
  const effect = tokens.every(({ invited_until }) => invited_until)
    ? `The link for ${name} stops working.`
    : `Every token and link of ${name} for this session stops working at once${reach}. Their labels stay, and their open items go to others.`;
  const confirm = () =>
    openDialog(
      "Revoke this access?",
      form(
        "stack",
        () => api.revoke(annotator).then(refresh),
        h("p", {}, effect),
        submit("Revoke", "danger"),
      ),
    );
  return h(
    "button",
    { class: "quiet", "aria-label": `Revoke ${name}`, onclick: confirm },
    "Revoke…",
  );
}
