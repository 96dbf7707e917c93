// Choosing one of many classes, by typing a few letters or with a tap.

import { read, write } from "../api/storage.js";
import { descriptionOf, toneOf, wrappable } from "./classes.js";
import { fill, h } from "./dom.js";
import { chance } from "./format.js";
import { onSingleClick } from "./keys.js";
import { matching } from "./matching.js";

/** @import { Classes } from "./classes.js" */

const MOST_RECENT = 8;
const MOST_LIKELY = 3;
const SLIGHT_CHANCE = 0.02;

let pickers = 0;

/** The likely classes come first, if a guess is shown, and then the recent ones. @param {Classes} session @param {(name: string) => unknown} choose */
export function classPicker(session, choose) {
  const { classes } = session;
  const id = `picker-${++pickers}`;
  const recentKey = `recent-classes:${session.id}`;
  const recent = () =>
    /** @type {string[]} */ (read(recentKey) ?? []).filter((name) => classes.includes(name));
  const list = h("ul", { id, role: "listbox", "aria-label": "Classes" });
  const description = h("p", { class: "described", role: "status", dir: "auto" });
  const input = h("input", {
    role: "combobox",
    "aria-label": "Class",
    "aria-controls": id,
    "aria-expanded": "true",
    "aria-autocomplete": "list",
    placeholder: "Type a few letters of a class",
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
    enterkeyhint: "done",
    dir: "auto",
  });
  let matches = classes;
  let active = -1;
  /** With their chances, where the model gives any. @type {Map<string, number | undefined>} */
  let likely = new Map();
  let arranged = "";

  const pick = (/** @type {string} */ name) => {
    write(recentKey, [...new Set([name, ...recent()])].slice(0, MOST_RECENT));
    clear();
    choose(name);
  };
  const option = (/** @type {string} */ name, /** @type {number} */ place) => {
    const attributes = {
      id: `${id}-${place}`,
      role: "option",
      class: toneOf(classes, name),
      title: descriptionOf(session, name) || null,
      onclick: onSingleClick(() => pick(name)),
    };
    return h("li", attributes, h("bdi", {}, wrappable(name)));
  };
  const options = new Map(classes.map((name, place) => [name, option(name, place)]));
  const activate = (/** @type {number} */ place) => {
    list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    const chosen = list.children[(active = place)];
    chosen?.setAttribute("aria-selected", "true");
    chosen?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", chosen?.id ?? "");
    const about = chosen ? descriptionOf(session, matches[place]) : "";
    fill(description, matches.length ? about : "No class has these letters.");
  };
  const filter = () => {
    const [typed, favoured] = [input.value.trim(), [...likely.keys(), ...recent()]];
    activate(-1);
    matches = typed ? matching(session, typed, favoured) : [...new Set([...favoured, ...classes])];
    if (arranged !== (arranged = JSON.stringify(matches)))
      fill(
        list,
        matches.map((name) => options.get(name)),
      );
    list.scrollTop = 0;
    // With nothing typed nothing is chosen, so a second Enter cannot label an item unseen.
    activate(typed ? 0 : -1);
  };
  const clear = () => {
    input.value = "";
    filter();
  };
  /** @param {Wire<"Prediction"> | null} guess */
  const suggest = (guess) => {
    if (!guess && !likely.size) return;
    for (const name of likely.keys()) options.get(name)?.removeAttribute("data-chance");
    likely = new Map(guess ? likeliest(guess).filter(([name]) => options.has(name)) : []);
    for (const [name, share] of likely)
      options.get(name)?.setAttribute("data-chance", share ? chance(share) : "guess");
    filter();
  };

  input.addEventListener("input", filter);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") activate(Math.min(active + 1, matches.length - 1));
    else if (event.key === "ArrowUp") activate(Math.max(active - 1, 0));
    else if (event.key === "Enter" && active in matches) pick(matches[active]);
    else if (event.key === "Escape" && input.value) clear();
    else return;
    event.preventDefault();
  });
  filter();
  return {
    element: h("div", { class: "picker" }, input, list, description),
    input,
    clear,
    suggest,
  };
}

/** @param {Wire<"Prediction">} prediction @returns {[string, number | undefined][]} */
function likeliest({ label, probabilities }) {
  if (!probabilities) return label ? [[label, undefined]] : [];
  return Object.entries(probabilities)
    .filter(([name, share]) => name === label || share >= SLIGHT_CHANCE)
    .sort(([, a], [, b]) => b - a)
    .slice(0, MOST_LIKELY);
}
