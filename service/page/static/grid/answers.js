// What a tile is set to, for classes and for tags.

import { answerWith, inWords } from "../tags/picker.js";

/**
 * @import { Said } from "../api/outbox.js"
 * @typedef {string[] | "skip" | "unsorted"} Setting A list has its one class, or its tags.
 */

/** @param {Wire<"SessionInfo">} session */
export const hasTags = (session) => session.tags.length > 0;

/** @param {Wire<"SessionInfo">} session @param {{label?: string | null, tags?: string[] | null}} answer @returns {Setting} */
export function settingOf(session, { label, tags }) {
  return (hasTags(session) ? tags : label != null && [label]) || "unsorted";
}

/** @param {Wire<"SessionInfo">} session @param {string[] | "skip"} setting @returns {Said | null} */
export function answerOf(session, setting) {
  if (setting === "skip") return null;
  return hasTags(session) ? answerWith(session, setting) : { label: setting[0] };
}

/** @param {Setting} setting */
export function nameOf(setting) {
  return Array.isArray(setting) ? inWords(setting) : { skip: "Skip", unsorted: "?" }[setting];
}

/**
 * What choosing a name makes of each of these. A tag is taken off only if they all have it.
 * @param {Wire<"SessionInfo">} session @param {Setting[]} settings @param {string} name
 * @returns {Setting[]}
 */
export function afterChoosing(session, settings, name) {
  if (!hasTags(session)) return settings.map(() => [name]);
  const lists = settings.map((setting) => (Array.isArray(setting) ? setting : []));
  const adds = lists.some((tags) => !tags.includes(name));
  return lists.map((tags) =>
    session.classes.filter((tag) => (tag === name ? adds : tags.includes(tag))),
  );
}

/** Groups follow the session's order, between the unsorted and the skipped. @param {Wire<"SessionInfo">} session @param {Setting} setting */
export function sortKey({ classes }, setting) {
  if (!Array.isArray(setting)) return setting === "skip" ? "2" : "0";
  const places = setting.map((name) => classes.indexOf(name));
  return `1${places.map((place) => `${place < 0 ? 9999 : place}`.padStart(4, "0"))}`;
}
