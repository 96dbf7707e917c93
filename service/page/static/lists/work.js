// Review's lists of items that need a decision, or have had one.

import { credit } from "../team/credit.js";
import { comparison } from "../ui/comparison.js";
import { h } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { answerableRow } from "./answerable.js";
import { PAGE_ROWS, pagedList, withItems } from "./rows.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Filters } from "./filters.js"
 */

const FIRST_ROWS = 5;

/** @param {Scope} scope @param {Filters & {tied?: boolean, ruled?: boolean}} query */
export function disagreements(scope, query) {
  return pagedList(async (cursor) => {
    const limit = cursor || query.tied ? PAGE_ROWS : FIRST_ROWS;
    const page = await scope.api.disagreements({ ...query, cursor, limit });
    const found = await withItems(scope.api, page.disagreements);
    const rows = found.map(([, item]) => answerableRow(scope, item, { final: true }));
    return { rows, cursor: page.next_cursor };
  });
}

/** The server does not filter these. @param {Scope} scope @param {Filters} filters */
export function edited(scope, { q, label, annotator }) {
  const blind = scope.me.role !== "admin";
  return pagedList(async (cursor) => {
    const page = await scope.api.edited({ cursor, limit: PAGE_ROWS });
    const ids = page.items.map(({ id }) => id);
    const hits = q ? await scope.api.itemsById(ids, { q }) : new Set(ids);
    const wanted = page.items.filter(
      (item) =>
        hits.has(item.id) &&
        (!label || (item.tags ?? [item.label]).includes(label)) &&
        (!annotator || item.votes.some((vote) => vote.annotator === annotator)),
    );
    const rows = wanted.map((item) => {
      const body = (/** @type {Wire<"Item">} */ { data }) =>
        comparison(
          ["When labeled", item.before],
          ["Now", data],
          scope.columns,
          ({ kind }) => kind === "text",
        );
      return answerableRow(scope, item, { body, blind, confirms: true });
    });
    return { rows, cursor: page.next_cursor };
  });
}

/** A model has few enough of them to be filtered here. @param {Scope} scope @param {Filters} filters */
export async function doubts(scope, { q, label, annotator }) {
  const all = (await scope.api.model({ model_id: "newest" })).doubts;
  const wanted = (await withItems(scope.api, all, { q })).filter(
    ([doubt, { votes }]) =>
      (!label || (doubt.tag ?? doubt.label) === label) &&
      (!annotator || votes.some((vote) => vote.annotator === annotator)),
  );
  return pagedList(async (cursor) => {
    const start = Number(cursor);
    const end = start + (start ? PAGE_ROWS : FIRST_ROWS);
    const shown = wanted.slice(start, end).map(([doubt]) => doubt);
    // Later pages are fetched anew, since their rows may have been answered in another list.
    const found = start ? await withItems(scope.api, shown) : wanted.slice(0, end);
    const rows = found.map(([doubt, item]) => {
      const guess = item.votes.find(
        ({ source, label }) => source === "automated" && label === doubt.label,
      );
      const about = h(
        "span",
        {},
        `${percent(doubt.chance_wrong, 0)} chance that `,
        doubt.tag && !item.tags?.includes(doubt.tag) && "leaving out ",
        h("bdi", {}, `“${doubt.tag ?? doubt.label}”`),
        guess && [" by ", credit(scope, guess)],
        " is wrong",
      );
      return answerableRow(scope, item, { about, final: true });
    });
    return { rows, cursor: end < wanted.length ? String(end) : null };
  });
}

/** @param {Scope} scope @param {Filters} filters */
export function notes(scope, filters) {
  const seen = new Set();
  const isNew = (/** @type {Wire<"Note">} */ { item_id }) =>
    !seen.has(item_id) && seen.add(item_id);
  return pagedList(async (cursor) => {
    const limit = cursor ? PAGE_ROWS : FIRST_ROWS;
    const page = await scope.api.notes({ ...filters, cursor, limit });
    const found = await withItems(scope.api, page.notes.filter(isNew));
    const rows = found.map(([, item]) =>
      answerableRow(scope, item, { blind: scope.me.role !== "admin" }),
    );
    return { rows, cursor: page.next_cursor };
  });
}
