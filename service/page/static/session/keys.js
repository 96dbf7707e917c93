// The number keys follow the classes. When that changes their meaning, they stop until it is seen.

import { read, write } from "../api/storage.js";
import { MOST_KEYED, NONE_OF_THESE, ownClasses } from "../ui/classes.js";
import { h } from "../ui/dom.js";
import { isTyping, keyButton } from "../ui/keys.js";

/**
 * @import { Scope } from "./screen.js"
 * @typedef {{changes: number, keyed: boolean}} Layout
 */

/** Each tab is told for itself. A new one goes by what the browser saw last. @type {Map<string, Layout>} */
const seenHere = new Map();

/** @param {Scope} scope */
export function newKeysNotice({ session, signal }) {
  const [{ id, tags, class_changes }, classes] = [session, ownClasses(session)];
  const key = `keys-seen:${id}`;
  const now = { changes: class_changes.length, keyed: classes.length <= MOST_KEYED };
  /** @type {Layout} */
  const seen = seenHere.get(id) ?? read(key) ?? now;
  const accept = () => {
    seenHere.set(id, now);
    write(key, now);
  };
  const merges = class_changes
    .slice(seen.changes)
    .filter(({ kind, name }) => kind === "merge" || (kind === "remove" && name !== NONE_OF_THESE));
  if (now.keyed === seen.keyed && !(now.keyed && merges.length)) {
    accept();
    return null;
  }
  seenHere.set(id, seen);

  const goOn = () => {
    accept();
    const hadFocus = element.contains(document.activeElement);
    element.remove();
    if (hadFocus) /** @type {HTMLElement?} */ (document.querySelector("[data-focus]"))?.focus();
  };
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    if (!element.isConnected || document.querySelector("dialog")) return;
    if (event.key === "Escape") goOn();
    else if (isTyping(event)) return;
    event.stopPropagation();
  };
  addEventListener("keydown", onKey, { capture: true, signal });
  const news = now.keyed
    ? [
        ...merges.map(({ name, to }) => `“${name}” was ${to ? `merged into “${to}”` : "removed"}.`),
        `The keys are now ${classes.map((name, index) => `${index + 1} ${name}`).join(", ")}.`,
      ]
    : [
        `There are now ${classes.length} ${tags.length ? "tags" : "classes"}, so you choose one by its name.`,
      ];
  const element = h(
    "div",
    { class: "note warning new-keys", role: "alert" },
    h("span", {}, news.join(" "), " No key works until you go on."),
    keyButton("Escape", "Go on", "", goOn),
  );
  return element;
}
