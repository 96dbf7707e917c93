// A prediction, and what decided it.

import { chip } from "./blocks.js";
import { h } from "./dom.js";
import { signed } from "./format.js";

/** @import { Mark } from "./item.js" */

/** @param {number} value */
export const toneOfSign = (value) => (value > 0 ? "positive" : "negative");

/** @param {Wire<"Prediction">} prediction @param {string[]} classes */
export function explanation({ label, score, explanation }, classes) {
  const parts = explanation ?? [];
  const reason = (/** @type {string} */ name, /** @type {number} */ value) =>
    h("li", { class: toneOfSign(value) }, h("bdi", {}, name), " ", h("b", {}, signed(value)));
  const baseline = parts.reduce((rest, part) => rest - part.contribution, score);
  return h(
    "div",
    { class: "explanation" },
    h(
      "p",
      {},
      "The model says ",
      chip(classes, label),
      " ",
      h("span", { class: "muted" }, `score ${signed(score)}`),
    ),
    h(
      "ul",
      { "aria-label": "What adds up to the score" },
      parts.map((part) => reason(part.name, part.contribution)),
      Math.abs(baseline) > 1e-4 && reason("baseline", baseline),
    ),
    !parts.length && h("p", { class: "muted" }, "Nothing that the model weighs occurs here."),
  );
}

/** The words to highlight. @param {Wire<"Prediction">} prediction @returns {Mark[]} */
export function marksOf({ explanation }) {
  return (explanation ?? []).flatMap(({ name, text, column, contribution }) => {
    const wholeWord = !name.includes("“"); // runs of characters are named in quotes
    return text?.trim()
      ? [{ text: text.trim(), column, wholeWord, tone: toneOfSign(contribution) }]
      : [];
  });
}
