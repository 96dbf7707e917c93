// A prediction, and what decided it.

import { chip, toneOf } from "./classes.js";
import { h } from "./dom.js";
import { chance, signed } from "./format.js";

/** @import { Mark } from "./item.js" */

const MOST_REASONS = 5;
const MOST_MARKS = 8;
const MOST_RIVALS = 2;
const SLIGHT_CHANCE = 0.02;

/** The score by the row's own words and cells, the largest first. @param {Wire<"Prediction">} prediction */
const reasonsOf = ({ reasons }) => reasons ?? [];

/** @param {Wire<"Contribution">[]} parts */
const sum = (parts) => parts.reduce((total, part) => total + part.contribution, 0);

/** The colour of the class that a contribution speaks for. @param {Wire<"Prediction">} prediction @param {string[]} classes @param {number} value */
const toneFor = ({ toward, against }, classes, value) =>
  toneOf(classes, value > 0 ? toward : against);

/** @param {Wire<"Prediction">} prediction @param {string[]} classes */
export function explanation(prediction, classes) {
  if (prediction.tags) return tagExplanation(prediction, classes);
  const { label, score, probabilities, toward, against } = prediction;
  const parts = reasonsOf(prediction).filter(
    ({ name, column }) => column !== null || name !== "baseline",
  );
  const named = parts.filter(({ column }) => column !== null).slice(0, MOST_REASONS);
  const reason = (/** @type {string} */ name, /** @type {number} */ value) =>
    h(
      "li",
      { class: toneFor(prediction, classes, value) },
      h("bdi", { title: name }, name),
      h("b", {}, signed(value)),
    );
  const baseline = score - sum(parts);
  const rivals = Object.entries(classes.length > 2 ? (probabilities ?? {}) : {})
    .filter(([name, share]) => name !== label && share >= SLIGHT_CHANCE)
    .sort(([, a], [, b]) => b - a)
    .slice(0, MOST_RIVALS);
  return h(
    "div",
    { class: "explanation" },
    h(
      "p",
      {},
      label === null
        ? "The model leaves it to a person"
        : ["The model says ", chip(classes, label)],
      probabilities && label !== null && ` ${chance(probabilities[label])} likely`,
      rivals.map(([name, share]) =>
        h("span", { class: "muted" }, " · ", h("bdi", {}, name), ` ${chance(share)}`),
      ),
    ),
    h(
      "ul",
      { "aria-label": "What adds up to the score" },
      named.map((part) => reason(part.name, part.contribution)),
      named.length < parts.length && reason("everything else", sum(parts) - sum(named)),
      Math.abs(baseline) > 1e-4 && reason("baseline", baseline),
    ),
    h(
      "small",
      { class: "total" },
      !parts.length && "Nothing that the model weighs occurs here. ",
      `Score ${signed(score)}. Plus speaks for `,
      h("bdi", {}, toward),
      ", minus for ",
      h("bdi", {}, against),
      ".",
    ),
  );
}

/** Each tag that applies, or else the nearest, with what speaks most for it. @param {Wire<"Prediction">} prediction @param {string[]} classes */
function tagExplanation({ tags, probabilities, tag_reasons }, classes) {
  const line = (/** @type {[string, Wire<"Contribution">[]]} */ [tag, parts]) => {
    const causes = parts.filter(({ column, contribution }) => column !== null && contribution > 0);
    const words = causes.slice(0, MOST_RIVALS + 1).map(({ name }) => name);
    const likelihood = ` ${chance(probabilities?.[tag] ?? 0)} likely `;
    return h(
      "p",
      {},
      chip(classes, tag),
      likelihood,
      h("bdi", { class: "muted" }, words.join(", ")),
    );
  };
  const says = tags?.length ? "The model says:" : "The model gives it no tag. The nearest is:";
  return h(
    "div",
    { class: "explanation" },
    h("p", {}, says),
    Object.entries(tag_reasons ?? {}).map(line),
  );
}

/** The words to highlight. @param {Wire<"Prediction">} prediction @param {string[]} classes @returns {Mark[]} */
export function marksOf(prediction, classes) {
  if (prediction.tags)
    return Object.entries(prediction.tag_reasons ?? {}).flatMap(([toward, parts]) => {
      const reasons = parts.filter(({ contribution }) => contribution > 0).slice(0, MOST_RIVALS);
      return marksOf({ ...prediction, tags: null, toward, reasons }, classes);
    });
  return reasonsOf(prediction)
    .slice(0, MOST_MARKS)
    .flatMap(({ text, column, contribution }, rank) => {
      // Lit-up punctuation only puzzles, unless it is among the reasons listed.
      if (rank >= MOST_REASONS && !/[\p{L}\p{N}]/u.test(text ?? "")) return [];
      const tone = toneFor(prediction, classes, contribution);
      return text?.trim() ? [{ text: text.trim(), column, wholeWord: true, tone }] : [];
    });
}
