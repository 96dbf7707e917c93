// Two references side by side, and an admin's word on whether they are one study.

import { changeRows } from "../session/changes.js";
import { comparison } from "../ui/comparison.js";
import { h } from "../ui/dom.js";
import { errorLine, reporting } from "../ui/forms.js";
import { isPartOfReference } from "../ui/reference.js";
import { hiddenColumns } from "../ui/item.js";

/** @import { Scope } from "../session/screen.js" */

/** @param {Wire<"Duplicate">} pair @param {Wire<"Column">[]} columns @param {string[]} parts What each is called. @param {Scope} [scope] */
export function sideBySide({ original, item }, columns, parts, scope) {
  return comparison(
    [`${parts[0]} ${original.id}`, original.data],
    [`${parts[1]} ${item.id}`, item.data],
    columns
      .filter(({ name }) => !scope || !hiddenColumns(scope.session).includes(name))
      .toSorted((a, b) => Number(b.role === "title") - Number(a.role === "title")),
    isPartOfReference,
  );
}

/** The other button takes a decision back. @param {Scope} scope @param {Wire<"Duplicate">} pair @param {boolean | null} merged null if it is in doubt. @param {() => unknown} [onDecided] */
export function decision(scope, pair, merged, onDecided) {
  if (scope.me.role !== "admin") return null;
  const [status, error] = [h("span", { class: "muted", role: "status" }), errorLine()];
  const show = (/** @type {boolean | null} */ same) =>
    buttons.forEach((button, place) => (button.ariaPressed = `${same === !place}`));
  const decide = async (/** @type {boolean} */ same) => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await reporting(error, async () => {
      await changeRows(scope, () => scope.rows.decide(pair, same));
      show(same);
      status.textContent = same ? "Merged: it is asked once." : "Kept apart: each is asked.";
      onDecided?.();
    });
    element.ariaBusy = null;
  };
  const buttons = ["Same study", merged ? "Split: different studies" : "Different studies"].map(
    (text, place) => h("button", { class: "pick neutral", onclick: () => decide(!place) }, text),
  );
  const element = h("div", { class: "actions" }, buttons, status, error);
  show(merged);
  return element;
}
