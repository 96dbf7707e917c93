// A row that can be labeled where it stands. What it shows always comes from the server.

import { outbox } from "../api/outbox.js";
import { editNote, noteLine } from "../session/notes.js";
import { tagPicks } from "../tags/picks.js";
import { credit } from "../team/credit.js";
import { MOST_KEYED, NONE_OF_THESE, chip, ownClasses, takesNone } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { changesOf } from "./changed.js";
import { editButton } from "./editing.js";
import { picks } from "./picks.js";
import { removeButton } from "./removal.js";
import { focus, recordRow } from "./rows.js";

/**
 * @import { Answer, Said } from "../api/outbox.js"
 * @import { Scope } from "../session/screen.js"
 * @import { Choice } from "./changed.js"
 * @import { Child } from "../ui/dom.js"
 * @import { Mark } from "../ui/item.js"
 */

/**
 * A key's answer moves the focus on. On the row that got it, U must undo that answer, and not
 * withdraw the label of a row that has not been looked at.
 * @type {WeakMap<Element, () => void>}
 */
const undoOnArrival = new WeakMap();

/**
 * @param {Scope} scope
 * @param {Wire<"AnsweredItem">} item
 * @param {object} options
 * @param {Child} [options.about] Why it is listed.
 * @param {Mark[]} [options.marks]
 * @param {(item: Wire<"Item">) => HTMLElement} [options.body] In place of an excerpt.
 * @param {boolean} [options.confirms] Whether choosing the same label again means something.
 * @param {boolean} [options.blind] Only the annotator's own vote is shown, and a choice is a vote.
 * @param {boolean} [options.final] Whether a choice is a ruling. By default, where a vote might lose.
 * @param {(Said & {key: string, text: string})[]} [options.shortcuts] Keys for given labels.
 */
export function answerableRow(scope, item, options) {
  const { about, marks, body, confirms, blind = false, final, shortcuts = [] } = options;
  const { api, annotator, nameOf, session } = scope;
  const isOwn = (/** @type {Wire<"Label">} */ vote) => vote.annotator === annotator;
  const votes = h("span", { class: "votes" });
  const status = h("span", { role: "status" });
  const notes = h("div");
  const changes = changesOf(session, annotator, item.id);
  /** The annotator's answers as they will be, once those on their way are saved. @type {Choice[] | null} */
  let expected = null;
  const ownChoices = () =>
    expected ?? item.votes.filter(isOwn).map((vote) => asChoice(session, vote));
  let turns = 0;
  /** By the last receipt. It may be another's label, which a blind row does not show. @type {string | null | undefined} */
  let inForce;

  const show = () => {
    choice.show(item);
    // A single vote is worth naming if it is another's, and `about` has not told of it.
    const telling =
      item.votes.length > 1 ||
      item.votes.some((vote) => (vote.final && final) || (!about && (vote.final || !isOwn(vote))));
    fill(votes, !blind && telling && standing(scope, item));
    fill(
      notes,
      item.notes.map((note) => noteLine(nameOf(note.annotator), note.text)),
    );
    undo.hidden = !item.votes.some(isOwn);
  };
  const reload = async () => {
    const turn = turns;
    const found = await api.itemsById([item.id], blind ? { annotator } : {}).catch(() => null);
    if (turn !== turns) return;
    item = found?.get(item.id) ?? item;
    show();
  };
  /** @param {Pick<Answer, "kind" | "label" | "tags" | "among" | "final">} answer @param {string} [done] What to say if it stands. */
  const send = async (answer, done) => {
    const turn = ++turns;
    inForce = undefined;
    const before = confirms || status.textContent === "Saving…" ? null : JSON.stringify(item.votes);
    if (answer.label) choice.show({ ...answer, label: answer.label });
    status.textContent = "Saving…";
    const saved = await scope.save({ ...answer, itemId: item.id });
    if (turn === turns) await reload();
    if (turn !== turns) return; // a later choice has the word
    expected = null;
    const now = inForce === undefined ? item : { ...item, label: inForce };
    status.textContent = saved ? outcome(answer, now, before, done) : "Not saved";
  };
  const rivals = (/** @type {Wire<"Label">} */ vote) =>
    vote.final || (!isOwn(vote) && vote.source === "human" && !vote.imported);
  const isRemoved = () => row.classList.contains("removed"); // its keys outlast its buttons
  const choose = (/** @type {Said} */ said) => {
    undoOnArrival.delete(row);
    if (isRemoved()) return;
    const chosen = { ...said, final: !blind && (final ?? item.votes.some(rivals)) };
    expected = changes.choose(ownChoices(), chosen);
    send({ kind: "correction", ...chosen });
  };
  const takeBack = () => {
    row.focus();
    if (isRemoved() || !ownChoices().length) return;
    const { earlier, own } = changes.undo(ownChoices());
    expected = own;
    if (earlier) send({ kind: "correction", ...earlier }, `Back to “${earlier.label}”`);
    else send({ kind: "undo" });
  };

  const writeNote = () => {
    const own = item.notes.find((note) => note.annotator === annotator);
    editNote(scope, item.id, own?.text ?? "", (_, saved) => saved.then(reload));
  };

  const note = h("button", { class: "link", onclick: writeNote }, "Note");
  const undo = h("button", { class: "link", onclick: takeBack }, "Undo");
  const choice = (session.tags.length ? tagPicks : picks)(session, item.id, choose);
  const row = recordRow(scope, item, [...[about].flat(2), votes, note, undo, status], marks, body);
  row.firstElementChild?.append(notes);
  row.append(choice.element);
  if (scope.me.role === "admin")
    status.before(editButton(scope, item) || "", removeButton(scope, row, item.id));
  show();

  const keyed =
    session.tags.length || ownClasses(session).length > MOST_KEYED ? [] : ownClasses(session);
  const answer = (/** @type {Said} */ said) => () => {
    const [undoEarlier, next] = [undoOnArrival.get(row), row.nextElementSibling];
    choose(said);
    if (!next) return;
    focus(next);
    undoOnArrival.set(next, () => {
      takeBack();
      if (undoEarlier) undoOnArrival.set(row, undoEarlier);
    });
  };
  const undoLast = () => (undoOnArrival.get(row) ?? takeBack)();
  row.addEventListener("focusout", () => {
    // The row stays active when it is the window that loses the focus.
    if (document.activeElement !== row) undoOnArrival.delete(row);
  });
  const keys = [
    ...keyed.map((label, index) => [index + 1, answer({ label })]),
    ...(takesNone(session) ? [[0, answer({ label: NONE_OF_THESE })]] : []),
    ...shortcuts.map(({ key, text, ...said }) => [key.toLowerCase(), answer(said)]),
  ];
  const buttons = shortcuts.map(({ key, text, ...said }) =>
    keyButton(key, text, "quiet", answer(said)),
  );
  if (buttons.length) notes.before(h("div", { class: "shortcuts" }, buttons));
  bindKeys(row, { ...Object.fromEntries(keys), c: choice.openPicker, n: writeNote, u: undoLast });
  // The same item may stand in another list too.
  outbox.onReceipt(session.id, scope.signal, ({ in_force }, { itemId }) => {
    if (itemId === item.id) inForce = in_force?.[itemId];
    if (itemId === item.id && row.isConnected && status.textContent !== "Saving…") reload();
  });
  return row;
}

/** @param {Wire<"SessionInfo">} session @param {Wire<"Label">} vote @returns {Choice} */
function asChoice({ classes }, { label, tags, unknown, final }) {
  const among = classes.filter((name) => !unknown.includes(name));
  return tags ? { label, tags, among, final } : { label, final };
}

/** Who says what. @param {Scope} scope @param {Wire<"AnsweredItem">} item */
function standing(scope, { id, label, tied, votes }) {
  const { session } = scope;
  const say = (/** @type {Wire<"Label">} */ vote) =>
    h(
      "span",
      {},
      credit(scope, vote),
      vote.final ? " ruled " : " ",
      chip(session.classes, vote.label),
    );
  const own = votes.filter(({ item_id }) => item_id === id);
  const elsewhere = Map.groupBy(
    votes.filter(({ item_id }) => item_id !== id),
    (vote) => JSON.stringify([vote.annotator, vote.label, vote.final]),
  );
  const ruled = votes.some((vote) => vote.final);
  return [
    ruled
      ? h("b", { class: "settled" }, "Settled")
      : (label === null || tied.length > 0) && h("b", {}, "Tie"),
    ...own.map(say),
    elsewhere.size > 0 && h("span", {}, "On duplicates:"),
    ...[...elsewhere.values()].map(([vote]) => say(vote)),
  ];
}

/** @param {Pick<Answer, "kind" | "label">} answer @param {Wire<"AnsweredItem">} item As it is now. @param {string | null} before Its votes. */
function outcome(answer, { label, votes }, before, done = "Saved") {
  if (answer.kind === "undo") return label === null ? "Withdrawn" : `Withdrawn; “${label}” stands`;
  if (label !== answer.label)
    return label === null ? "Saved, but tied" : `Saved, but “${label}” stands`;
  return JSON.stringify(votes) === before ? "No change" : done;
}
