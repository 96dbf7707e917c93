// Keeping a screen true to its session, which others change meanwhile.

import { ApiError } from "../api/http.js";
import { outbox } from "../api/outbox.js";
import { refresh } from "../ui/navigation.js";
import { noticeChanges } from "./changes.js";

/** @import { Scope } from "./screen.js" */

const CHECK_MS = 20_000;

/** What views are built on. Counts and the like may change under them. @param {Wire<"SessionInfo">} session */
const groundOf = ({ name, classes, descriptions, instructions, dropped_columns }) =>
  JSON.stringify([name, classes, descriptions, instructions, dropped_columns]);

/**
 * Renews `scope.session`, and builds the screen anew if its ground has moved or is gone.
 * Otherwise a "session" event tells the parts that show its counts.
 * @param {Scope} scope
 */
export async function renewSession(scope) {
  const before = groundOf(scope.session);
  try {
    scope.session = await scope.api.info();
    if (groundOf(scope.session) !== before) return refresh();
    await noticeChanges(scope);
    dispatchEvent(new Event("session"));
  } catch (error) {
    if (error instanceof ApiError && [403, 404].includes(error.status)) refresh();
    throw error;
  }
}

/** Renews it now and then, on coming back to the tab, and when an answer is refused. @param {Scope} scope */
export function watchSession(scope) {
  const { signal } = scope;
  const check = () => document.hidden || renewSession(scope).catch(() => {}); // the next check may do
  const timer = setInterval(check, CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", check, { signal });
  outbox.addEventListener("refusal", check, { signal });
}
