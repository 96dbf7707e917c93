// How a class looks, wherever it is named.

import { h } from "./dom.js";

/** @typedef {{id: string, classes: string[], descriptions?: Record<string, string>}} Classes */

/** Up to this many classes each have a number key, and a colour of their own. */
export const MOST_KEYED = 9;

/** An answer with a key of its own. The session gains it as a class when it is first given. */
export const NONE_OF_THESE = "none of these";

/** @param {Wire<"SessionInfo">} session */
export const takesNone = ({ goal, plan, tags }) => goal !== "find" && !plan && !tags.length;

/** The classes that number keys or the picker stand for. @param {Wire<"SessionInfo">} session */
export const ownClasses = (session) =>
  session.classes.filter((name) => name !== NONE_OF_THESE || !takesNone(session));

/** The style that gives a class its colour. @param {string[]} classes @param {string | null} [label] */
export function toneOf(classes, label) {
  const place = classes.indexOf(label ?? "");
  return place < 0 ? "neutral" : `tone-${place % MOST_KEYED}`;
}

/** @param {string[]} classes @param {string | null} [label] None is a skip. */
export function chip(classes, label) {
  const attributes = { class: `chip ${toneOf(classes, label)}`, title: label };
  return h("bdi", attributes, wrappable(label ?? "skipped"));
}

/** A name that breaks at its separators, and not in mid-word. @param {string} name */
export function wrappable(name) {
  const parts = name.split(/(?<=[_./:|\\>])(?=\p{L})|(?<=\p{Ll})(?=\p{Lu}\p{Ll})/u);
  return parts.flatMap((part, place) => (place ? [h("wbr"), part] : [part]));
}

/** @param {Classes} session @param {string} name */
export function descriptionOf({ descriptions = {} }, name) {
  return Object.hasOwn(descriptions, name) ? descriptions[name] : "";
}

/** What an event's label is called today. @param {Wire<"SessionInfo">} session @param {Wire<"Event">} event */
export function presentLabel({ class_changes }, { number, label }) {
  const later = class_changes.filter(({ after_event }) => after_event >= number);
  return later.reduce((called, { name, to }) => (called === name && to) || called, label);
}
