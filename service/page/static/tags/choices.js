// The desk's answers, where a row may have several tags.

import { answerWith, likeliestTags, tagPicker } from "./picker.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Choices } from "../desk/choices.js"
 * @import { Feed } from "../desk/feed.js"
 */

/** What is ticked outlasts a desk that is built anew. @type {{key: string, tags: string[], changes: number}} */
let draft = { key: "", tags: [], changes: 0 };

/** @param {Scope} scope @param {Feed} feed @returns {Choices} */
export function tagChoices({ session, signal }, feed) {
  const keyOf = () => `${session.id} ${feed.items[0]?.id}`;
  const keep = (/** @type {string[]} */ tags) =>
    (draft = { key: keyOf(), tags, changes: session.class_changes.length });
  const picker = tagPicker(session, (tags) => feed.answer(answerWith(session, tags)), keep);
  document.addEventListener("keydown", picker.onKey, { signal });

  const renamed = (/** @type {string} */ tag) =>
    session.class_changes
      .slice(draft.changes)
      .reduce((called, { name, to }) => (called === name && to) || called, tag);
  /** @returns {[string, undefined][]} */
  const guessedInColumns = () => {
    const told = Object.values((session.show_guesses && feed.items[0]?.guesses) || {});
    const named = (/** @type {string} */ tag) =>
      told.some((words) => `; ${words}; `.includes(`; ${tag}; `));
    return session.classes.filter(named).map((tag) => [tag, undefined]);
  };
  const clear = () => {
    const tags =
      draft.key === keyOf() ? draft.tags.map(renamed) : (feed.items[0]?.undone?.tags ?? []);
    picker.set(keep(tags).tags);
  };
  clear();
  return {
    element: picker.element,
    buttons: [picker.submit],
    input: picker.input,
    clear,
    suggest: (guess) => picker.favour(guess ? likeliestTags(guess) : guessedInColumns()),
  };
}
