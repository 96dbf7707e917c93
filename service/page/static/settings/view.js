// An admin's settings for a session: its name, budget and instructions, its classes, and deleting it.
// Every panel follows the session in place, since a secret or an upload could not be built anew.

import { discardPool } from "../api/pools.js";
import { guessesPanel } from "../guesses/settings.js";
import { onRowsChanged } from "../session/changes.js";
import { onRenewed, renewSession } from "../session/watch.js";
import { openDialog, panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { isDraft, markSaved } from "../ui/drafts.js";
import { count } from "../ui/format.js";
import { countInput, field, form, instructionsInput, nameInput, submit } from "../ui/forms.js";
import { prose } from "../ui/prose.js";
import { classesPanel } from "./classes.js";
import { columnsPanel } from "./columns.js";
import { rowsPanel } from "./rows.js";
import { webhooksPanel } from "./webhooks.js";

/** @import { Scope } from "../session/screen.js" */

/** @param {Scope} scope */
export async function settingsView(scope) {
  const [classes, webhooks] = await Promise.all([classesPanel(scope), webhooksPanel(scope)]);
  return h(
    "div",
    { class: "page medium" },
    basics(scope),
    classes,
    columnsPanel(scope),
    guessesPanel(scope),
    scope.pool && rowsPanel(scope, scope.pool),
    webhooks,
    deletion(scope),
  );
}

/** @param {Scope} scope */
function basics(scope) {
  const { api, session } = scope;
  const inputs = {
    name: nameInput({}),
    budget: countInput({ placeholder: "No limit" }),
    instructions: instructionsInput(),
  };
  const fields = /** @type {[keyof inputs, HTMLInputElement][]} */ (Object.entries(inputs));
  const drafts = () => fields.filter(([, input]) => isDraft(input));
  const follow = () => {
    for (const [key, input] of fields) {
      const value = `${scope.session[key] ?? ""}`;
      if (!isDraft(input) && input.value !== value) input.value = value;
    }
    save.ariaDisabled = `${!drafts().length}`; // `disabled` would take the focus away
  };
  const change = async () => {
    // Only what was edited is sent, since someone else may have changed the rest meanwhile.
    const sent = drafts().map(([key, input]) => ({ key, input, text: input.value }));
    if (!sent.length) return;
    const values = sent.map(({ key, input, text }) => [
      key,
      text.trim() ? (input.type === "number" ? Number(text) : text.trim()) : null,
    ]);
    await api.change(Object.fromEntries(values));
    markSaved(sent.filter(({ input, text }) => input.value === text).map(({ input }) => input));
    await renewSession(scope);
  };
  const size = h("span", {}, count(session.distinct_rows, "distinct row"));
  onRowsChanged(scope, () => fill(size, count(scope.session.distinct_rows, "distinct row")));
  const facts = `, the ${session.strategy} strategy and ${count(session.votes, "vote")} an item. Its id is \`${session.id}\`.`;
  const save = submit("Save");
  onRenewed(scope, follow);
  follow();
  return panel(
    "Session",
    [size, ...prose(facts)],
    form(
      "stack",
      change,
      h(
        "div",
        { class: "fields", oninput: () => (save.ariaDisabled = "false") },
        field("Name", inputs.name),
        field("Budget", inputs.budget, "Labeling ends at this many labels."),
        field("Instructions for labelers", inputs.instructions),
      ),
      h("div", { class: "actions" }, save),
    ),
  );
}

/** @param {Scope} scope */
function deletion({ api, session }) {
  const remove = async () => {
    await api.delete();
    discardPool(session.pool_id);
    location.assign("#/");
  };
  const confirm = async () => {
    const [{ annotators }, models, { audits }] = await Promise.all([
      api.agreement(),
      api.models(),
      api.audits(1000),
    ]);
    const answers = annotators.reduce((sum, { labels, skips }) => sum + labels + skips, 0);
    const loss = `This deletes ${count(answers, "answer")} by ${count(annotators.length, "annotator")}, their history, ${count(models.length, "model")} and ${count(audits.length, "audit")}. The uploaded rows go too, unless another session uses them. It cannot be undone.`;
    const keep = h("button", { type: "button" }, "Keep it");
    keep.addEventListener("click", () => keep.closest("dialog")?.close());
    openDialog(
      "Delete this session?",
      form(
        "stack",
        remove,
        h("p", {}, loss),
        h("div", { class: "actions" }, keep, submit("Delete for good", "danger")),
      ),
    );
  };
  return panel(
    "Delete the session",
    "Its labels and models go with it, and so do its rows if no other session uses them. Download what you need under Review first.",
    form("inline", confirm, submit("Delete…", "danger")),
  );
}
