// A record with a title, set out as a reference.

import { h } from "./dom.js";

const AUTHORS_SHOWN = 6;
const PLACE = ["volume", "issue", "pages"];

/** @param {Wire<"Column">[]} columns */
export const areReferences = (columns) => columns.some(({ role }) => role === "title");

/** Whether `reference` shows this column. @param {Wire<"Column">} column */
export const isPartOfReference = ({ name, role }) => role !== null || PLACE.includes(name);

/**
 * @param {Wire<"Item">} item
 * @param {Wire<"Column">[]} columns
 * @param {(name: string) => HTMLElement} passage A column's text, with its marks.
 */
export function reference(item, columns, passage) {
  const filled = (/** @type {Wire<"Column">["role"]} */ wanted) =>
    columns.filter(({ name, role }) => role === wanted && item.data[name]).map(({ name }) => name);
  const part = (/** @type {Wire<"Column">["role"]} */ role, /** @type {string} */ ifNone = "") => {
    const names = filled(role);
    return names.length
      ? h("div", { class: role }, names.map(passage))
      : ifNone && h("p", { class: "empty" }, ifNone);
  };
  const doi = cellOf(item, columns, "doi").match(/10\.\d+\/\S+/)?.[0];
  const href = `https://doi.org/${doi?.split("/").map(encodeURIComponent).join("/")}`;
  const heading = h(
    "div",
    {},
    part("title", "No title"),
    h(
      "p",
      { class: "byline", dir: "auto", title: cellOf(item, columns, "authors") },
      authorsOf(item, columns, AUTHORS_SHOWN),
    ),
    h(
      "p",
      { class: "byline" },
      h("bdi", {}, source(item, columns)),
      " ",
      doi && h("a", { href, target: "_blank", rel: "noreferrer" }, `doi:${doi}`),
    ),
  );
  return [heading, part("abstract", "No abstract"), part("keywords") || null];
}

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns @param {number} most */
function authorsOf(item, columns, most) {
  const authors = cellOf(item, columns, "authors").split("; ");
  return authors.slice(0, most).join("; ") + (authors.length > most ? " et al." : "");
}

/** "Journal 2020, 12(3), 45-67". @param {Wire<"Item">} item @param {Wire<"Column">[]} columns */
function source(item, columns) {
  const { volume, issue, pages } = item.data;
  const where = `${cellOf(item, columns, "journal")} ${cellOf(item, columns, "year")}`.trim();
  return [where, `${volume ?? ""}${issue ? `(${issue})` : ""}`, pages].filter(Boolean).join(", ");
}

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns @param {Wire<"Column">["role"]} role */
function cellOf({ data }, columns, role) {
  const column = columns.find((each) => each.role === role);
  return String((column && data[column.name]) ?? "");
}
