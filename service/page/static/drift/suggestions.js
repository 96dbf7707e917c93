// Clusters of "none of these", each of which one step makes a class.

import { note, panel } from "../ui/blocks.js";
import { NONE_OF_THESE } from "../ui/classes.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { checkbox, field, form, nameInput, submit } from "../ui/forms.js";
import { itemSummary } from "../ui/item.js";
import { refresh } from "../ui/navigation.js";
import { loadSuggestions, splitClass } from "./api.js";

/** @import { Scope } from "../session/screen.js" */

const SHOWN_ROWS = 100;
const SHOWN_CHARACTERS = 200;

/** @param {Scope} scope */
export async function suggestionsPanel(scope) {
  if (!scope.session.classes.includes(NONE_OF_THESE)) return null;
  const { answers, suggestions } = await loadSuggestions(scope);
  return panel(
    "Possible new classes",
    `From the ${count(answers, "row")} answered “${NONE_OF_THESE}”.`,
    suggestions.length
      ? await Promise.all(suggestions.map((each) => suggestion(scope, each)))
      : note("info", "No five of them are alike yet."),
  );
}

/** Only rows that are shown get the class. @param {Scope} scope @param {Wire<"SuggestedClass">} suggested */
async function suggestion(scope, { name, terms, item_ids }) {
  const items = await scope.api.itemsById(item_ids.slice(0, SHOWN_ROWS));
  const boxes = item_ids.flatMap((id) => {
    const item = items.get(id);
    const text = item && itemSummary(item, scope.columns).slice(0, SHOWN_CHARACTERS);
    return item ? [checkbox(text || `Item ${id}`, { value: id, checked: true })] : [];
  });
  const list = h("div", { class: "members", role: "group", "aria-label": "Its rows" }, boxes);
  const create = async (/** @type {Record<string, string>} */ { name }) => {
    const chosen = [...list.querySelectorAll("input")].filter(({ checked }) => checked);
    if (!chosen.length) throw new Error("Choose at least one row.");
    await splitClass(scope, {
      name,
      annotator: scope.annotator,
      item_ids: chosen.map(({ value }) => value),
    });
    refresh();
  };
  const about = `${count(item_ids.length, "row")}${terms.length ? `, with ${terms.join(", ")}` : ""}`;
  return form(
    "stack suggestion",
    create,
    h("h3", { dir: "auto" }, about),
    list,
    field("Name of the class", nameInput({ name: "name", value: name })),
    h("div", { class: "actions" }, submit("Create this class", "")),
  );
}
