// The desk's answers: a button and a number key for each class or, with many, a picker.

import { MOST_KEYED, descriptionOf, ownClasses, toneOf } from "../ui/classes.js";
import { h } from "../ui/dom.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { classPicker } from "../ui/picker.js";

/** @import { Scope } from "../session/screen.js" */

const MOST_IN_A_LINE = 4;

/**
 * @param {Scope} scope
 * @param {(name: string) => unknown} answer
 * @returns {{element: HTMLElement, buttons: HTMLElement[], picker?: ReturnType<typeof classPicker>}}
 */
export function choices({ session, signal }, answer) {
  const classes = ownClasses(session);
  if (classes.length > MOST_KEYED) {
    const picker = classPicker(session, answer);
    return { element: picker.element, buttons: [], picker };
  }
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
