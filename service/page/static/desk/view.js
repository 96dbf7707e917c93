// The desk: one item at a time, answered with one key.

import { isBlind } from "../api/identity.js";
import { backlogBar } from "../files/backlog.js";
import { driftNote } from "../drift/note.js";
import { findingProgress } from "../finding/progress.js";
import { GRID_PATH, hasGrid } from "../grid/view.js";
import { doubtfulNote } from "../lists/doubtful.js";
import { tagChoices } from "../tags/choices.js";
import { unknownNote } from "../tags/unknown.js";
import { chip } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { itemSummary } from "../ui/item.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { sessionLink } from "../ui/navigation.js";
import { Card } from "./card.js";
import { classChoices } from "./choices.js";
import { editedNote } from "./edited.js";
import { Feed } from "./feed.js";
import { instructions } from "./instructions.js";
import { noneButton } from "./none.js";
import { deskNotes } from "./notes.js";
import { auditProgress, reviewProgress, sessionProgress } from "./progress.js";
import { seedingNote } from "./seeding.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Queue } from "./feed.js"
 * @import { Step } from "./trail.js"
 */

const TRAIL_SHOWN = 3;
const TRAIL_CHARACTERS = 160;

/** @param {Scope} scope @param {Queue} queue */
export function deskView(scope, queue) {
  const audit = queue === "audit"; // no guess is ever shown for its rows
  const { classes } = scope.session;
  const feed = new Feed(scope, queue);
  const card = new Card(scope, feed, (guess) => answers.suggest?.(guess));
  const bandProgress = scope.session.goal === "find" ? findingProgress : sessionProgress;
  const progress = { band: bandProgress, audit: auditProgress, review: reviewProgress }[queue];
  const trail = h("ol", { class: "trail", "aria-label": "Your last answers" });

  const answers = (scope.session.tags.length ? tagChoices : classChoices)(scope, feed);
  const { input } = answers;
  const control = (
    /** @type {string} */ key,
    /** @type {string} */ text,
    /** @type {() => unknown} */ action,
  ) => {
    bindKeys(document, { [key.toLowerCase()]: action }, scope.signal);
    return keyButton(input ? `Alt+${key}` : key, text, "quiet", action);
  };
  const none = noneButton(scope, (label) => feed.answer({ label }), input);
  const skip = control("S", "Skip", () => feed.answer(null));
  const undo = control("U", "Undo", () => feed.undo());
  const guess =
    audit || isBlind(scope) ? null : control("G", "Model’s guess", () => card.toggleGuess());
  const notes = deskNotes(scope, feed);
  card.element.append(notes.element);
  const note = control("N", "Note", notes.edit);
  const toGrid = () => location.assign(sessionLink(scope.session.id, GRID_PATH));
  const grid = queue === "band" && hasGrid(scope) && control("V", "Grid", toGrid);
  const allKeys = keyButton(input ? "Alt+?" : "?", "All keys", "quiet all-keys", scope.showKeys);

  // On a touch screen, a focused field would cover the item with a keyboard.
  const home = (!matchMedia("(pointer: coarse)").matches && input) || card.body;
  home.dataset.focus = "";
  input?.addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key === "Escape" && !defaultPrevented) card.body.focus();
  });

  const update = () => {
    const left = card.element.dataset.item;
    card.update();
    // Letters that were typed while no item was there are meant for the one that comes.
    const typedAhead = left === undefined && input?.value;
    if (left !== card.element.dataset.item && !typedAhead) answers.clear?.();
    // Not `disabled`, which would take the focus away.
    for (const button of [...answers.buttons, none, skip, note, guess])
      button?.setAttribute("aria-disabled", `${!feed.items.length}`);
    undo.setAttribute("aria-disabled", `${!feed.trail.steps.length}`);
    const steps = feed.trail.steps.slice(-TRAIL_SHOWN).reverse();
    fill(
      trail,
      steps.map((step) =>
        h(
          "li",
          {},
          chip(classes, step.label),
          h(
            "bdi",
            { class: "summary" },
            itemSummary(step.item, scope.columns).slice(0, TRAIL_CHARACTERS),
          ),
          h("small", {}, fateOf(step, scope.session.classes)),
        ),
      ),
    );
  };
  // After a click, Space must scroll the item and not press that button again.
  const returnFocus = (/** @type {MouseEvent} */ click) =>
    click.detail > 0 && click.target !== input && home.focus({ preventScroll: true });
  feed.addEventListener("change", update);
  addEventListener("session", update, { signal: scope.signal });
  update();
  return h(
    "div",
    { class: "desk" },
    progress(scope, feed),
    backlogBar(scope),
    !audit && [
      driftNote(scope),
      seedingNote(scope),
      editedNote(scope),
      unknownNote(scope),
      doubtfulNote(scope),
    ],
    instructions(scope),
    card.element,
    h("div", { onclick: returnFocus }, answers.element),
    h(
      "div",
      { class: "tools", onclick: returnFocus },
      none,
      skip,
      undo,
      note,
      guess,
      grid,
      allKeys,
    ),
    trail,
  );
}

/** @param {Step} step @param {string[]} classes */
function fateOf({ label, tags, saved, inForce = label }, classes) {
  if (!saved) return "saving…";
  // A class that was renamed a moment ago is in force under a name that this screen lacks.
  if (inForce === label || (inForce !== null && !tags && !classes.includes(inForce)))
    return "saved";
  return inForce === null ? "saved, but tied" : `saved, but “${inForce}” stands`;
}
