// Building elements. A string always becomes a text node, so no upload can become markup.

import { holdFocus } from "./twins.js";

/**
 * @typedef {Node | string | false | null | undefined} Leaf
 * @typedef {Leaf | (Leaf | Leaf[])[]} Child
 * @typedef {string | number | boolean | null | undefined} Value
 * @typedef {Record<string, Value | Record<string, string | number> | ((event: any) => unknown)>} Attributes
 */

/**
 * A function is a listener (`onclick`), and `style` is an object of properties.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (typeof value !== "object")
      element.setAttribute(name, value === true ? "" : `${value}`);
    // The content security policy forbids the attribute, but not this.
    else for (const [key, part] of Object.entries(value)) element.style.setProperty(key, `${part}`);
  }
  element.append(...nodesOf(children));
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Element[]} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/** Replaces an element's children. The focus stays on what it was on. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  const refocus = holdFocus(element);
  element.replaceChildren(...nodesOf(children));
  refocus?.();
}

/** @param {Child[]} children */
const nodesOf = (children) => children.flat(2).filter((child) => child != null && child !== false);

/**
 * Lists the first few, with a button for more, so that thousands cost no more than a few.
 * @template T
 * @param {HTMLElement} list Gets the elements.
 * @param {T[]} values
 * @param {(value: T) => HTMLElement} render
 * @param {number} first
 * @returns The button, to be put after the list.
 */
export function unfold(list, values, render, first) {
  let shown = 0;
  const more = h("button", { type: "button", class: "quiet more", onclick: () => show(200) });
  const show = (/** @type {number} */ count) => {
    list.append(...values.slice(shown, (shown += count)).map(render));
    more.textContent = `Show more (${(values.length - shown).toLocaleString("en")} left)`;
    more.hidden = shown >= values.length;
  };
  show(first);
  return more;
}
