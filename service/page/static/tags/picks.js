// A listed row's tags, and the way to others.

import { openDialog } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { answerWith, tagPicker } from "./picker.js";

/**
 * @import { Said } from "../api/outbox.js"
 * @import { Classes } from "../ui/classes.js"
 */

const MOST_UNKNOWN = 3;

/** @param {Classes} session @param {string} itemId @param {(said: Said) => unknown} choose */
export function tagPicks(session, itemId, choose) {
  /** @type {string[]} */
  let ticked = [];
  const element = h("div", {
    class: "picks",
    role: "group",
    "aria-label": `Tags of item ${itemId}`,
  });
  const openPicker = () => {
    const picker = tagPicker(session, (tags) => {
      dialog.close();
      element.closest("li")?.focus();
      choose(answerWith(session, tags));
    });
    picker.set(ticked);
    const dialog = openDialog("Choose the tags", picker.element);
    dialog.addEventListener("keydown", picker.onKey);
    (picker.input ?? picker.submit).focus();
  };
  /** @param {{tags?: string[] | null, unknown?: string[], tied?: string[]}} said */
  const show = ({ tags, unknown = [], tied = [] }) => {
    ticked = tags ?? [];
    const open = unknown.length > MOST_UNKNOWN ? `${unknown.length} tags` : unknown.join(", ");
    fill(
      element,
      ticked.map((name) => chip(session.classes, name)),
      tags?.length === 0 && chip([], "no tags"),
      tied.length > 0 && h("small", {}, `Tied: ${tied.join(", ")}`),
      open && h("small", {}, `Unknown: ${open}`),
      h("button", { class: "pick", "aria-haspopup": "dialog", onclick: openPicker }, "Tags…"),
    );
  };
  return { element, show, openPicker };
}
