// A map of the model's classes where two columns of numbers are all that it reads.

import { panel } from "../ui/blocks.js";
import { chip, toneOf } from "../ui/classes.js";
import { fill, h, svg } from "../ui/dom.js";
import { asPercent, brief } from "../ui/format.js";
import { errorLine, reporting } from "../ui/forms.js";
import { actsTogether } from "./effects.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @typedef {{column: string, low: number, high: number}} Axis
 */

const [WIDTH, HEIGHT] = [80, 60]; // in cells, each of which is predicted
const MOST_POINTS = 500;
const ITEMS_A_REQUEST = 100;

/** A slice through more columns would mislead. @param {Scope} scope @param {Wire<"ModelInfo">} model */
export function boundaryPanel(scope, model) {
  const [x, y] = axesOf(model);
  if (!y || model.columns.length !== 2 || scope.session.tags.length) return null;
  const name = `The classes by ${x.column} and ${y.column}`;
  const map = h(
    "div",
    { class: "map", role: "img", "aria-label": name },
    h("small", {}, "Drawing…"),
  );
  const error = errorLine();
  reporting(error, async () => fill(map, await draw(scope, model, x, y)));
  const axis = (/** @type {Axis} */ { column, low, high }, /** @type {string} */ side) => {
    const inPercent = scope.columns.some(({ name, percent }) => percent && name === column);
    const end = (/** @type {number} */ value) =>
      h("span", {}, (inPercent ? asPercent : brief)(value));
    return h("div", { class: `axis ${side}` }, end(low), h("bdi", {}, column), end(high));
  };
  const remark = scope.pool
    ? "Dots are the latest labeled rows, in the colour of their label."
    : "";
  const straight =
    scope.pool &&
    !actsTogether(model) &&
    "This model’s boundary is nearly straight. If dots of one colour gather on the wrong side, the strategy svm with the rbf kernel can follow a curve.";
  return panel(
    "Where it draws the boundary",
    `Each area has the colour of the class that the model gives there. ${remark}`,
    h(
      "div",
      { class: "actions" },
      [...new Set(model.classes)].map((name) => chip(scope.session.classes, name)),
    ),
    h("figure", { class: "mapped" }, axis(y, "up"), map, axis(x, "across")),
    straight && h("small", {}, straight),
    error,
  );
}

/** @param {Wire<"ModelInfo">} model @returns {Axis[]} */
function axesOf({ effects, columns }) {
  const numbers = Map.groupBy(
    effects.filter(({ kind }) => kind === "number"),
    ({ column }) => column,
  );
  const place = (/** @type {Axis} */ { column }) =>
    columns.findIndex(({ name }) => name === column);
  return [...numbers.values()]
    .map(([{ column, levels }]) => {
      const ends = levels.flatMap(({ low, high }) => [low, high]).filter((end) => end !== null);
      return { column, low: Math.min(...ends), high: Math.max(...ends) };
    })
    .filter(({ low, high }) => low < high)
    .sort((a, b) => place(a) - place(b));
}

/** @param {Scope} scope @param {Wire<"ModelInfo">} model @param {Axis} x @param {Axis} y */
async function draw(scope, model, x, y) {
  const { classes } = scope.session;
  const at = (/** @type {Axis} */ { low, high }, /** @type {number} */ share) =>
    low + share * (high - low);
  const cells = Array.from({ length: WIDTH * HEIGHT }, (_, cell) => [
    cell % WIDTH,
    Math.floor(cell / WIDTH),
  ]);
  const rows = cells.map(([across, down]) => ({
    [x.column]: at(x, (across + 0.5) / WIDTH),
    [y.column]: at(y, 1 - (down + 0.5) / HEIGHT),
  }));
  const [predictions, labeled] = await Promise.all([
    scope.api.predict(rows, model.id),
    scope.pool ? labeledItems(scope) : [],
  ]);
  const areas = [...Map.groupBy(cells, (_, cell) => predictions[cell].label)].map(([name, own]) =>
    svg("path", {
      class: toneOf(classes, name),
      d: own.map(([across, down]) => `M${across} ${down}h1v1h-1z`).join(""),
    }),
  );
  const share = (/** @type {Axis} */ { column, low, high }, /** @type {Wire<"Item">} */ { data }) =>
    (Number(data[column] ?? NaN) - low) / (high - low);
  const dots = labeled
    .filter((item) => Number.isFinite(share(x, item) + share(y, item)))
    .map((item) =>
      svg("circle", {
        class: toneOf(classes, item.label),
        cx: WIDTH * share(x, item),
        cy: HEIGHT * (1 - share(y, item)),
        r: 0.6,
      }),
    );
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}` }, ...areas, ...dots);
}

/** @param {Scope} scope */
async function labeledItems({ api }) {
  const { events } = await api.history({ limit: MOST_POINTS });
  const ids = [...new Set(events.map(({ item_id }) => item_id))];
  const parts = Map.groupBy(ids, (_, place) => Math.floor(place / ITEMS_A_REQUEST));
  const found = await Promise.all([...parts.values()].map((part) => api.itemsById(part)));
  return found.flatMap((items) => [...items.values()]).filter(({ label }) => label !== null);
}
