// Choosing any number of tags: by key, by typing a few letters, or with taps.

import { MOST_KEYED, descriptionOf, toneOf, wrappable } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { chance } from "../ui/format.js";
import { keyButton } from "../ui/keys.js";
import { matching } from "../ui/matching.js";

/** @import { Classes } from "../ui/classes.js" */

const MOST_LIKELY = 9;
const SLIGHT_CHANCE = 0.05;
const OTHER_CONTROLS = "a, summary, textarea, select, dialog, button:not(.tag), input:not(.find)";

/**
 * Of a few tags each keeps its number key. Of many, the keys go to the first that are listed.
 * @param {Classes} session
 * @param {(tags: string[]) => unknown} save
 * @param {(tags: string[]) => unknown} [onChange]
 */
export function tagPicker(session, save, onChange) {
  const { classes } = session;
  const many = classes.length > MOST_KEYED;
  const needsAlt = many && classes.some((name) => /^\d/.test(name));
  /** @type {Set<string>} */
  let chosen = new Set();
  /** With their chances, where the model gives any. @type {Map<string, number | undefined>} */
  let likely = new Map();
  let listed = classes;
  let active = 0;

  const ticked = () => classes.filter((name) => chosen.has(name));
  const keyed = () => (many ? (input.value ? [] : listed.slice(0, MOST_KEYED)) : classes);
  const toggle = (/** @type {string} */ name) => {
    if (!chosen.delete(name)) chosen.add(name);
    input.value = "";
    arrange();
    onChange?.(ticked());
  };
  const button = (/** @type {string} */ name) =>
    h(
      "button",
      {
        type: "button",
        class: `tag ${toneOf(classes, name)}`,
        title: descriptionOf(session, name) || null,
        onclick: () => toggle(name),
      },
      h("kbd", { "aria-hidden": "true" }),
      h("bdi", {}, wrappable(name)),
    );
  const buttons = new Map(classes.map((name) => [name, button(name)]));
  const list = h("div", { class: "tag-list", role: "group", "aria-label": "Tags" });
  const input = h("input", {
    class: "find",
    "aria-label": "Find a tag",
    placeholder: "Type a few letters of a tag",
    hidden: !many,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    enterkeyhint: "done",
    dir: "auto",
  });
  const status = h("div", { class: "chosen", role: "status" });
  const submit = keyButton("Enter", "", "primary save-tags", () => save(ticked()));

  const arrange = () => {
    const [typed, was] = [input.value.trim(), listed];
    const favoured = [...likely.keys()];
    listed = typed ? matching(session, typed, favoured) : [...new Set([...favoured, ...classes])];
    if (!list.hasChildNodes() || `${was}` !== `${listed}`) {
      fill(
        list,
        listed.map((name) => buttons.get(name)),
      );
      [list.scrollTop, active] = [0, 0];
    }
    show();
  };
  const show = () => {
    const [keys, typed] = [keyed(), input.value.trim()];
    for (const [name, each] of buttons) {
      const key = keys.includes(name) ? `${needsAlt ? "Alt+" : ""}${keys.indexOf(name) + 1}` : "";
      const share = likely.get(name);
      /** @type {HTMLElement} */ (each.firstChild).textContent = key;
      each.ariaKeyShortcuts = key || null;
      each.ariaPressed = `${chosen.has(name)}`;
      each.classList.toggle("active", Boolean(typed) && name === listed[active]);
      if (likely.has(name)) each.dataset.chance = share ? chance(share) : "guess";
      else delete each.dataset.chance;
    }
    const found = listed.length
      ? `Enter ticks or unticks “${listed[active]}”.`
      : "No tag has these letters.";
    // With many tags, those that are ticked may have scrolled out of sight.
    fill(status, typed ? found : many && chosen.size > 0 && inWords(ticked()));
    /** @type {HTMLElement} */ (submit.lastChild).textContent = chosen.size
      ? `Save ${chosen.size} ${chosen.size > 1 ? "tags" : "tag"}`
      : "No tag applies";
  };
  const move = (/** @type {number} */ step) => {
    active = Math.max(0, Math.min(active + step, listed.length - 1));
    buttons.get(listed[active])?.scrollIntoView({ block: "nearest" });
    show();
  };

  /** @param {KeyboardEvent} event @returns {(() => unknown) | undefined | false} */
  const actionFor = ({ key, code, shiftKey, altKey, target }) => {
    const typed = input.value.trim();
    if (key === "Enter")
      return typed ? () => listed.length && toggle(listed[active]) : () => save(ticked());
    if (key === "Escape") return Boolean(input.value) && (() => set(ticked()));
    if (typed && (key === "ArrowDown" || key === "ArrowUp"))
      return () => move(key === "ArrowDown" ? 1 : -1);
    const digit = /^[1-9]$/.exec(key)?.[0] ?? (!shiftKey && /^Digit([1-9])$/.exec(code)?.[1]);
    const name = keyed()[Number(digit) - 1];
    return Boolean(name) && (altKey || !needsAlt || target !== input) && (() => toggle(name));
  };
  /** For the keys of the whole desk, or of a dialog. @param {KeyboardEvent} event */
  const onKey = (event) => {
    const control = event.target instanceof Element && event.target.closest(OTHER_CONTROLS);
    const isForIt =
      control &&
      !control.contains(list) &&
      (event.key === "Enter" || !control.matches("a, summary, button"));
    if (isForIt || event.ctrlKey || event.metaKey || event.isComposing || event.defaultPrevented)
      return;
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || event.key.startsWith("Arrow")) action(); // a held Enter must not answer items unseen
  };

  /** @param {string[]} tags */
  const set = (tags) => {
    [chosen, input.value] = [new Set(tags.filter((name) => buttons.has(name))), ""];
    arrange();
  };
  /** @param {[string, number | undefined][]} guessed The likeliest first. */
  const favour = (guessed) => {
    likely = new Map(guessed.filter(([name]) => buttons.has(name)).slice(0, MOST_LIKELY));
    arrange();
  };

  input.addEventListener("input", arrange);
  arrange();
  const element = h(
    "div",
    { class: `tag-picker ${many ? "picker" : ""}` },
    input,
    list,
    h("div", { class: "saving" }, status, submit),
  );
  return { element, input: many ? input : undefined, submit, onKey, set, favour };
}

/** @param {string[]} tags */
export const tagKeys = (tags) =>
  tags.length > MOST_KEYED
    ? [
        ["1", "To 9: tick or untick one of the first tags listed"],
        ["Enter", "Tick the tag that your letters found. With none typed, save"],
        ["Alt", "Hold it for the keys below while you type a tag"],
      ]
    : [...tags.map((name, index) => [`${index + 1}`, `Tick or untick ${name}`]), ["Enter", "Save"]];

/** As the server words an answer. @param {string[]} tags */
export const inWords = (tags) => tags.join("; ") || "no tags";

/** An answer that speaks only of the tags that this screen has. @param {Classes} session @param {string[]} tags */
export const answerWith = ({ classes }, tags) => ({ label: inWords(tags), tags, among: classes });

/** @param {Wire<"Prediction">} prediction @returns {[string, number][]} */
export function likeliestTags({ tags, probabilities }) {
  return Object.entries(probabilities ?? {})
    .filter(([name, share]) => tags?.includes(name) || share >= SLIGHT_CHANCE)
    .sort(([, a], [, b]) => b - a);
}
