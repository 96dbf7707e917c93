// Adding, describing, renaming and merging the classes or tags of a running session.

import { onRowsChanged } from "../session/changes.js";
import { onRenewed, renewSession } from "../session/watch.js";
import { openDialog, panel } from "../ui/blocks.js";
import { chip, descriptionOf } from "../ui/classes.js";
import { fill, h, unfold } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { field, form, nameInput, select, submit } from "../ui/forms.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Child } from "../ui/dom.js"
 */

const FIRST_CLASSES = 12;
const OF_CLASSES = {
  noun: "class",
  title: "Classes",
  fewest: 2,
  changes: "No change here loses a label.",
  adding: "Earlier labels stay as they are. Search finds rows that belong in the new class.",
};
const OF_TAGS = {
  noun: "tag",
  title: "Tags",
  fewest: 1,
  changes: "The history keeps every answer as it was given.",
  adding:
    "It is unknown on the rows that were answered before. Review offers those on which it is likeliest.",
};

/** @param {Scope} scope */
const wordsFor = ({ session }) => (session.tags.length ? OF_TAGS : OF_CLASSES);

/** @param {Scope} scope */
export async function classesPanel(scope) {
  const element = h("div");
  let shown = "";
  const show = async () => {
    const labels = (await scope.api.agreement()).classes;
    const { classes, descriptions } = scope.session;
    if (shown === (shown = JSON.stringify([classes, descriptions, labels]))) return;
    const unfolded = Math.max(FIRST_CLASSES, element.querySelectorAll("li").length);
    fill(element, classList(scope, labels, unfolded));
  };
  await show();
  onRenewed(scope, show);
  onRowsChanged(scope, ({ own }) => own && show());
  return element;
}

/** @param {Scope} scope @param {Record<string, number>} labels By class. @param {number} unfolded */
function classList(scope, labels, unfolded) {
  const { classes, tags } = scope.session;
  const { noun, title, fewest, changes } = wordsFor(scope);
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
      classes.length > fewest && action("Merge", name, merge),
      tags.length > fewest && action("Remove", name, remove),
    );
  return panel(
    title,
    `Labelers see the descriptions, and the model starts from them. ${changes}`,
    list,
    unfold(list, classes, entry, unfolded),
    scope.session.goal !== "find" &&
      h("div", { class: "actions" }, h("button", { onclick: () => add(scope) }, `Add a ${noun}…`)),
  );
}

/** @param {Scope} scope @param {string} title @param {(values: Record<string, string>) => unknown} change @param {Child[]} children */
function openChange(scope, title, change, ...children) {
  const save = async (/** @type {Record<string, string>} */ values) => {
    await change(values);
    dialog.close();
    await renewSession(scope);
  };
  const dialog = openDialog(title, form("stack", save, ...children));
}

/** @param {Scope} scope */
function add(scope) {
  const { noun, adding } = wordsFor(scope);
  openChange(
    scope,
    `Add a ${noun}`,
    ({ name, description }) => scope.api.addClass(name, description),
    classFields("", ""),
    h("small", {}, adding),
    submit("Add"),
  );
}

/** @param {Scope} scope @param {string} former */
function edit(scope, former) {
  const { api, session } = scope;
  const about = descriptionOf(session, former);
  const save = async (/** @type {Record<string, string>} */ { name, description = "" }) => {
    if (description !== about)
      await api.change({ descriptions: { [former]: description || null } });
    if (name !== former) await api.renameClass(former, name);
  };
  openChange(
    scope,
    `Edit the ${wordsFor(scope).noun}`,
    save,
    classFields(former, about),
    submit("Save"),
  );
}

/** @param {Scope} scope @param {string} name */
function merge(scope, name) {
  const others = scope.session.classes.filter((other) => other !== name);
  const into = select(
    { required: true },
    [["", "Choose…"], ...others.map((other) => [other, other])],
    "",
  );
  const { noun, title } = wordsFor(scope);
  const effect = `All labels of “${name}” move to that ${noun}. The history keeps what was first answered, but a merge cannot be undone.`;
  openChange(
    scope,
    `Merge ${title.toLowerCase()}`,
    () => scope.api.mergeClass(name, into.value),
    field(`Merge “${name}” into`, into),
    h("p", {}, effect),
    submit("Merge", "danger"),
  );
}

/** @param {Scope} scope @param {string} name */
function remove(scope, name) {
  const effect = `“${name}” leaves every answer, the model and the exports. The history keeps which rows had it, but this cannot be undone.`;
  openChange(
    scope,
    "Remove the tag",
    () => scope.api.removeTag(name),
    h("p", {}, effect),
    submit("Remove", "danger"),
  );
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
