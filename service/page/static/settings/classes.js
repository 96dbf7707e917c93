// Adding, describing, renaming and merging the classes of a running session.

import { ApiError } from "../api/http.js";
import { openDialog, panel } from "../ui/blocks.js";
import { chip, descriptionOf } from "../ui/classes.js";
import { h, unfold } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { field, form, nameInput, select, submit } from "../ui/forms.js";
import { refresh } from "../ui/navigation.js";

/** @import { Scope } from "../session/screen.js" */

const FIRST_CLASSES = 12;

/** @param {Scope} scope @param {Record<string, number>} labels By class. */
export function classesPanel(scope, labels) {
  const { classes } = scope.session;
  const list = h("ul", { class: "entries" });
  const action = (
    /** @type {string} */ verb,
    /** @type {string} */ name,
    /** @type {typeof edit} */ open,
  ) =>
    h(
      "button",
      { class: "quiet", "aria-label": `${verb} ${name}`, onclick: () => open(scope, name) },
      `${verb}…`,
    );
  const entry = (/** @type {string} */ name) =>
    h(
      "li",
      {},
      h(
        "div",
        {},
        chip(classes, name),
        h("small", {}, ` ${count(labels[name] ?? 0, "label")}`),
        h("p", { dir: "auto" }, descriptionOf(scope.session, name)),
      ),
      action("Edit", name, edit),
      classes.length > 2 && action("Merge", name, merge),
    );
  return panel(
    "Classes",
    "Labelers see the descriptions, and the model starts from them. No change here loses a label.",
    list,
    unfold(list, classes, entry, FIRST_CLASSES),
    scope.session.goal !== "find" &&
      h("div", { class: "actions" }, h("button", { onclick: () => add(scope) }, "Add a class…")),
  );
}

/** @param {Scope} scope */
function add({ api }) {
  const save = async (/** @type {Record<string, string>} */ { name, description }) => {
    await api.addClass(name, description).catch(explainClash);
    refresh();
  };
  const advice = "Earlier labels stay as they are. Search finds rows that belong in the new class.";
  openDialog(
    "Add a class",
    form("stack", save, classFields("", ""), h("small", {}, advice), submit("Add")),
  );
}

/** @param {Scope} scope @param {string} former */
function edit({ api, session }, former) {
  const about = descriptionOf(session, former);
  const save = async (/** @type {Record<string, string>} */ { name, description = "" }) => {
    if (description !== about)
      await api.change({ descriptions: { [former]: description || null } });
    if (name !== former) await api.renameClass(former, name).catch(explainClash);
    refresh();
  };
  openDialog("Edit the class", form("stack", save, classFields(former, about), submit("Save")));
}

/** @param {Scope} scope @param {string} name */
function merge({ api, session }, name) {
  const others = session.classes.filter((other) => other !== name);
  const into = select(
    { required: true },
    [["", "Choose…"], ...others.map((other) => [other, other])],
    "",
  );
  const save = async () => {
    await api.mergeClass(name, into.value);
    refresh();
  };
  const effect = `All labels of “${name}” move to that class. The history keeps what was first answered, but a merge cannot be undone.`;
  openDialog(
    "Merge classes",
    form(
      "stack",
      save,
      field(`Merge “${name}” into`, into),
      h("p", {}, effect),
      submit("Merge", "danger"),
    ),
  );
}

/** The server names the class, but not why another spelling counts as the same. @param {unknown} error */
function explainClash(error) {
  if (error instanceof ApiError && /^There is a class .* already\.$/.test(error.message))
    error.message += " A name must differ by more than case, spaces or invisible characters.";
  throw error;
}

/** @param {string} name @param {string} description */
function classFields(name, description) {
  const about = h(
    "textarea",
    { name: "description", rows: 3, maxlength: 5000, dir: "auto" },
    description,
  );
  return [field("Name", nameInput({ name: "name", value: name })), field("Description", about)];
}
