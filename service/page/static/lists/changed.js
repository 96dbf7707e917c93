// The labels that this tab has replaced in lists, so that Undo can bring them back.

/**
 * @typedef {import("../api/outbox.js").Said & {final: boolean}} Choice
 * @typedef {{from: Choice | undefined, to: Choice}} Change
 */

/** By session, annotator and item. They outlast a row, which a new search replaces. @type {Map<string, Change[]>} */
const changes = new Map();

/** @param {Wire<"SessionInfo">} session @param {string} annotator @param {string} itemId */
export function changesOf({ id, class_changes }, annotator, itemId) {
  const key = JSON.stringify([id, class_changes.length, annotator, itemId]);
  const made = () => changes.get(key) ?? [];
  return {
    /** @param {Choice[]} own The annotator's vote and ruling. @param {Choice} to @returns {Choice[]} As they will be. */
    choose(own, to) {
      const from = own.find(({ final }) => final === to.final);
      if (from?.label !== to.label) changes.set(key, [...made(), { from, to }]);
      return replaced(own, to.final, to);
    },
    /** @param {Choice[]} own @returns {{earlier?: Choice, own: Choice[]}} */
    undo(own) {
      const last = made().pop();
      const final = last?.to.final ?? own.some((choice) => choice.final);
      // An answer that was given elsewhere since is withdrawn, and not overwritten.
      const stands = own.some(
        (choice) => choice.final === final && choice.label === last?.to.label,
      );
      const earlier = stands ? last?.from : undefined;
      return { earlier, own: replaced(own, final, earlier) };
    },
  };
}

/** @param {Choice[]} own @param {boolean} final @param {Choice} [by] */
const replaced = (own, final, by) => [
  ...own.filter((choice) => choice.final !== final),
  ...(by ? [by] : []),
];
