// A person's tabs share their leases, so only the last to leave the desk may give them back.

import * as storage from "../api/storage.js";

/** @import { Scope } from "../session/screen.js" */

const THIS_TAB = storage.randomHex(8);
const SILENCE_MS = 600_000; // a tab that crashed never says that it has left

/** @param {Scope} scope */
const desksOf = ({ session, annotator }) => `desk:${JSON.stringify([session.id, annotator])}:`;

/** @param {Scope} scope */
export function enterDesk(scope) {
  const key = desksOf(scope) + THIS_TAB;
  storage.write(key, { key, at: Date.now() });
}

/** @param {Scope} scope @returns {boolean} Whether no other tab is at this desk. */
export function leaveDesk(scope) {
  storage.remove(desksOf(scope) + THIS_TAB);
  for (const { key, at } of storage.readAll(desksOf(scope)))
    if (Date.now() - at > SILENCE_MS) storage.remove(key);
  return !storage.readAll(desksOf(scope)).length;
}
