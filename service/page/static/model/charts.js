// The model's charts. They are plain elements, so they fit any width and keep their text's size.

import { chip, toneOf } from "../ui/classes.js";
import { h, unfold } from "../ui/dom.js";
import { brief, count, percent, signed, whole } from "../ui/format.js";

/** @import { Child } from "../ui/dom.js" */

const FIRST_BARS = 16;
const FIRST_CLASSES = 12;

/**
 * @typedef {{name: Child, value: number, size: number, detail?: string}} Bar
 * @typedef {{name: string, tone: string}} Side
 * @typedef {[against: Side, toward: Side]} Sides
 */

/** Whether it was fitted on two classes. A later merge may leave two names for more scores. @param {Wire<"ModelInfo">} model */
export const hasOneScore = (model) => model.fitted_classes.length === 2 && !givesTags(model);

/** @param {Wire<"ModelInfo">} model */
export const givesTags = ({ thresholds }) => Object.keys(thresholds).length > 0;

/** What scores below and above zero speak for. @param {string[]} classes The session's. @param {string[]} pair @returns {Sides} */
export function sidesOf(classes, [against, toward = against]) {
  return [
    { name: against, tone: toneOf(classes, against) },
    { name: toward, tone: toneOf(classes, toward) },
  ];
}

/** The sides of one class among many. @param {string} tone @returns {Sides} */
export const forAndAgainst = (tone) => [
  { name: "against", tone: "neutral" },
  { name: "for", tone },
];

/**
 * A line for each class, which opens on its details.
 * @param {Wire<"ModelInfo">} model
 * @param {string[]} classes The session's.
 * @param {Map<string, string[]>} leading What each class's line names.
 * @param {(name: string) => Child} details Built only when it is opened.
 */
export function byClass({ class_shares, plain, thresholds }, classes, leading, details) {
  const list = h("ul", { class: "by-class" });
  const entry = (/** @type {string} */ name) => {
    const summary = h(
      "summary",
      {},
      chip(classes, name),
      h(
        "small",
        {},
        ` predicted for ${percent(class_shares[name] ?? 0)}`,
        Object.hasOwn(thresholds, name) &&
          `, from a probability of ${percent(thresholds[name], 0)}`,
      ),
      h("bdi", { class: "leading" }, leading.get(name)?.join(" · ")),
    );
    const element = h("details", {}, summary);
    element.addEventListener("toggle", () => element.append(h("div", {}, details(name))), {
      once: true,
    });
    return h("li", {}, element);
  };
  return [
    list,
    unfold(
      list,
      classes.filter((name) => leading.has(name)),
      entry,
      plain ? classes.length : FIRST_CLASSES,
    ),
  ];
}

/** Bars to the left for values below zero, and to the right for those above. @param {Bar[]} bars @param {Sides} sides @param {{first?: number, longest?: number, format?: typeof signed}} options Charts with one `longest` share a scale. */
export function divergingBars(
  bars,
  sides,
  { first = FIRST_BARS, longest = 0, format = signed } = {},
) {
  longest ||= bars.reduce((most, { size }) => Math.max(most, size), Number.MIN_VALUE);
  const list = h("ul", { class: "bars" });
  const bar = (/** @type {Bar} */ { name, value, size, detail }) =>
    h(
      "li",
      { class: sides[Number(value > 0)].tone },
      h("span", { class: "name" }, h("bdi", {}, name), detail && h("small", {}, detail)),
      h(
        "span",
        { class: "track" },
        h("span", { class: value > 0 ? "for" : "against", style: { "--share": size / longest } }),
      ),
      h("span", { class: "value" }, format(value)),
    );
  return h(
    "div",
    {},
    h("div", { class: "bars-legend" }, legend(sides)),
    list,
    unfold(list, bars, bar, first),
  );
}

/** @param {Sides} sides */
function legend([against, toward]) {
  return h(
    "div",
    { class: "sides" },
    h("span", { class: against.tone }, "← ", h("bdi", {}, against.name)),
    h("span", { class: toward.tone }, h("bdi", {}, toward.name), " →"),
  );
}

/**
 * @param {Wire<"Histogram">} scores
 * @param {number | null} band
 * @param {Sides | null} sides None for many classes, where a score is the best one's lead.
 */
export function scoreHistogram({ edges, counts }, band, sides) {
  const [low, high] = [edges[0], edges[counts.length]];
  const place = (/** @type {number} */ score) =>
    Math.min(1, Math.max(0, (score - low) / (high - low)));
  const tallest = Math.max(...counts, 1);
  // On a linear scale, one crowded bin would flatten the few rows near the boundary.
  const columns = counts.map((rows, bin) =>
    h("span", {
      class: `column ${sides?.[Number(edges[bin] + edges[bin + 1] > 0)].tone ?? "neutral"}`,
      style: { "--share": Math.sqrt(rows / tallest) },
      title: `${count(rows, "row")} from ${brief(edges[bin])} to ${brief(edges[bin + 1])}`,
    }),
  );
  const bandName = band !== null && `band ${sides ? "±" : "up to "}${brief(band)}`;
  const description = `Scores from ${brief(low)} to ${brief(high)}${bandName ? `, ${bandName}` : ""}`;
  return h(
    "figure",
    {},
    sides
      ? legend(sides)
      : h(
          "div",
          { class: "sides neutral" },
          h("span", {}, "← a close call"),
          h("span", {}, "sure →"),
        ),
    h(
      "div",
      { class: "plot", role: "img", "aria-label": description },
      band !== null &&
        h("span", { class: "band", style: { "--from": place(-band), "--to": place(band) } }),
      columns,
      sides && h("span", { class: "boundary", style: { "--at": place(0) } }),
    ),
    h(
      "figcaption",
      { class: "axis" },
      h("span", {}, brief(low)),
      bandName && h("span", { class: "band-key" }, bandName),
      h("span", {}, brief(high)),
    ),
  );
}

/** The share of predictions that each fit changed. @param {Wire<"ModelSummary">[]} models @param {string | null} shownId */
export function movementChart(models, shownId) {
  const later = models.slice(1);
  const tallest = later.reduce((most, { movement }) => Math.max(most, movement ?? 0), 0.01);
  const columns = later.map(({ id, movement, labels_used }) =>
    h("span", {
      class: id === shownId ? "column current" : "column",
      style: { "--share": (movement ?? 0) / tallest },
      title: `${percent(movement ?? 0)} at ${count(labels_used, "label")}`,
    }),
  );
  const description = `The last fit changed ${percent(later.at(-1)?.movement ?? 0)} of the predictions`;
  return h(
    "figure",
    {},
    h("div", { class: "axis" }, percent(tallest)),
    h("div", { class: "plot movement", role: "img", "aria-label": description }, columns),
    h(
      "figcaption",
      { class: "axis" },
      h("span", {}, count(later[0].labels_used, "label")),
      later.length > 1 && h("span", {}, whole(later[later.length - 1].labels_used)),
    ),
  );
}
