// The labels that this tab has replaced in lists, so that Undo can bring them back.

/**
 * @typedef {{label: string, final: boolean}} Choice
 * @typedef {{from: string | undefined, to: Choice}} Change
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
      const from = own.find(({ final }) => final === to.final)?.label;
      if (from !== to.label) changes.set(key, [...made(), { from, to }]);
      return replaced(own, to.final, to.label);
    },
    /** @param {Choice[]} own @returns {{earlier?: Choice, own: Choice[]}} */
    undo(own) {
      const last = made().pop();
      const final = last?.to.final ?? own.some((choice) => choice.final);
      // An answer that was given elsewhere since is withdrawn, and not overwritten.
      const stands = own.some(
        (choice) => choice.final === final && choice.label === last?.to.label,
      );
      const label = stands ? last?.from : undefined;
      return { earlier: label ? { label, final } : undefined, own: replaced(own, final, label) };
    },
  };
}

/** @param {Choice[]} own @param {boolean} final @param {string} [label] */
const replaced = (own, final, label) => [
  ...own.filter((choice) => choice.final !== final),
  ...(label ? [{ label, final }] : []),
];
