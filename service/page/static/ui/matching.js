// Which classes fit a few typed letters.

import { descriptionOf } from "./classes.js";

/** @import { Classes } from "./classes.js" */

const SHORTEST_MISTYPED = 4;

/** The best fit first, and of equal fits the one that is first in `favoured`. @param {Classes} session @param {string} typed @param {string[]} favoured */
export function matching(session, typed, favoured) {
  const parts = wordsOf(typed);
  const [letters, folded] = [parts.join(""), fold(typed)];
  /** @param {string[]} texts @param {typeof begins} fits */
  const allFit = (texts, fits) =>
    parts.length > 0 && parts.every((part) => texts.some((text) => fits(part, text)));
  const rankOf = (/** @type {string} */ name) => {
    const words = wordsOf(name);
    // From each word to the end, without separators, so that "topup" finds failed_top_up.
    const tails = words.map((_, start) => words.slice(start).join(""));
    const initials = words.map((word) => [...word][0]).join("");
    const tests = [
      () => name === typed,
      () => fold(name) === folded || tails[0] === letters,
      () => fold(name).startsWith(folded) || (letters && tails[0]?.startsWith(letters)),
      () => allFit(tails, begins),
      () => letters && initials.startsWith(letters),
      () => fold(name).includes(folded) || (letters && tails[0]?.includes(letters)),
      () => allFit([...tails, ...wordsOf(descriptionOf(session, name))], begins),
      () => allFit(tails, nearlyBegins),
      () => allFit(tails, abbreviates),
    ];
    const rank = tests.findIndex((test) => test());
    return { name, rank, loose: rank >= tests.length - 2 };
  };
  const favour = (/** @type {string} */ name) => favoured.indexOf(name) + 1 || favoured.length + 1;
  const found = session.classes.map(rankOf).filter(({ rank }) => rank >= 0);
  const close = found.filter(({ loose }) => !loose);
  return (close.length ? close : found)
    .sort(
      (a, b) => a.rank - b.rank || favour(a.name) - favour(b.name) || a.name.length - b.name.length,
    )
    .map(({ name }) => name);
}

/** @param {string} part @param {string} text */
const begins = (part, text) => text.startsWith(part);

/** But for one letter that is wrong, extra, missing or swapped. @type {typeof begins} */
function nearlyBegins(part, text) {
  const slip = part.split("").findIndex((letter, place) => letter !== text[place]);
  if (slip < 0 || part.length < SHORTEST_MISTYPED) return slip < 0;
  const [typed, meant] = [part.slice(slip), text.slice(slip)];
  return (
    begins(typed.slice(1), meant.slice(1)) ||
    begins(typed.slice(1), meant) ||
    begins(typed, meant.slice(1)) ||
    begins(typed[1] + typed[0] + typed.slice(2), meant)
  );
}

/** It has the first letter, and the others in order. @type {typeof begins} */
function abbreviates(part, text) {
  let from = 0;
  return (
    part[0] === text[0] && [...part].every((letter) => (from = text.indexOf(letter, from) + 1))
  );
}

/** Without case or accents. @param {string} text */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** "cardFee_2" has the words card, fee and 2. @param {string} text @returns {string[]} */
const wordsOf = (text) =>
  fold(text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")).match(/[\p{L}\p{N}]+/gu) ?? [];
