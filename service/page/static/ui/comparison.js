// Two records side by side, with the words that differ marked.

import { picture } from "../files/item.js";
import { h } from "./dom.js";
import { cellText, directionOf } from "./item.js";

/** @typedef {[heading: string, data: Wire<"Item">["data"]]} Side */

const CONTEXT_WORDS = 30;
const MOST_WORDS = 1000;
const MOST_FIELDS = 30;
const EQUAL_CHARACTERS = 240;

/**
 * @param {Side} left
 * @param {Side} right
 * @param {Wire<"Column">[]} columns
 * @param {(column: Wire<"Column">) => boolean} [showsEqual] By default, only those that differ.
 */
export function comparison([leftName, left], [rightName, right], columns, showsEqual) {
  const differs = (/** @type {Wire<"Column">} */ { name }) =>
    JSON.stringify(left[name] ?? null) !== JSON.stringify(right[name] ?? null);
  const shown = columns.filter(
    (column) =>
      column.kind !== "id" &&
      (differs(column) || (left[column.name] != null && showsEqual?.(column))),
  );
  const line = (/** @type {Wire<"Column">} */ column) => {
    if (column.kind === "image")
      return h(
        "tr",
        {},
        h("th", { scope: "row" }, h("bdi", {}, column.name)),
        [left, right].map(({ [column.name]: cell }) =>
          h("td", {}, cell != null && picture(`${cell}`, "small")),
        ),
      );
    const [one, other] = [left, right].map((data) => cellText(data[column.name], column));
    const start = one.length > EQUAL_CHARACTERS ? `${one.slice(0, EQUAL_CHARACTERS)}…` : one;
    const cell = (/** @type {Side[1]} */ data, /** @type {string} */ text, rival = "") =>
      data[column.name] == null
        ? h("td", { class: "empty" }, text)
        : h("td", { dir: directionOf(text) }, against(text, rival));
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, h("bdi", {}, column.name), !differs(column) && " (the same)"),
      differs(column)
        ? [cell(left, one, other), cell(right, other, one)]
        : h("td", { colspan: 2, dir: directionOf(start) }, start),
    );
  };
  const headings = [leftName, rightName].map((name) => h("th", { scope: "col" }, name));
  const rest = shown.length - MOST_FIELDS;
  return h(
    "table",
    { class: "comparison" },
    rest > 0 && h("caption", {}, `The first ${MOST_FIELDS} of ${shown.length} columns`),
    h("thead", {}, h("tr", {}, h("td"), headings)),
    h("tbody", {}, shown.slice(0, MOST_FIELDS).map(line)),
  );
}

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const wordsOf = (/** @type {string} */ text) =>
  Array.from(segmenter.segment(text), ({ segment }) => segment);

/** The stretch of a text that differs from its rival, with a little around it. @param {string} text @param {string} rival */
function against(text, rival) {
  const [ours, theirs] = [wordsOf(text), wordsOf(rival)];
  const shorter = Math.min(ours.length, theirs.length);
  let [start, tail] = [0, 0];
  while (start < shorter && ours[start] === theirs[start]) start++;
  while (start + tail < shorter && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const end = Math.min(ours.length - tail, start + MOST_WORDS);
  const middle = ours.slice(start, end);
  const known = new Set(theirs.slice(start, theirs.length - tail));
  const onlyMoved = known.size === new Set(middle).size && middle.every((word) => known.has(word));
  const mark = (/** @type {string} */ word) =>
    onlyMoved || !known.has(word) ? h("mark", { class: "found" }, word) : word;
  return [
    start > CONTEXT_WORDS && "…",
    ours.slice(Math.max(0, start - CONTEXT_WORDS), start).join(""),
    ...middle.map(mark),
    ours.slice(end, end + CONTEXT_WORDS).join(""),
    ours.length > end + CONTEXT_WORDS && "…",
  ];
}
