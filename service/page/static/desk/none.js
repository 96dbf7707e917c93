// The answer that no class fits, which has the key 0.

import { NONE_OF_THESE, takesNone } from "../ui/classes.js";
import { bindKeys, keyButton } from "../ui/keys.js";

/** @import { Scope } from "../session/screen.js" */

/**
 * @param {Scope} scope
 * @param {(name: string) => unknown} answer
 * @param {HTMLInputElement} [search] The class picker's field.
 */
export function noneButton({ session, signal }, answer, search) {
  if (!takesNone(session)) return null;
  const action = () => answer(NONE_OF_THESE);
  bindKeys(document, { 0: action }, signal);
  const isTyped = search && session.classes.some((name) => name.includes("0"));
  search?.addEventListener("keydown", (event) => {
    if (event.key !== "0" || isTyped || search.value || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (!event.repeat) action();
  });
  return keyButton(isTyped ? "Alt+0" : "0", "None of these", "quiet", action);
}
