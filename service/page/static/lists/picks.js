// A row's label, and the way to another: a button for each class or, with many, a picker.

import { openDialog } from "../ui/blocks.js";
import { toneOf, wrappable } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { classPicker } from "../ui/picker.js";

/** @import { Classes } from "../ui/classes.js" */

const MOST_BUTTONS = 4;

/** @param {Classes} session @param {string} itemId @param {(said: {label: string}) => unknown} choose */
export function picks(session, itemId, choose) {
  const { classes } = session;
  const element = h("div", {
    class: "picks",
    role: "group",
    "aria-label": `Label of item ${itemId}`,
  });
  const button = (/** @type {string | null} */ name, /** @type {() => unknown} */ onclick) =>
    h(
      "button",
      { class: `pick ${toneOf(classes, name)}`, onclick },
      h("bdi", {}, wrappable(name ?? "Label…")),
    );
  const openPicker = () => {
    const picker = classPicker(session, (name) => {
      dialog.close();
      element.closest("li")?.focus();
      choose({ label: name });
    });
    const dialog = openDialog("Choose a class", picker.element);
  };
  const buttons =
    classes.length > MOST_BUTTONS
      ? null
      : classes.map((name) => button(name, () => choose({ label: name })));
  fill(element, buttons);

  /** @param {{label: string | null}} said */
  const show = ({ label }) => {
    buttons?.forEach((each, place) =>
      each.setAttribute("aria-pressed", `${classes[place] === label}`),
    );
    if (buttons) return;
    const opener = button(label, openPicker);
    opener.setAttribute("aria-haspopup", "dialog");
    opener.classList.toggle("given", label !== null);
    fill(element, opener);
  };
  return { element, show, openPicker };
}
