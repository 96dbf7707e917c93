// An item as a person reads it: texts like text, other cells like a record, vectors in brief.

import { isFile, originalButtons, picture, picturesOf } from "../files/item.js";
import { fill, h, unfold } from "./dom.js";
import { asPercent, brief, count, whole } from "./format.js";
import { areReferences, isPartOfReference, reference } from "./reference.js";

/** @typedef {{text: string, tone: string, column?: string | null, wholeWord?: boolean}} Mark */

const FEATURE_KINDS = ["text", "number", "category", "date", "vector", "image"];
const FIRST_CHARACTERS = 6000; // laying out more would delay the item
const FIRST_FIELDS = 60;
const FIRST_NUMBERS = 8;
const LONG_CELL_CHARACTERS = 60;
const SHORT_CHARACTERS = 220;

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns @param {Mark[]} marks */
export function itemBody(item, columns, marks = []) {
  const cited = areReferences(columns);
  const isRest = (/** @type {Wire<"Column">} */ column) =>
    !cited || (!isPartOfReference(column) && item.data[column.name] != null);
  const { texts, fields } = partsOf(item, columns.filter(isRest));
  const passageOf = (/** @type {string} */ name) =>
    passage(
      String(item.data[name] ?? ""),
      marks.filter(({ column }) => !column || column === name),
    );
  const passages = texts.map(({ name }) =>
    h(
      "div",
      {},
      (cited || texts.length > 1) && h("div", { class: "caption", dir: "auto" }, name),
      passageOf(name),
    ),
  );
  const record = h("dl", { class: "record" });
  const entry = (/** @type {Wire<"Column">} */ column) =>
    h(
      "div",
      {
        class:
          cellText(item.data[column.name], column).length > LONG_CELL_CHARACTERS
            ? "long"
            : column.kind,
      },
      h("dt", {}, h("bdi", {}, column.name)),
      h(
        "dd",
        {},
        item.data[column.name] == null
          ? empty()
          : h("bdi", {}, cellText(item.data[column.name], column)),
      ),
    );
  const length = texts.reduce((sum, { name }) => sum + String(item.data[name]).length, 0);
  const short = texts.length === 1 && length < SHORT_CHARACTERS;
  return h(
    "div",
    { class: cited ? "item reference" : short ? "item short" : "item" },
    picturesOf(item, columns).map((digest) => picture(digest, "large")),
    originalButtons(item, columns),
    cited && reference(item, columns, passageOf),
    passages,
    fields.length > 0 && [record, unfold(record, fields, entry, FIRST_FIELDS)],
  );
}

/** An item in a line or two. @param {Wire<"Item">} item @param {Wire<"Column">[]} columns */
export function itemSummary(item, columns) {
  const { texts, fields } = partsOf(item, columns);
  const words = texts.map(({ name }) => item.data[name]).filter(Boolean);
  if (words.length) return words.join(" — ");
  const cells = fields
    .slice(0, FIRST_FIELDS)
    .map((column) => `${column.name}: ${cellText(item.data[column.name], column)}`);
  return cells.join(" · ") || (columns.some(isFile) ? item.id : "empty");
}

/** @param {Wire<"SessionInfo">} session */
export const hiddenColumns = (session) => [...session.dropped_columns, ...session.guess_columns];

/** The columns that a model learns from. @param {Wire<"Column">[]} columns */
export const featuresOf = (columns) => columns.filter(({ kind }) => FEATURE_KINDS.includes(kind));

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns */
function partsOf(item, columns) {
  // Of a folder's documents, only the messages have a subject and a sender.
  const inFolder = columns.some(({ kind }) => kind === "file");
  const has = (/** @type {string} */ name) =>
    inFolder ? item.data[name] != null : Object.hasOwn(item.data, name);
  const shown = columns.filter(({ name, kind }) => kind !== "id" && has(name));
  return {
    texts: shown.filter(({ kind }) => kind === "text"),
    fields: shown.filter((column) => column.kind !== "text" && !isFile(column)),
  };
}

const empty = () => h("span", { class: "empty" }, "empty");

/** @param {string} text @param {Mark[]} marks */
function passage(text, marks) {
  const element = h("p", { class: "passage", dir: directionOf(text) });
  const showAll = () => fill(element, lines(text, marks));
  const rest = text.length - FIRST_CHARACTERS;
  fill(
    element,
    text.trim() ? lines(text.slice(0, FIRST_CHARACTERS), marks) : empty(),
    rest > 0 && [
      "… ",
      h("button", { class: "quiet", onclick: showAll }, `Show ${count(rest, "more character")}`),
    ],
  );
  return element;
}

/** Each line runs in its own direction. @param {string} text @param {Mark[]} marks */
function lines(text, marks) {
  if (!text.match(RIGHT_TO_LEFT)) return marked(text, marks);
  return text
    .split(/(?<=\n)/)
    .map((line) => h("span", { dir: directionOf(line) }, marked(line, marks)));
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]+/gu;

/** That of most of its words. `dir="auto"` goes by the first, which may be a name or a link. @param {string} text */
export function directionOf(text) {
  const words = text
    .slice(0, FIRST_CHARACTERS)
    .split(/\s+/)
    .filter((word) => /\p{L}/u.test(word));
  return 2 * words.filter((word) => word.match(RIGHT_TO_LEFT)).length >= Math.max(words.length, 1)
    ? "rtl"
    : "ltr";
}

/** @param {any} cell @param {Wire<"Column">} column */
export function cellText(cell, column) {
  if (cell == null) return "empty";
  if (isFile(column)) return `${column.kind === "image" ? "picture" : "file"} ${cell.slice(7, 15)}`;
  if (column.percent && typeof cell === "number") return asPercent(cell);
  if (column.kind !== "vector") return String(cell);
  const numbers = /** @type {number[]} */ (cell.values instanceof Array ? cell.values : cell);
  const first = numbers
    .slice(0, FIRST_NUMBERS)
    .map((value, place) => (cell.indices ? `${cell.indices[place]}: ` : "") + brief(value));
  const size = cell.indices
    ? `${whole(numbers.length)} of ${whole(column.width ?? 0)} not zero`
    : count(numbers.length, "number");
  return `[${first.join(", ")}${numbers.length > FIRST_NUMBERS ? ", …" : ""}] ${size}`;
}

// Letters of scripts that put spaces between words. In the others, a word can start anywhere.
const LETTER = String.raw`[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}\d]`;

/** A text with these words highlighted. @param {string} text @param {Mark[]} marks */
export function marked(text, marks) {
  if (!marks.length) return [text];
  const longestFirst = marks.toSorted((a, b) => b.text.length - a.text.length);
  const patterns = longestFirst.map((mark) => {
    const literal = mark.text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const bounded = mark.wholeWord && new RegExp(`^${LETTER}`, "u").test(mark.text);
    return bounded ? `(?<!${LETTER})(${literal})(?!${LETTER})` : `(${literal})`;
  });
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(new RegExp(patterns.join("|"), "giu"))) {
    const { tone } = longestFirst[match.slice(1).findIndex(Boolean)];
    parts.push(text.slice(end, match.index), h("mark", { class: tone }, match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}
