// The blocks that views are made of.

import { h } from "./dom.js";
import { prose } from "./prose.js";
import { holdFocus } from "./twins.js";

/** @import { Child } from "./dom.js" */

/** @param {string} title @param {Child} intro @param {Child[]} children */
export function panel(title, intro, ...children) {
  const heading = h("header", {}, h("h2", {}, title), intro && h("p", {}, intro));
  return h("section", { class: "panel" }, heading, ...children);
}

/** A part of a panel. @param {string} title @param {Child} intro @param {Child[]} children */
export function section(title, intro, ...children) {
  return h(
    "section",
    {},
    title && h("h3", { dir: "auto" }, title),
    intro && h("p", { class: "intro" }, intro),
    ...children,
  );
}

/** An empty, waiting, finished or failed state. @param {string} title @param {string} whatNext @param {Child[]} actions */
export function state(title, whatNext, ...actions) {
  return h(
    "div",
    { class: "state" },
    h("h2", {}, title),
    h("p", {}, prose(whatNext)),
    actions.some(Boolean) && h("div", { class: "actions" }, ...actions),
  );
}

/** @param {"info" | "warning" | "good"} tone @param {string} message @param {Child[]} actions */
export function note(tone, message, ...actions) {
  return h("div", { class: `note ${tone}` }, h("span", {}, prose(message)), ...actions);
}

/** @param {string} href @param {string} text */
export function linkButton(href, text, className = "") {
  return h("a", { href, class: `button ${className}` }, text);
}

/** Large figures with their captions. @param {([caption: string, figure: string] | false)[]} entries */
export function figures(entries) {
  const shown = entries.map(
    (entry) => entry && h("div", {}, h("dt", {}, entry[0]), h("dd", {}, entry[1])),
  );
  return h("dl", { class: "figures" }, shown);
}

/** Names with their values. Those without one are left out. @param {[string, string | null][]} entries */
export function facts(entries, className = "") {
  const known = entries.filter(([, value]) => value !== null);
  const rows = known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));
  return h("dl", { class: `facts ${className}` }, rows);
}

/** @param {string} name @param {Child[]} headings @param {Child[][]} rows */
export function table(name, headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h("td", {}, cell)),
    ),
  );
  const scroller = { class: "table", role: "group", tabindex: 0, "aria-label": name };
  return h("div", scroller, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

/** @param {string} summary @param {Child[]} children */
export function folded(summary, ...children) {
  return h("details", {}, h("summary", {}, summary), h("div", { class: "stack" }, ...children));
}

/** Opens a modal dialog, which Escape closes. @param {string} title @param {Child[]} children */
export function openDialog(title, ...children) {
  const close = h("button", { class: "quiet" }, "Close");
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("div", { class: "stack" }, h("h2", {}, title), ...children),
    close,
  );
  close.addEventListener("click", () => dialog.close());
  const refocus = holdFocus(document.body); // what opened it may be replaced meanwhile
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (document.activeElement === document.body) refocus?.();
  });
  document.body.append(dialog);
  dialog.showModal();
  const first = dialog.querySelector("input, textarea");
  (first instanceof HTMLElement ? first : close).focus();
  return dialog;
}
