// Keeping a screen true to its session, which others change meanwhile.

import { ApiError, isAbort } from "../api/http.js";
import { outbox } from "../api/outbox.js";
import { refresh } from "../ui/navigation.js";
import { noticeChanges } from "./changes.js";

/** @import { Scope } from "./screen.js" */

const CHECK_MS = 20_000;

let asked = 0;
/** @type {WeakMap<object, number>} */
const answered = new WeakMap();

/**
 * Renews `scope.session`, and builds the screen anew if the view's ground has moved or is gone.
 * A "session" event tells the parts that follow in place.
 * @param {Scope} scope
 */
export async function renewSession(scope) {
  const groundOf = () => JSON.stringify(scope.ground.map((field) => scope.session[field]));
  const turn = ++asked;
  try {
    const session = await scope.api.info();
    if (turn < (answered.get(scope.api) ?? 0)) return; // a later reply has overtaken it
    answered.set(scope.api, turn);
    const before = groundOf();
    scope.session = session;
    if (groundOf() !== before) refresh();
    await noticeChanges(scope);
    dispatchEvent(new Event("session"));
  } catch (error) {
    if (error instanceof ApiError && [403, 404].includes(error.status)) refresh();
    throw error;
  }
}

/** @param {Scope} scope @param {() => unknown} listener A failure of its own is left to the next time. */
export function onRenewed({ signal }, listener) {
  const relay = async () => listener();
  const report = (/** @type {unknown} */ error) =>
    error instanceof ApiError || isAbort(error) || reportError(error);
  addEventListener("session", () => relay().catch(report), { signal });
}

/** Renews it now and then, and when an answer is refused. @param {Scope} scope */
export function watchSession(scope) {
  const check = keepFresh(() => renewSession(scope), scope.signal);
  outbox.addEventListener("refusal", check, { signal: scope.signal });
}

/** Looks now and then, and on coming back to the tab or window. @param {() => Promise<unknown>} look @param {AbortSignal} signal */
export function keepFresh(look, signal) {
  const check = () => document.hidden || look().catch(() => {}); // the next check may do
  const timer = setInterval(check, CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", check, { signal });
  addEventListener("focus", check, { signal });
  return check;
}
