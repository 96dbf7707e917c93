// Lists of items.

import { isFile, picture, picturesOf } from "../files/item.js";
import { onRowsChanged } from "../session/changes.js";
import { fill, h } from "../ui/dom.js";
import { errorLine, reporting } from "../ui/forms.js";
import { directionOf, itemBody, itemSummary, marked } from "../ui/item.js";
import { bindKeys } from "../ui/keys.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Child } from "../ui/dom.js"
 * @import { Mark } from "../ui/item.js"
 * @typedef {{rows: HTMLElement[], cursor: string | null}} Rows
 */

export const PAGE_ROWS = 20;
const EXCERPT_CHARACTERS = 240;

/**
 * An item with no choice to make.
 * @param {Scope} scope
 * @param {Wire<"Item">} item
 * @param {Child} about Why it is listed.
 * @param {Mark[]} [marks]
 * @param {(item: Wire<"Item">) => HTMLElement} [body] In place of an excerpt.
 */
export function recordRow(scope, item, about, marks = [], body) {
  const [content, expand] = [h("div"), h("span", { class: "contents" })];
  const show = (/** @type {Wire<"Item">} */ shown) => {
    const [text, button] = body ? [body(shown)] : excerpt(shown, scope.columns, marks);
    fill(content, text);
    fill(expand, button);
  };
  show(item);
  onRowsChanged(scope, ({ itemId, data }) => data && itemId === item.id && show({ ...item, data }));
  const facts = h("div", { class: "about" }, h("bdi", {}, `Item ${item.id}`), about, expand);
  const row = h(
    "li",
    { class: "row", tabindex: -1, "data-item": item.id },
    h("div", { class: "row-text" }, content, facts),
  );
  const next = () => focus(row.nextElementSibling);
  const previous = () => focus(row.previousElementSibling);
  bindKeys(row, { j: next, arrowdown: next, k: previous, arrowup: previous });
  return row;
}

/** @param {Element | null} row */
export const focus = (row) => row instanceof HTMLElement && row.focus();

/** The part around the first mark, and a button for the whole. @param {Wire<"Item">} item @param {Wire<"Column">[]} columns @param {Mark[]} marks */
function excerpt(item, columns, marks) {
  const text = itemSummary(item, columns);
  const hit = marks.length ? text.toLowerCase().indexOf(marks[0].text.toLowerCase()) : 0;
  const start = hit > EXCERPT_CHARACTERS * 0.75 ? hit - EXCERPT_CHARACTERS / 4 : 0;
  const end = start + EXCERPT_CHARACTERS;
  const part = `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
  const content = h(
    "div",
    {},
    picturesOf(item, columns).map((digest) => picture(digest, "small")),
    !(columns.some(isFile) && text === item.id) &&
      h("p", { class: "excerpt", dir: directionOf(part) }, marked(part, marks)),
  );
  const showAll = () => {
    fill(content, itemBody(item, columns, marks));
    expand.closest("li")?.focus();
    expand.remove();
  };
  const expand = h("button", { class: "link", onclick: showAll }, "Show all");
  const hasMore =
    part !== text ||
    columns.some(isFile) ||
    (Object.keys(item.data).length > 1 && columns.some(({ kind }) => kind === "text"));
  return [content, hasMore ? expand : null];
}

/**
 * A list that fetches a page at a time; null if it has no rows.
 * @param {(cursor: string | null) => Promise<Rows>} load
 */
export async function pagedList(load) {
  let { rows, cursor } = await load(null);
  if (!rows.length && !cursor) return null;
  const list = h("ul", { class: "rows" }, rows);
  const error = errorLine();
  const loadMore = async () => {
    more.disabled = true;
    await reporting(error, async () => {
      ({ rows, cursor } = await load(cursor));
      list.append(...rows);
      rows.at(0)?.focus();
    });
    [more.disabled, more.hidden] = [false, !cursor];
  };
  const more = h(
    "button",
    { class: "quiet more", hidden: !cursor, onclick: loadMore },
    "Show more",
  );
  return h("div", {}, list, more, error);
}

/**
 * Each entry with the item that it names.
 * @template {{item_id: string}} Entry
 * @param {Scope["api"]} api
 * @param {Entry[]} entries
 * @param {{q?: string}} [query] Words that an item must have, or else its entry is left out.
 * @returns {Promise<[Entry, Wire<"AnsweredItem">][]>}
 */
export async function withItems(api, entries, query) {
  const items = await api.itemsById(
    entries.map(({ item_id }) => item_id),
    query,
  );
  return entries.flatMap((entry) => {
    const item = items.get(entry.item_id);
    return item ? [[entry, item]] : [];
  });
}

/** J enters the first list from anywhere on the screen. @param {AbortSignal} signal */
export function bindListEntry(signal) {
  bindKeys(document, { j: focusFirstRow }, signal);
}

export function focusFirstRow() {
  focus(document.querySelector(".row"));
}
