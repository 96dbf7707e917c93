// Fields, and forms that show their own failures.

import { isAbort } from "../api/http.js";
import { fill, h } from "./dom.js";
import { markSaved } from "./drafts.js";
import { prose } from "./prose.js";

/** @import { Attributes, Child } from "./dom.js" */

/** @param {string} label @param {HTMLElement} control @param {string} [hint] */
export function field(label, control, hint) {
  return h(
    "label",
    { class: "field" },
    h("span", {}, label),
    control,
    hint && h("small", {}, hint),
  );
}

/** @param {string} label @param {Attributes} attributes A checkbox, unless they say `type: "radio"`. @param {string} [hint] */
export function checkbox(label, attributes, hint) {
  const text = h("span", {}, label, hint && h("small", {}, hint));
  return h("label", { class: "check" }, h("input", { type: "checkbox", ...attributes }), text);
}

/** @param {Attributes} attributes @param {Record<string, string> | string[][]} choices Texts by value; as pairs where their order matters. @param {string} [chosen] */
export function select(attributes, choices, chosen) {
  const options = (Array.isArray(choices) ? choices : Object.entries(choices)).map(
    ([value, text]) => h("option", { value, selected: value === chosen }, text),
  );
  return h("select", attributes, options);
}

/** A name as the API takes it. @param {Attributes} attributes */
export function nameInput(attributes) {
  const rules = { required: true, maxlength: 200, pattern: ".*\\S.*", autocomplete: "off" };
  return h("input", { ...rules, dir: "auto", autocapitalize: "none", ...attributes });
}

/** @param {Attributes} attributes */
export function countInput(attributes) {
  return h("input", { type: "number", min: 1, max: 1e9, inputmode: "numeric", ...attributes });
}

/** @param {string | null} [text] */
export function instructionsInput(text) {
  return h("textarea", { name: "instructions", rows: 3, maxlength: 20_000, dir: "auto" }, text);
}

/** @param {string} text */
export function submit(text, className = "primary") {
  return h("button", { class: className }, text);
}

/** A place for a failure, hidden while it is empty. */
export function errorLine() {
  return h("p", { class: "error", role: "alert" });
}

/** Runs an action, and shows why it failed. Says whether it worked. @param {HTMLElement} line @param {() => unknown} action */
export async function reporting(line, action) {
  fill(line);
  try {
    await action();
    return true;
  } catch (error) {
    if (!isAbort(error)) fill(line, prose(error instanceof Error ? error.message : String(error)));
    return false;
  }
}

/**
 * A form that is submitted once at a time. If its action refreshes the screen, its work is done:
 * its fields are no drafts, and its dialog closes.
 * @param {string} className
 * @param {(values: Record<string, string>) => unknown} action Gets the fields that are filled in.
 * @param {Child[]} children
 */
export function form(className, action, ...children) {
  const error = errorLine();
  const element = h("form", { class: className }, ...children, error);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.hasAttribute("aria-busy")) return;
    element.setAttribute("aria-busy", "true");
    let refreshed = false;
    const onRefresh = () => (refreshed = true);
    addEventListener("refresh", onRefresh);
    const worked = await reporting(error, () => action(valuesOf(element)));
    removeEventListener("refresh", onRefresh);
    if (!(worked && refreshed)) return element.removeAttribute("aria-busy");
    markSaved(element.elements);
    element.closest("dialog")?.close();
  });
  // A browser cannot point at a wrong field that is folded away.
  const reveal = (/** @type {Event} */ { target }) => {
    if (target instanceof Element) target.closest("details")?.setAttribute("open", "");
  };
  element.addEventListener("invalid", reveal, true);
  return element;
}

/** @param {HTMLFormElement} element @returns {Record<string, string>} */
export function valuesOf(element) {
  const entries = [...new FormData(element)].map(([name, value]) => [name, String(value).trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}
