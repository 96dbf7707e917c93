// Where marked tiles can go: a button and a number key for the first classes or tags, and a picker.

import { openDialog } from "../ui/blocks.js";
import {
  MOST_KEYED,
  NONE_OF_THESE,
  descriptionOf,
  ownClasses,
  takesNone,
  toneOf,
} from "../ui/classes.js";
import { h } from "../ui/dom.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { classPicker } from "../ui/picker.js";
import { afterChoosing, hasTags } from "./answers.js";
import { takingDrops } from "./board.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Setting } from "./answers.js"
 * @import { Board } from "./board.js"
 */

/** @param {Scope} scope @param {Board} board */
export function targets({ session, signal }, board) {
  const names = ownClasses(session);
  const choose = (/** @type {string} */ name) =>
    board.move((settings) => afterChoosing(session, settings, name));
  const setTo = (/** @type {Setting} */ setting) => board.move((all) => all.map(() => setting));
  const chooseByName = () => {
    if (!board.marked.size) return;
    const picker = classPicker(session, (name) => (dialog.close(), choose(name)));
    const dialog = openDialog(hasTags(session) ? "Add or remove a tag" : "Move to", picker.element);
  };
  const target = (
    /** @type {string} */ key,
    /** @type {string} */ text,
    /** @type {() => unknown} */ action,
    tone = "neutral",
  ) => {
    if (key !== "Enter") bindKeys(document, { [key.toLowerCase()]: action }, signal);
    return takingDrops(keyButton(key, text, `target ${tone}`, action), action);
  };
  const named = names.slice(0, MOST_KEYED).map((name, place) => {
    const button = target(`${place + 1}`, name, () => choose(name), toneOf(session.classes, name));
    return Object.assign(button, { title: descriptionOf(session, name) });
  });
  const element = h(
    "div",
    { class: "targets", role: "group", "aria-label": "Where marked rows go" },
    named,
    names.length > MOST_KEYED && target("Enter", "Another…", chooseByName),
    hasTags(session) && target("0", "No tags", () => setTo([])),
    takesNone(session) && target("0", "None of these", () => setTo([NONE_OF_THESE])),
    target("S", "Skip", () => setTo("skip")),
  );
  return { element, chooseByName };
}
