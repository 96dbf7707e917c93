// Single-key shortcuts, and buttons that act once.

import { wrappable } from "./classes.js";
import { h } from "./dom.js";

/**
 * @param {EventTarget} target
 * @param {Record<string, () => unknown>} actions By lower-case key.
 * @param {AbortSignal} [signal]
 */
export function bindKeys(target, actions, signal) {
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    if (event.ctrlKey || event.metaKey || event.defaultPrevented) return;
    // In the class picker, letters are typed, and so the shortcuts need Alt.
    if (isWithin(event, "dialog") || isTyping(event)) return;
    if (event.altKey && !isWithin(event, ".picker")) return;
    const key = namesOf(event).find((name) => Object.hasOwn(actions, name));
    if (!key) return;
    event.preventDefault();
    if (!event.repeat) actions[key](); // a held key must not answer items unseen
  };
  target.addEventListener("keydown", /** @type {EventListener} */ (onKey), { signal });
}

const TYPING = "input:not([type=range], [type=checkbox]), textarea, select";

/** @param {Event} event @param {string} selector */
const isWithin = ({ target }, selector) => target instanceof Element && target.closest(selector);

/** Whether the key is meant for a field. @param {KeyboardEvent} event */
export const isTyping = (event) => !event.altKey && isWithin(event, TYPING);

/** The key's place counts too where the layout has no Latin letters, or shifts its digits. */
function namesOf(/** @type {KeyboardEvent} */ { key = "", code = "", shiftKey }) {
  const digit = !shiftKey && /^Digit(\d)$/.exec(code)?.[1];
  const letter = /^([^ -~]|Dead)$/.test(key) && /^Key(\w)$/.exec(code)?.[1];
  return [key, digit || letter || ""].map((name) => name.toLowerCase());
}

/** A double click must not answer the next item too. @param {() => unknown} action */
export function onSingleClick(action) {
  return (/** @type {MouseEvent} */ click) => click.detail > 1 || action();
}

/**
 * A button that shows its key.
 * @param {string} key
 * @param {string} text
 * @param {string} className
 * @param {() => unknown} action
 */
export function keyButton(key, text, className, action) {
  const attributes = {
    type: "button",
    class: className,
    "aria-keyshortcuts": key,
    onclick: onSingleClick(action),
    onkeydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    },
  };
  return h(
    "button",
    attributes,
    h("kbd", { "aria-hidden": "true" }, key),
    h("bdi", {}, wrappable(text)),
  );
}
