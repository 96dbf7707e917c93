// Keeping columns from the model and the labelers, in a running session.

import { onRenewed, renewSession } from "../session/watch.js";
import { panel } from "../ui/blocks.js";
import { h, unfold } from "../ui/dom.js";
import { form, submit } from "../ui/forms.js";
import { featuresOf } from "../ui/item.js";

/** @import { Scope } from "../session/screen.js" */

const FIRST_COLUMNS = 8;

/** @param {Scope} scope */
export function columnsPanel(scope) {
  const { api, columns } = scope;
  const features = featuresOf(columns);
  if (features.length < 2) return null;
  const isDropped = (/** @type {Wire<"Column">} */ { name }) =>
    scope.session.dropped_columns.includes(name);
  const entry = (/** @type {Wire<"Column">} */ column) => {
    const { name, kind } = column;
    const toggle = async () => {
      const wanted = isDropped(column) ? [] : [name];
      const others = (await api.info()).dropped_columns.filter((other) => other !== name);
      await api.change({ dropped_columns: [...others, ...wanted] });
      await renewSession(scope);
    };
    const [button, standing] = [submit("", "quiet"), h("small")];
    const show = () => {
      button.textContent = isDropped(column) ? "Restore" : "Drop";
      button.ariaLabel = `${button.textContent} ${name}`;
      const role = scope.session.guess_columns.includes(name) ? "guesses" : kind;
      standing.textContent = ` ${isDropped(column) ? "dropped" : role}`;
    };
    onRenewed(scope, show);
    show();
    return h("li", {}, h("span", {}, h("bdi", {}, name), standing), form("", toggle, button));
  };
  const list = h("ul", { class: "entries" });
  const droppedFirst = features.toSorted((a, b) => Number(isDropped(b)) - Number(isDropped(a)));
  return panel(
    "Columns",
    "Drop one that gives the answer away, or that new rows will lack. Later models do without it, and labelers no longer see it.",
    list,
    unfold(list, droppedFirst, entry, FIRST_COLUMNS),
  );
}
