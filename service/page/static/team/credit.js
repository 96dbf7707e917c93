// Who gave an answer, as every list shows it.

import { h } from "../ui/dom.js";

/** @typedef {{annotator: string, source: Wire<"Label">["source"]}} Signed */

/** @param {string} name @param {boolean} isProgram */
export function marked(name, isProgram) {
  return h(
    "span",
    {},
    h("bdi", {}, name),
    isProgram && h("span", { class: "muted" }, " (program)"),
  );
}

/** @param {{nameOf: (annotator: string) => string}} scope @param {Signed} answer */
export function credit({ nameOf }, { annotator, source }) {
  return marked(nameOf(annotator), source === "automated");
}
