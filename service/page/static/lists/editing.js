// Fixing a row's text.

import { changeRows } from "../session/changes.js";
import { openDialog } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { field, form, submit } from "../ui/forms.js";
import { featuresOf } from "../ui/item.js";

/** @import { Scope } from "../session/screen.js" */

/** An edit must send every feature, so it is offered only where we have them all. @param {Scope} scope @param {Wire<"Item">} item */
export function editButton(scope, { id, data }) {
  const features = featuresOf(scope.columns);
  const idName = scope.columns.find(({ kind }) => kind === "id")?.name ?? "id";
  const isAtHand = (/** @type {string} */ name) =>
    Object.hasOwn(data, name) || scope.session.guess_columns.includes(name);
  const possible =
    features.some(({ name, kind }) => kind === "text" && Object.hasOwn(data, name)) &&
    features.every(({ name, kind }) => kind !== "vector" && name !== idName && isAtHand(name));
  return possible && form("", () => openEditor(scope, id, idName), submit("Edit", "link"));
}

/** @param {Scope} scope @param {string} itemId @param {string} idName */
async function openEditor(scope, itemId, idName) {
  // The list's copy may be old, and would take back another person's edit.
  const current = async () => {
    const item = (await scope.api.itemsById([itemId])).get(itemId);
    if (!item) throw new Error("This row has been removed meanwhile.");
    return item.data;
  };
  const [features, before] = [featuresOf(scope.columns), await current()];
  const inputs = features
    .filter(({ name, kind }) => kind === "text" && Object.hasOwn(before, name))
    .map(({ name }) => {
      const text = String(before[name] ?? "");
      const rows = Math.min(12, 3 + Math.floor(text.length / 80));
      const input = h("textarea", { rows, dir: "auto" }, text);
      return { name, input, was: input.value }; // which has the browser's own line ends
    });
  const save = async () => {
    const edits = inputs.filter(({ input, was }) => input.value !== was);
    if (edits.length) {
      const typed = Object.fromEntries(edits.map(({ name, input }) => [name, input.value]));
      const data = { ...(await current()), ...typed };
      // The pool has the guesses that the session hides.
      const all = { ...(await scope.rows.item(itemId))?.data, ...data };
      const cells = Object.fromEntries(features.map(({ name }) => [name, all[name]]));
      const send = () => scope.rows.edit({ ...cells, [idName]: itemId });
      await changeRows(scope, send, { itemId, data });
    }
    dialog.close();
  };
  const effect = "The edit holds for every session on this pool. The row keeps its answers.";
  const dialog = openDialog(
    "Edit the row",
    form(
      "stack",
      save,
      inputs.map(({ name, input }) => field(name, input)),
      h("small", {}, effect),
      h("div", { class: "actions" }, submit("Save the row")),
    ),
  );
  dialog.classList.add("wide");
}
