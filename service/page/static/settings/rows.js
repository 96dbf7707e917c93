// The rows that a session asks about, and adding more.

import { ApiError } from "../api/http.js";
import { addRows } from "../api/pools.js";
import { chosenFiles } from "../files/folders.js";
import { isFile } from "../files/item.js";
import { driftNote } from "../drift/note.js";
import { doubtfulNote } from "../lists/doubtful.js";
import { duplicatesButton } from "../lists/duplicates.js";
import { removedRowsButton } from "../lists/removal.js";
import { changeRows, onRowsChanged } from "../session/changes.js";
import { note, panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count, percent, rowsOf, when, whole } from "../ui/format.js";
import { errorLine, reporting } from "../ui/forms.js";

/** @import { Scope } from "../session/screen.js" */

const IDS_SHOWN = 10;
const CHOICE =
  "If they are other rows, add them as new. As edits, they replace the rows with those ids and take over their labels.";
const EVIDENCE =
  "New rows restart the evidence for stopping, so add them before you read on. Your labels are kept.";

/** @param {Scope} scope @param {Wire<"Pool">} pool */
export function rowsPanel(scope, pool) {
  const { session, signal } = scope;
  const input = h("input", { type: "file", multiple: true, class: "unseen" });
  const folder = h("input", { type: "file", webkitdirectory: true, class: "unseen" });
  const [status, error] = [h("span", { class: "muted", role: "status" }), errorLine()];
  const [size, merged, result] = [h("span"), h("div"), h("div", { class: "stack" })];
  const outcome = h("div", { class: "stack outcome", tabindex: -1 }, result, error);
  const show = () => {
    pool = scope.pool ?? pool;
    fill(size, rowsOf(pool));
    fill(merged, duplicatesButton(pool, scope));
    fill(result, pool.addition && additionNotes(pool.addition));
  };
  const showProgress = (/** @type {string} */ stage, /** @type {number} */ share) =>
    (status.textContent = share < 1 ? `${stage}… ${percent(share, 0)}` : "Reading…");

  /** @param {File[]} files @param {string} ids */
  const add = async (files, ids) => {
    fill(result);
    await reporting(error, async () => {
      try {
        await changeRows(scope, () => addRows(pool.id, files, ids, showProgress, signal));
      } catch (failure) {
        if (!(failure instanceof ApiError && failure.status === 409)) throw failure;
        fill(
          result,
          note("warning", `${failure.message} ${CHOICE}`),
          h(
            "div",
            { class: "actions" },
            h("button", { class: "primary", onclick: () => add(files, "new") }, "Add as new rows"),
            h("button", { onclick: () => add(files, "edit") }, "Take as edits"),
          ),
        );
      }
    });
    status.textContent = "";
    if (document.querySelector("dialog")) return;
    outcome.focus({ preventScroll: true });
    outcome.scrollIntoView({ block: "nearest" });
  };
  for (const each of [input, folder])
    each.addEventListener("change", () => {
      const files = chosenFiles([...(each.files ?? [])]);
      each.value = ""; // or choosing the same file again would do nothing
      if (files.length) add(files, "auto");
    });
  onRowsChanged(scope, show);
  show();
  return panel(
    "Rows",
    [
      h("bdi", {}, pool.name),
      " has ",
      size,
      ". Rows that you add are asked about in every session on it. One with a known id and other cells is an edit, and keeps its answers.",
    ],
    [session.seeding?.summary, ...pool.warnings].map((text) => text && note("info", text)),
    doubtfulNote(scope),
    session.goal === "find" && note("info", EVIDENCE),
    h(
      "div",
      { class: "actions" },
      h("label", { class: "button" }, input, "Add rows from a file…"),
      pool.columns.some(isFile) && h("label", { class: "button" }, folder, "Add a folder…"),
      removedRowsButton(scope),
      merged,
      status,
    ),
    outcome,
    driftNote(scope),
  );
}

/** @param {Wire<"Addition">} addition */
function additionNotes(addition) {
  const { kind, status, name, created_at, added, known, changed, changed_ids } = addition;
  const { removed, restored, labeled, warnings } = addition;
  if (status !== "ready" || !["rows", "file"].includes(kind)) return null;
  const ids = changed_ids.slice(0, IDS_SHOWN).join(", ") + (changed > IDS_SHOWN ? ", …" : "");
  const sentences = [
    `${name} (${when(created_at)}) added ${added ? count(added, "row") : "no rows"}.`,
    changed > 0 && `Edited: ${whole(changed)} (${ids}).`,
    addition.moved > 0 && `Moved: ${whole(addition.moved)}.`,
    restored > 0 && `Brought back: ${whole(restored)}.`,
    removed > 0 && `Removed: ${whole(removed)}.`,
    labeled > 0 && `Labels taken in: ${whole(labeled)}.`,
    known > 0 && `Already here: ${whole(known)}.`,
  ];
  const empty = !(added || changed || restored || removed || known);
  return [
    // Not `note`, which would reword the file's name and the ids as it does the server's messages.
    h("div", { class: `note ${empty ? "info" : "good"}` }, sentences.filter(Boolean).join(" ")),
    ...warnings.map((text) => note(empty ? "info" : "warning", text)),
  ];
}
