// What a person has begun on a screen, and carrying it over when the screen is built anew.

import { holdFocus, twinOf } from "./twins.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

const FIELDS = "input:not([type=file], [type=range]), textarea, select";

/** @type {WeakSet<EventTarget>} */
const edited = new WeakSet();
/** @type {Element | null} */
let composing = null;

addEventListener("input", ({ target }) => target && edited.add(target), true);
addEventListener("compositionstart", () => (composing = document.activeElement), true);
for (const type of ["compositionend", "focusout"])
  addEventListener(type, () => (composing = null), true);

/** Whether it has been typed in since it was last saved. @param {Element} field */
export const isDraft = (field) => edited.has(field);

/** @param {Iterable<Element>} fields */
export function markSaved(fields) {
  for (const field of fields) edited.delete(field);
}

/** An open dialog acts on the screen behind it, and half a composed word cannot be carried over. */
export const isOccupied = () =>
  Boolean(composing?.isConnected || document.querySelector("dialog[open]"));

/** Resolves once the screen may be replaced. */
export async function unoccupied() {
  while (isOccupied()) {
    const waiting = new AbortController();
    await new Promise((resolve) => {
      for (const type of ["close", "compositionend", "focusout"])
        addEventListener(type, resolve, { capture: true, signal: waiting.signal });
    });
    waiting.abort();
  }
}

/**
 * Drafts, unfolded parts, the focus and how far things are scrolled all outlast the change.
 * @param {Element} root
 * @param {() => void} change
 */
export function keepingDrafts(root, change) {
  /** @template {Element} T @param {T[]} elements @param {(element: T) => object} stateOf */
  const hold = (elements, stateOf) => {
    const held = elements.map((each) => ({ find: twinOf(root, each), state: stateOf(each) }));
    return () =>
      held.flatMap(({ find, state }) => {
        const twin = find();
        if (twin) Object.assign(twin, state);
        return twin ? [twin] : [];
      });
  };
  const fields = /** @type {Field[]} */ ([...root.querySelectorAll(FIELDS)]);
  const refill = hold(fields.filter(isDraft), entryOf);
  const unfold = hold([...root.querySelectorAll("details[open]")], () => ({ open: true }));
  const scrolled = [...root.querySelectorAll("[tabindex]")].filter(({ scrollTop }) => scrollTop);
  const scrollParts = hold(scrolled, ({ scrollTop }) => ({ scrollTop }));
  const [refocus, top] = [holdFocus(root), scrollY];

  change();
  unfold();
  for (const field of refill()) {
    if (field instanceof HTMLSelectElement && field.selectedIndex < 0) field.selectedIndex = 0;
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  }
  refocus?.();
  scrollParts();
  scrollTo(0, top);
}

/** @param {Field} field */
const entryOf = (field) =>
  field instanceof HTMLInputElement && ["checkbox", "radio"].includes(field.type)
    ? { checked: field.checked }
    : { value: field.value };
