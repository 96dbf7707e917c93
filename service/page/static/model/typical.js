// Rows that show what the model means by each class.

import { typicalPictures } from "../files/examples.js";
import { panel } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h, unfold } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { errorLine, reporting } from "../ui/forms.js";
import { cellText, directionOf, itemSummary } from "../ui/item.js";

/** @import { Scope } from "../session/screen.js" */

const FIRST_CLASSES = 4;
const SUMMARY_CHARACTERS = 170;
const FIRST_CELLS = 7;

/** @param {Scope} scope @param {Wire<"ModelInfo">} model */
export function typicalRows(scope, model) {
  const { typical_rows, effects } = model;
  const groups = Object.entries(typical_rows).filter(([, ids]) => ids.length);
  if (!groups.length || !scope.pool) return null;
  if (model.columns.some(({ kind }) => kind === "image")) return typicalPictures(scope, model);
  // A record is cut short, so it starts with the columns that matter most.
  const order = [...new Set(effects.map(({ column }) => column))];
  const rank = (/** @type {Wire<"Column">} */ { name }) =>
    order.includes(name) ? order.indexOf(name) : order.length;
  const columns =
    model.columns.length <= FIRST_CELLS || scope.columns.some(({ kind }) => kind === "text")
      ? scope.columns
      : scope.columns.toSorted((a, b) => rank(a) - rank(b));
  return panel(
    "Typical rows",
    "By the label that the model gives them.",
    rowsByClass({ ...scope, columns }, groups),
  );
}

/** Each class's rows are fetched when it is shown. @param {Scope} scope @param {(readonly [string, string[]])[]} groups Item ids by class. */
export function rowsByClass({ api, columns, pool, session }, groups) {
  if (!pool) return null;
  const line = (/** @type {Wire<"Item">} */ item) =>
    columns.some(({ kind }) => kind === "text")
      ? textLine(item, columns)
      : cellsLine(item, columns);
  const entry = (/** @type {readonly [string, string[]]} */ [name, ids]) => {
    const [rows, error] = [h("ul", { class: "examples-of" }), errorLine()];
    reporting(error, async () => fill(rows, [...(await api.itemsById(ids)).values()].map(line)));
    return h("div", {}, chip(session.classes, name), rows, error);
  };
  const list = h("div", { class: "stack" });
  return [list, unfold(list, groups, entry, FIRST_CLASSES)];
}

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns */
function textLine(item, columns) {
  const text = itemSummary(item, columns);
  return h(
    "li",
    { dir: directionOf(text) },
    text.length > SUMMARY_CHARACTERS ? `${text.slice(0, SUMMARY_CHARACTERS)}…` : text,
  );
}

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns */
function cellsLine({ data }, columns) {
  const shown = columns.filter(({ name, kind }) => kind !== "id" && Object.hasOwn(data, name));
  const cell = (/** @type {Wire<"Column">} */ column) =>
    h(
      "span",
      {},
      h("small", {}, h("bdi", {}, column.name), " "),
      h("bdi", {}, cellText(data[column.name], column)),
    );
  const rest = shown.length - FIRST_CELLS;
  return h(
    "li",
    { class: "cells" },
    shown.slice(0, FIRST_CELLS).map(cell),
    rest > 0 && h("small", {}, `and ${count(rest, "more column")}`),
  );
}
