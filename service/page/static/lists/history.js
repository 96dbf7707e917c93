// Every answer, and what became of answered rows, the newest first.

import { credit } from "../team/credit.js";
import { chip, presentLabel } from "../ui/classes.js";
import { comparison } from "../ui/comparison.js";
import { h } from "../ui/dom.js";
import { when } from "../ui/format.js";
import { answerableRow } from "./answerable.js";
import { removedItems, returnButton } from "./removal.js";
import { PAGE_ROWS, pagedList, recordRow } from "./rows.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Filters } from "./filters.js"
 */

const FATES = { edit: "Edited", removal: "Removed", return: "Brought back" };

/** @param {Scope} scope @param {Filters} filters */
export function history(scope, filters) {
  const { api } = scope;
  const seen = new Set();
  return pagedList(async (cursor) => {
    const page = await api.history({ ...filters, cursor, limit: PAGE_ROWS });
    const ids = [...new Set(page.events.map(({ item_id }) => item_id))];
    const live = await api.itemsById(ids);
    const id = ids.filter((each) => !live.has(each));
    const removed = id.length ? (await removedItems(scope, { id, limit: id.length })).items : [];
    const rows = page.events.map((event) => {
      const { item_id } = event;
      const gone = removed.find((each) => each.id === item_id) ?? { id: item_id, data: {} };
      const row = eventRow(scope, event, live.get(item_id), gone, !seen.has(item_id));
      seen.add(item_id);
      if (event.edits?.length) row.firstElementChild?.append(editsOf(scope, event.edits));
      return row;
    });
    return { rows, cursor: page.next_cursor };
  });
}

/**
 * @param {Scope} scope
 * @param {Wire<"Event">} event
 * @param {Wire<"AnsweredItem"> | undefined} item None if it has been removed.
 * @param {Wire<"Item">} gone What it was then.
 * @param {boolean} latest Only an item's latest event has its buttons.
 */
function eventRow(scope, event, item, gone, latest) {
  const admin = scope.me.role === "admin";
  const about = [happening(scope, event), h("time", { datetime: event.at }, when(event.at))];
  if (item && latest) {
    // To change one's own vote is not to overrule others.
    const final = event.annotator === scope.annotator && !event.final ? false : undefined;
    return answerableRow(scope, item, { about, blind: !admin, final });
  }
  if (latest && event.kind !== "removal") about.push(h("span", {}, "This row has been removed"));
  if (latest && admin) about.push(...returnButton(scope, gone.id));
  return Object.assign(recordRow(scope, item ?? gone, about), { className: "row past" });
}

/** @param {Scope} scope @param {Wire<"CellEdit">[]} edits */
function editsOf({ columns }, edits) {
  const side = (/** @type {"before" | "after"} */ time) =>
    Object.fromEntries(edits.map((edit) => [edit.column, edit[time]]));
  return comparison(["Before", side("before")], ["After", side("after")], columns);
}

/** @param {Scope} scope @param {Wire<"Event">} event */
function happening(scope, event) {
  if (event.kind === "edit" || event.kind === "removal" || event.kind === "return")
    return h("b", {}, FATES[event.kind]);
  const { annotator, nameOf, session } = scope;
  const who = (/** @type {string} */ key) => h("bdi", {}, key === annotator ? "You" : nameOf(key));
  const giver = event.source === "automated" ? credit(scope, event) : who(event.annotator);
  const noun = event.final ? "a ruling" : "an answer";
  const done = (/** @type {string} */ admin, /** @type {string} */ verb) => [
    who(admin),
    ` ${verb} ${noun} of `,
    credit(scope, event),
  ];
  if (event.withdrawn_by) return h("span", {}, done(event.withdrawn_by, "withdrew"));
  if (event.kind === "undo") return h("span", {}, giver, ` withdrew ${noun}`);
  const verbs = {
    label: event.imported ? "gave" : "labeled",
    correction: "corrected to",
    skip: "",
  };
  const present = presentLabel(session, event);
  return h(
    "span",
    {},
    event.restored_by
      ? [...done(event.restored_by, "restored"), ": "]
      : [giver, ` ${event.final ? "ruled" : verbs[event.kind]} `],
    chip(session.classes, event.label),
    present !== event.label && [" (now ", chip(session.classes, present), ")"],
    event.audit && " in an audit",
  );
}
