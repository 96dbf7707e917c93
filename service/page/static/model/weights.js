// The numbers that a model really adds up: its weights, its scorecard or its support vectors.

import { facts, folded, panel, section, table } from "../ui/blocks.js";
import { toneOf } from "../ui/classes.js";
import { h } from "../ui/dom.js";
import { brief, count, percent, signed, whole } from "../ui/format.js";
import {
  byClass,
  divergingBars,
  forAndAgainst,
  givesTags,
  hasOneScore,
  sidesOf,
} from "./charts.js";
import { rowsByClass } from "./typical.js";

/** @import { Scope } from "../session/screen.js" */

const LEADING = 6;
const SUPPORT_OF_A_CLASS = 4;

/** @type {Record<string, [string, string]>} */
const LEGEND = {
  characters: ["“…mob…”", "A run of letters. The dots stand for the rest of a word."],
  topic: ["topic: a, b vs c, d", "Words that occur together in the pool, against others that do."],
  embedding: ["embedding", "One direction in what a pretrained network makes of a row."],
};

/** @param {Scope} scope @param {Wire<"ModelInfo">} model */
export function rawWeights(scope, model) {
  if (model.kernel !== "linear") return supportVectors(scope, model);
  const kinds = new Set(model.weights.map(({ kind }) => kind));
  const legend = Object.entries(LEGEND).flatMap(([kind, entry]) =>
    kinds.has(kind) ? [entry] : [],
  );
  const how =
    "One word or column may act through several weights, which offset each other. A longer bar sways more of the pool; the figure is the weight itself.";
  const details = folded(
    "The raw weights",
    h("p", { class: "intro" }, how),
    facts(legend, "wordy"),
    weightBars(model, scope.session.classes),
  );
  details.open = !model.effects.length && !model.columns.some(({ kind }) => kind === "image");
  return h("section", { class: "panel" }, details);
}

/** @param {Wire<"ModelInfo">} model @param {string[]} classes The session's. */
export function scorecard(model, classes) {
  const [first, second] = model.classes;
  const rule = hasOneScore(model)
    ? `Start from ${brief(model.intercept)}, and add the points of each line that holds for a row. Above zero it is “${second}”, and at zero or below “${first}”.`
    : givesTags(model)
      ? "For each tag, add the points of the lines that hold for a row to its start. Above zero, the tag applies."
      : "For each class, add the points of the lines that hold for a row to its start. The highest sum wins, and of equal sums the one listed first.";
  const costs = Object.entries(model.size_costs).map(([size, share]) => [
    whole(Number(size)),
    percent(share),
  ]);
  return panel(
    "The scorecard",
    `${rule} That is the whole model.`,
    weightBars(model, classes),
    model.sparsity_cost !== null &&
      section(
        "What plainness costs",
        `It gives ${percent(model.sparsity_cost)} of the rows another label than the full model does.`,
        costs.length > 0 &&
          table(
            "The cost of each size",
            ["At most this many lines", "Rows with another label"],
            costs,
          ),
      ),
  );
}

/** @param {Wire<"ModelInfo">} model @param {string[]} classes */
function weightBars(model, classes) {
  const { weights, plain, intercepts } = model;
  const options = plain ? { format: points, first: weights.length } : {};
  if (hasOneScore(model))
    return divergingBars(weights.map(barOf), sidesOf(classes, model.classes), options);
  const groups = Map.groupBy(weights, ({ label }) => label ?? "");
  const helping = (/** @type {Wire<"Weight">[]} */ own) =>
    own
      .filter(({ value }) => value > 0)
      .slice(0, LEADING)
      .map(({ name }) => name);
  const leading = new Map(
    Object.keys(intercepts).map((name) => [name, helping(groups.get(name) ?? [])]),
  );
  return byClass(model, classes, leading, (name) => [
    h("p", { class: "intro" }, `Start from ${brief(intercepts[name])}.`),
    divergingBars(
      (groups.get(name) ?? []).map(barOf),
      forAndAgainst(toneOf(classes, name)),
      options,
    ),
  ]);
}

const points = (/** @type {number} */ value) => `${value > 0 ? "+" : ""}${brief(value)}`;

/** @param {Wire<"Weight">} weight */
function barOf({ name, value, importance, per_unit }) {
  const detail =
    per_unit === null || per_unit === value ? undefined : `${signed(per_unit)} per unit`;
  return { name, value, size: importance, detail };
}

/** @param {Scope} scope @param {Wire<"ModelInfo">} model */
function supportVectors(scope, model) {
  const { kernel, support_vectors, size } = model;
  const intro = `A row is scored by its likeness to ${count(size, "labeled row")} near the boundary. The ${kernel} kernel is the measure of likeness.`;
  const heaviest = support_vectors.toSorted(
    (a, b) => Math.abs(b.coefficient) - Math.abs(a.coefficient),
  );
  const groups = Map.groupBy(heaviest, ({ label }) => label);
  const ids = model.classes.flatMap((name) => {
    const own = groups.get(name)?.slice(0, SUPPORT_OF_A_CLASS);
    return own ? [/** @type {const} */ ([name, own.map(({ item_id }) => item_id)])] : [];
  });
  return panel(
    "Support vectors",
    intro + (ids.length ? " These weigh most." : ""),
    rowsByClass(scope, ids),
  );
}
