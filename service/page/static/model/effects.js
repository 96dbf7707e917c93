// What a model looks for: all that each word or column does to a class, whatever the features.

import { panel, section } from "../ui/blocks.js";
import { toneOf } from "../ui/classes.js";
import { h, unfold } from "../ui/dom.js";
import { asPercent, brief, listed, percent, signed, whole } from "../ui/format.js";
import { byClass, divergingBars, forAndAgainst, sidesOf, hasOneScore } from "./charts.js";
import { glance } from "./glance.js";

/** @import { Sides } from "./charts.js" */

const FIRST_COLUMNS = 3;
const FIRST_LEVELS = 16;
const LEADING = 8;

/** @param {Wire<"ModelInfo">} model @param {string[]} classes The session's. */
export function effectsPanel(model, classes) {
  const { effects } = model;
  if (!effects.length) return null;
  const title = "What it looks for";
  const ofColumns = effects.filter(({ kind }) => kind !== "words");
  const meaning = meaningOf(model);
  if (hasOneScore(model)) {
    const sides = sidesOf(classes, model.classes);
    const start =
      model.kernel === "linear" && !ofColumns.length
        ? `The score starts at ${brief(model.intercept)}. `
        : "";
    const rule = `${start}A row is called “${sides[1].name}” if its score ends above zero.`;
    if (ofColumns.length <= FIRST_COLUMNS)
      return panel(title, `${rule} ${meaning}`, columns(effects, sides));
    return panel(
      title,
      "The values that push a row toward each class, with the strongest columns first. They are weighed together, and are not rules.",
      glance(ofColumns, sides),
      h("p", { class: "intro" }, `${rule} ${meaning}`),
      columns(effects, sides),
    );
  }
  const groups = Map.groupBy(effects, ({ label }) => label);
  const details = (/** @type {string} */ name) =>
    columns(groups.get(name) ?? [], forAndAgainst(toneOf(classes, name)));
  const leading = new Map([...groups].map(([name, own]) => [name, leadingLevels(own)]));
  return panel(title, `Open one for more. ${meaning}`, byClass(model, classes, leading, details));
}

/** A kernel or a landmark reads several columns at once, so the boundary can bend. @param {Wire<"ModelInfo">} model */
export const actsTogether = ({ kernel, weights }) =>
  kernel !== "linear" || weights.some(({ kind }) => kind === "landmark");

/** @param {Wire<"ModelInfo">} model */
function meaningOf(model) {
  const ofWords =
    "how far a text of that one word moves the score. In a longer text, each word counts for less.";
  const words = model.effects.filter(({ kind }) => kind === "words").length;
  if (words === model.effects.length) return `Each figure is ${ofWords}`;
  const ofValues = actsTogether(model)
    ? "In this model columns act together, so these figures are only averages over the rows with a value. Do not add them up."
    : `${words ? "A value’s" : "Each"} figure is how far ${words ? "it" : "a value"} moves the score from that of an average row.`;
  const shares = "In brackets is the share of rows that have the value.";
  return `${ofValues} ${shares}${words ? ` A word’s figure is ${ofWords}` : ""}`;
}

/** @param {Wire<"Effect">[]} effects One class's. */
function leadingLevels(effects) {
  const names = effects.flatMap(({ column, kind, levels }) => {
    const helping = levels.filter(({ effect }) => effect > 0);
    if (kind === "words") return helping.map(({ name }) => name);
    return helping
      .sort((a, b) => b.effect - a.effect)
      .slice(0, 1)
      .map(({ name }) => `${column}: ${name}`);
  });
  return [...new Set(names)].slice(0, LEADING);
}

/** @param {Wire<"Effect">[]} effects @param {Sides} sides */
function columns(effects, sides) {
  const sizes = effects.flatMap(({ kind, levels }) =>
    kind === "words" ? [] : levels.map(({ effect }) => Math.abs(effect)),
  );
  const longest = sizes.reduce((most, size) => Math.max(most, size), 0);
  const entry = (/** @type {Wire<"Effect">} */ effect) => {
    const { column, kind, levels, includes, per_unit } = effect;
    if (kind === "words")
      return section(effects.length > 1 ? `Words in ${column}` : "", null, words(levels, sides));
    const remarks = [
      per_unit !== null && slope(effect, per_unit),
      includes.length > 0 &&
        `This already includes ${listed(includes, "conjunction")}: they go together, so count them once.`,
    ];
    const bars = levels.map(({ name, effect, share }) => ({
      name,
      value: effect,
      size: Math.abs(effect),
      detail: `(${percent(share, share < 0.01 ? 1 : 0)})`,
    }));
    // Ranges read in their own order. Of many values, both extremes must be among the first shown.
    if (kind === "category") bars.sort((a, b) => b.size - a.size);
    const first = kind === "category" ? FIRST_LEVELS : bars.length;
    const ordered =
      kind === "category"
        ? [...bars.slice(0, first).sort((a, b) => b.value - a.value), ...bars.slice(first)]
        : bars;
    return section(
      column,
      remarks.filter(Boolean).join(" "),
      divergingBars(ordered, sides, { first, longest }),
    );
  };
  const list = h("div", { class: "stack effects" });
  return [list, unfold(list, effects, entry, FIRST_COLUMNS)];
}

/** For a round step that suits the column's range. @param {Wire<"Effect">} effect @param {number} perUnit */
function slope({ kind, levels }, perUnit) {
  if (kind === "date") return `${signed(perUnit)} for each day.`;
  const ends = levels.flatMap(({ low, high }) => [low, high]).filter((end) => end !== null);
  const step = 10 ** Math.floor(Math.log10((Math.max(...ends) - Math.min(...ends)) / 2 || 1));
  const inPercent = levels[0]?.name.endsWith("%");
  const size = inPercent ? asPercent(step) : step < 1 ? brief(step) : whole(step);
  return `About ${signed(perUnit * step)} for each rise of ${size}.`;
}

/** The words for each side, in a list of their own. @param {Wire<"Level">[]} levels @param {Sides} sides */
function words(levels, sides) {
  const longest = Math.max(...levels.map(({ effect }) => Math.abs(effect)));
  const entry = (/** @type {Wire<"Level">} */ { name, effect, share }) =>
    h(
      "li",
      {
        style: { "--share": Math.abs(effect) / longest },
        title: `In ${percent(share)} of the rows`,
      },
      h("bdi", {}, name),
      h("small", {}, signed(effect)),
    );
  const lists = sides.map(({ name, tone }, side) => {
    const own = levels
      .filter(({ effect }) => Number(effect > 0) === side)
      .sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
    return (
      own.length > 0 &&
      h("div", { class: tone }, h("b", {}, h("bdi", {}, name)), h("ul", {}, own.map(entry)))
    );
  });
  return h("div", { class: "words" }, lists.reverse());
}
