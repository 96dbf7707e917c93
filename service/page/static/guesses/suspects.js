// The guesses and labels that are likeliest to be wrong, with a key for each verdict.

import { answerableRow } from "../lists/answerable.js";
import { PAGE_ROWS, focus } from "../lists/rows.js";
import { answerWith } from "../tags/picker.js";
import { credit } from "../team/credit.js";
import { fill, h } from "../ui/dom.js";
import { chance } from "../ui/format.js";
import { errorLine, reporting } from "../ui/forms.js";
import { guessChips } from "./chips.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Filters } from "../lists/filters.js"
 */

const FIRST_ROWS = 8;
const FETCHED = 100;
const MOST_FETCHES = 10; // at a time, since a filter may match nothing among a million
const FIRST_WAIT_SECONDS = 2;
const WAIT_SECONDS = 20;

/** Null if nothing is left. @param {Scope} scope @param {Filters} filters */
export async function suspects(scope, filters) {
  const list = h("ul", { class: "rows" });
  const error = errorLine();
  const more = h("button", { class: "quiet more", onclick: () => goOn(true) }, "Show more");
  const status = h("p", { class: "muted", role: "status" });
  const listed = new Set();
  /** Where a filter's search has got to. @type {string | null} */
  let searched = null;
  let loading = false;

  // Each answer changes the order, so more rows always come from its top, less those listed.
  const load = async (/** @type {number} */ count, /** @type {number} */ wait) => {
    const found = [];
    let [cursor, ranking] = [searched, false];
    for (let fetches = 0; fetches < MOST_FETCHES; fetches++) {
      const page = await scope.api.suspects({ cursor, wait, limit: FETCHED });
      if (page.ranking_error)
        throw new Error(`The guesses cannot be ranked. ${page.ranking_error}`);
      const fresh = page.items.filter(({ id }) => !listed.has(id));
      found.push(...(await matching(scope, fresh, filters)));
      [cursor, ranking] = [page.next_cursor, page.ranking_due];
      if (!cursor || found.length >= count) break;
    }
    searched = found.length ? null : cursor;
    const items = found.slice(0, count);
    for (const { id } of items) listed.add(id);
    const rows = items.map((item) => suspectRow(scope, item));
    list.append(...rows);
    more.hidden = !cursor && found.length <= count;
    const waiting = ranking && more.hidden;
    fill(status, waiting && "The guesses are being ranked…");
    return { rows, waiting };
  };
  const goOn = async (moveFocus = false, wait = 0) => {
    if (loading) return;
    loading = true;
    let again = false;
    await reporting(error, async () => {
      const { rows, waiting } = await load(PAGE_ROWS, wait);
      if (moveFocus) focus(rows.at(0) ?? null);
      again = waiting;
    });
    loading = false;
    if (again) goOn(false, WAIT_SECONDS);
  };
  // So that the keys never come to the end of a page.
  list.addEventListener("focusin", ({ target }) => {
    const last = [...list.children].slice(-5);
    if (!more.hidden && last.some((row) => row === target)) goOn();
  });
  const { rows, waiting } = await load(FIRST_ROWS, FIRST_WAIT_SECONDS);
  if (waiting) goOn(false, WAIT_SECONDS);
  return rows.length || waiting || !more.hidden ? h("div", {}, list, more, status, error) : null;
}

/** The server does not filter these. @param {Scope} scope @param {Wire<"Suspect">[]} items @param {Filters} filters */
async function matching({ api }, items, { q, label, annotator }) {
  const wanted = items.filter(
    ({ current, current_tags, votes }) =>
      (!label || (current_tags ?? [current]).includes(label)) &&
      (!annotator || votes.some((vote) => vote.annotator === annotator)),
  );
  if (!q) return wanted;
  const hits = await api.itemsById(
    wanted.map(({ id }) => id),
    { q },
  );
  return wanted.filter(({ id }) => hits.has(id));
}

/** @param {Scope} scope @param {Wire<"Suspect">} item */
function suspectRow(scope, item) {
  const { current, suggestion, guesses, kind, chance_wrong } = item;
  const giver = item.votes.find(({ label }) => label === current);
  const about = [
    h(
      "span",
      {},
      chance_wrong === null ? "Check whether " : `${chance(chance_wrong)} chance that `,
      !giver && "the guess ",
      h("bdi", {}, `“${current}”`),
      giver && [" by ", credit(scope, giver)],
      " is wrong",
    ),
    (kind === "label" || Object.keys(guesses).length > 1) &&
      guessChips(scope.session.classes, guesses),
  ];
  const said = (/** @type {string} */ label, /** @type {string[] | null | undefined} */ tags) =>
    tags ? answerWith(scope.session, tags) : { label };
  const shortcuts = [
    { key: "Y", text: `Change to ${suggestion}`, ...said(suggestion, item.suggested_tags) },
    { key: "O", text: `Keep ${current}`, ...said(current, item.current_tags) },
  ];
  return answerableRow(scope, item, { about, shortcuts, final: kind === "label" || undefined });
}
