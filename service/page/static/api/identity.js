// Who is at this browser: the tokens that it holds or, without a login, a key of its own.

import { onChangeInAnotherTab, randomHex, read, remove, write } from "./storage.js";

/**
 * A credential is `resting` once another person has come in for its session. Only its own link
 * wakes it, so nobody slips into it when their own access ends.
 * @typedef {Wire<"Admission"> & {invitation?: string, resting?: boolean}} Credential
 */

/** The newest first. Each invitation gives a token for one session, so there may be several. */
export function credentials() {
  return /** @type {Credential[]} */ (read("tokens") ?? []);
}

/** Its holder is the one who works here now. @param {Credential} credential */
export function keepCredential(credential) {
  const displaced = (/** @type {Credential} */ held) =>
    held.name !== credential.name && (credential.sessions?.some((id) => reaches(held, id)) ?? true);
  const others = allBut(credential.token).map((held) =>
    displaced(held) ? { ...held, resting: true } : held,
  );
  write("tokens", [{ ...credential, resting: false }, ...others]);
  remove("revoked");
}

/** @param {Credential} credential @param {string} [sessionId] */
const reaches = ({ sessions }, sessionId) =>
  !sessionId || !sessions || sessions.includes(sessionId);

/** The server no longer takes it. @param {string} token */
export function forgetToken(token) {
  const lost = credentials().find((held) => held.token === token);
  if (lost) write("revoked", { name: lost.name, invited: Boolean(lost.invitation) });
  write("tokens", allBut(token));
}

/** Whose token was refused last. @returns {{name: string, invited: boolean} | null} */
export function lastRevoked() {
  return read("revoked");
}

const allBut = (/** @type {string} */ token) =>
  credentials().filter((held) => held.token !== token);

export function signOut() {
  remove("tokens");
  remove("revoked");
}

/**
 * The token that reaches furthest into a session.
 * @param {string} [sessionId]
 * @param {string | null} [holder] Only this person's tokens will do.
 * @returns {string | undefined}
 */
export function tokenFor(sessionId, holder) {
  const held = credentials().filter(({ name, resting }) => (holder ? name === holder : !resting));
  const fitting = held.filter((credential) => reaches(credential, sessionId));
  return (fitting.find(({ role }) => role === "admin") ?? fitting[0])?.token;
}

/** The key that signs answers. Without a login it is random, and stays whatever the name. */
export function annotatorOf(/** @type {Wire<"Identity">} */ me) {
  if (me.name) return me.name;
  if (!read("annotator")) write("annotator", `guest-${randomHex(3)}`);
  return /** @type {string} */ (read("annotator"));
}

/** Whether nothing may tell them what others voted. @param {{me: Wire<"Identity">, session: Wire<"SessionInfo">}} scope */
export function isBlind({ me, session }) {
  return me.role === "labeler" && session.votes > 1;
}

/** Without a login, the name that this browser asks each session to show. @returns {string | null} */
export function guestName() {
  return read("name");
}

/** Other tabs follow. @param {Wire<"Identity">} me @param {string} name */
export function rememberRenaming(me, name) {
  if (!me.name) write("name", name);
  write("renamed", Date.now());
}

/**
 * When another tab signs in or out, or takes another name, this one must not go on as before.
 * @param {string | undefined} sessionId
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onIdentityChange(sessionId, listener, signal) {
  const token = tokenFor(sessionId);
  onChangeInAnotherTab("tokens", () => token === tokenFor(sessionId) || listener(), signal);
  if (sessionId) onChangeInAnotherTab("renamed", listener, signal);
}
