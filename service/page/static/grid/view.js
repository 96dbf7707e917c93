// The grid: a screenful of rows, grouped by the model's guess. Move the wrong ones, and save.

import { isBlind } from "../api/identity.js";
import { outbox } from "../api/outbox.js";
import { Feed } from "../desk/feed.js";
import { idleState } from "../desk/idle.js";
import { instructions } from "../desk/instructions.js";
import { sessionProgress } from "../desk/progress.js";
import { backlogBar } from "../files/backlog.js";
import { linkButton, state } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { sessionLink } from "../ui/navigation.js";
import { areReferences } from "../ui/reference.js";
import { Board, TILE_KEYS } from "./board.js";
import { MOST_TILES, Screenful } from "./screenful.js";
import { targets } from "./targets.js";

/** @import { Scope } from "../session/screen.js" */

export const GRID_PATH = "grid";
const GLANCE_MS = 500; // a second Enter must not save the next screenful unseen
const OWN_ENTER = "a, summary, button, input, dialog";

/** It shows guesses, so it is not for those who must vote without them. @param {Scope} scope */
export function hasGrid(scope) {
  const { me, session, columns } = scope;
  const isShown = columns.some(({ kind }) => kind === "image" || kind === "text");
  const labels = me.role !== "reader" && session.goal === "classify" && !isBlind(scope);
  return labels && isShown && !areReferences(columns);
}

/** @param {Scope} scope */
export function gridView(scope) {
  const { session, signal } = scope;
  const feed = new Feed(scope, "band", MOST_TILES);
  const screenful = new Screenful(scope, feed);
  const board = new Board(scope, screenful);
  const moving = targets(scope, board);
  const [idle, hint] = [h("div", { class: "idle" }), h("p", { class: "hint", role: "status" })];
  const oneAtATime = sessionLink(session.id);
  let [glance, idleFor] = [0, ""];

  const isSorted = (/** @type {Screenful["tiles"][0]} */ tile) =>
    screenful.settingOf(tile) !== "unsorted";
  const sorted = () => [...board.shown.keys()].filter(isSorted).length;
  const canSave = () => !glance && !board.isLoading && !board.marked.size && sorted() > 0;
  const save = keyButton("Enter", "", "primary save", () => {
    if (canSave()) screenful.save(board.seen());
  });
  const control = (
    /** @type {string} */ key,
    /** @type {string} */ text,
    /** @type {() => unknown} */ action,
  ) => {
    bindKeys(document, { [key.toLowerCase()]: action }, signal);
    return keyButton(key, text, "quiet", action);
  };
  const undo = control("U", "Undo", () => screenful.undo());
  const leave = control("V", "One at a time", () => location.assign(oneAtATime));

  const whyEmpty = () => {
    if (screenful.tiles.length) {
      const link = linkButton(oneAtATime, "Label them one at a time", "primary");
      return state("These rows are too long for this window", "None would be shown whole.", link);
    }
    return feed.items.length && !feed.error && !outbox.trouble
      ? h("p", { class: "state loading" }, "Sorting the next rows…")
      : idleState(scope, feed);
  };
  const update = () => {
    const { shown, marked } = board;
    const { offer, error, items } = feed;
    const cause = [offer?.status, offer?.reason, error?.message, outbox.trouble, items.length > 0];
    const news = JSON.stringify(shown.size > 0 || [...cause, screenful.tiles.length]);
    if (idleFor !== (idleFor = news)) fill(idle, !shown.size && whyEmpty());
    hint.textContent = shown.size ? hintFor(marked.size, shown.size - sorted(), screenful) : "";
    save.lastChild?.replaceWith(h("bdi", {}, sorted() ? `Save ${sorted()}` : "Save"));
    save.ariaDisabled = `${!canSave()}`;
    undo.ariaDisabled = `${!feed.trail.steps.length}`;
  };
  // The time to look starts when the last picture is there.
  const allowAGlance = () => {
    clearTimeout(glance);
    glance = setTimeout(() => ((glance = 0), update()), GLANCE_MS);
  };
  board.addEventListener("fresh", allowAGlance);
  board.element.addEventListener("load", allowAGlance, { capture: true });
  new MutationObserver(update).observe(board.element, { childList: true, subtree: true });
  for (const source of [board, feed]) source.addEventListener("change", update);

  const marking = Object.fromEntries(TILE_KEYS.map((key) => [key, () => board.toggle(key)]));
  bindKeys(document, { ...marking, escape: () => board.unmark() }, signal);
  const onEnter = (/** @type {KeyboardEvent} */ event) => {
    const isOthers = event.target instanceof Element && event.target.closest(OWN_ENTER);
    if (event.key !== "Enter" || isOthers || event.defaultPrevented) return;
    event.preventDefault();
    if (event.repeat) return;
    if (board.marked.size) moving.chooseByName();
    else save.click();
  };
  document.addEventListener("keydown", onEnter, { signal });
  // After a click, Enter must save and not press that button again.
  const returnFocus = (/** @type {MouseEvent} */ click) =>
    click.detail > 0 && board.element.focus({ preventScroll: true });
  board.element.dataset.focus = "";
  update();
  return h(
    "div",
    { class: "grid-desk" },
    sessionProgress(scope, feed),
    backlogBar(scope),
    instructions(scope),
    h("div", { class: "room" }, board.element, idle),
    hint,
    h(
      "div",
      { class: "grid-controls", onclick: returnFocus },
      moving.element,
      h("div", { class: "grid-tools" }, undo, leave, save),
    ),
  );
}

/** @param {number} marked @param {number} unsorted @param {Screenful} screenful */
function hintFor(marked, unsorted, { trouble }) {
  if (marked) return `${count(marked, "row")} marked. Choose where they go.`;
  if (trouble) return `There are no guesses. ${trouble}`;
  if (unsorted) return `Mark rows and sort them. ${count(unsorted, "row")} with “?” will wait.`;
  return "Mark the wrong ones and move them. Then save.";
}
