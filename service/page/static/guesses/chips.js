// What each column guesses of a row.

import { chip } from "../ui/classes.js";
import { h } from "../ui/dom.js";

/** @param {string[]} classes @param {Record<string, string>} [guesses] By column. */
export function guessChips(classes, guesses = {}) {
  const each = Object.entries(guesses).map(([column, label]) =>
    h("span", {}, h("bdi", {}, column), ": ", chip(classes, label)),
  );
  return each.length > 0 && h("span", { class: "votes" }, each);
}
