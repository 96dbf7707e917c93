// The desk's answers: a button and a number key for each class or, with many, a picker.

import { MOST_KEYED, descriptionOf, ownClasses, toneOf } from "../ui/classes.js";
import { h } from "../ui/dom.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { classPicker } from "../ui/picker.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Feed } from "./feed.js"
 * @typedef {object} Choices
 * @property {HTMLElement} element
 * @property {HTMLElement[]} buttons Those that need an item.
 * @property {HTMLInputElement} [input] For a name's letters, so that the shortcuts need Alt.
 * @property {() => void} [clear] For the next item.
 * @property {(guess: Wire<"Prediction"> | null) => void} [suggest]
 */

const MOST_IN_A_LINE = 4;

/** @param {Scope} scope @param {Feed} feed @returns {Choices} */
export function classChoices({ session, signal }, feed) {
  const classes = ownClasses(session);
  const answer = (/** @type {string} */ label) => feed.answer({ label });
  if (classes.length > MOST_KEYED) return { ...classPicker(session, answer), buttons: [] };
  const buttons = classes.map((name, index) => {
    const [key, action] = [`${index + 1}`, () => answer(name)];
    bindKeys(document, { [key]: action }, signal);
    const button = keyButton(key, name, `choice ${toneOf(session.classes, name)}`, action);
    button.title = descriptionOf(session, name);
    return button;
  });
  const lines = Math.ceil(classes.length / MOST_IN_A_LINE);
  const style = { "--columns": Math.ceil(classes.length / lines) };
  return { element: h("div", { class: "choices", style }, buttons), buttons };
}
