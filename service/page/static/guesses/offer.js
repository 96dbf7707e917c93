// The start screen's offer of the columns whose values are the classes.

import { classesFrom } from "../start/proposal.js";
import { fill, h } from "../ui/dom.js";
import { checkbox } from "../ui/forms.js";

/** @import { ClassList } from "../start/classes.js" */

// Before any class is named, only a column's name can tell.
const TAG_BREAK = /[;|,[\]"']/;
const SOUNDS_LIKE_GUESSES = /guess|pred|llm|gpt|crowd|weak|label|class/i;
const LONGEST_CLASS = 200;

/** @param {unknown} value */
const plain = (value) => `${value}`.normalize().trim().replace(/\s+/g, " ").toLowerCase();

/** @param {ClassList} classes */
export function guessOffer(classes) {
  const element = h("div", { class: "stack" });
  /** Each column's filled cells in the first rows, or else its commonest answers. @type {Map<string, string[]>} */
  let cells = new Map();
  /** @type {string[]} */
  let answers = [];
  let [taken, shown] = ["", ""];
  const chosen = new Set();

  const fits = (/** @type {string} */ column) => {
    const names = new Set(classes.values().classes.filter(Boolean).map(plain));
    const values = cells.get(column) ?? [];
    if (column === taken || !values.length) return false;
    const hasName = (/** @type {string} */ value) =>
      [value, ...value.split(TAG_BREAK)].some((part) => names.has(plain(part)));
    if (names.size) return 2 * values.filter(hasName).length >= values.length;
    return answers.includes(column) || SOUNDS_LIKE_GUESSES.test(column);
  };
  const offered = () => [...cells.keys()].filter((column) => chosen.has(column) || fits(column));
  const toggle = (/** @type {string} */ column) => {
    if (chosen.delete(column)) return;
    chosen.add(column);
    const names = classesFrom(commonestFirst(cells.get(column) ?? []));
    if (names.length >= 2 && chosen.size === 1) classes.propose(names);
  };
  const hint =
    "It learns how far to trust them, and asks you where they are likeliest to be wrong.";
  const draw = () => {
    const columns = offered();
    if (shown === (shown = JSON.stringify(columns))) return;
    element.hidden = !columns.length;
    const box = (/** @type {string} */ column, /** @type {number} */ place) =>
      checkbox(
        `Use “${column}” as guesses`,
        { checked: chosen.has(column), onchange: () => toggle(column) },
        place ? undefined : hint,
      );
    fill(element, columns.map(box));
  };
  for (const change of ["input", "paste", "click"]) classes.element.addEventListener(change, draw);

  return {
    element,
    values: () => [...chosen],
    /** @param {Wire<"Pool">} pool @param {Wire<"Item">[]} items */
    show(pool, items) {
      const usable = pool.columns.filter(({ kind }) => kind !== "id" && kind !== "vector");
      const filled = (/** @type {string} */ name) =>
        items.map(({ data }) => `${data[name] ?? ""}`.trim()).filter(Boolean);
      answers = Object.keys(pool.answers);
      cells = new Map(
        usable.map(({ name }) => [
          name,
          answers.includes(name) ? pool.answers[name] : filled(name),
        ]),
      );
      for (const column of chosen) if (!cells.has(column)) chosen.delete(column);
    },
    /** The column that labels are taken from cannot be guesses too. @param {string} column */
    leaveOut(column) {
      chosen.delete((taken = column));
      draw();
    },
  };
}

/** Values that differ only in case or spacing are one. @param {string[]} values */
function commonestFirst(values) {
  const short = values.filter(({ length }) => length <= LONGEST_CLASS);
  const groups = [...Map.groupBy(short, plain).values()];
  return groups.sort((a, b) => b.length - a.length).map(([first]) => first);
}
