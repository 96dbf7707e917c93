// Removing rows from the pool, and bringing them back.

import { changeRows, onRowsChanged } from "../session/changes.js";
import { note, openDialog } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { errorLine, form, reporting, submit } from "../ui/forms.js";
import { hiddenColumns } from "../ui/item.js";
import { PAGE_ROWS, pagedList, recordRow } from "./rows.js";

/**
 * @import { Query } from "../api/http.js"
 * @import { Scope } from "../session/screen.js"
 */

const EFFECT =
  "Removed from every session on this pool. Its answers are kept, and Settings lists it under “Removed rows”.";

/** @param {Scope} scope @param {string} itemId @param {boolean} removed */
const setRemoved = (scope, itemId, removed) =>
  changeRows(scope, () => scope.rows.setRemoved(itemId, removed), { itemId, removed });

/** Once removed, the row stays in its list with the way back. @param {Scope} scope @param {HTMLElement} row @param {string} itemId */
export function removeButton(scope, row, itemId) {
  const notice = h("div", { class: "removal", "aria-live": "polite" });
  const action = (/** @type {boolean} */ removed) => () => {
    row.focus(); // the button is about to be hidden
    return setRemoved(scope, itemId, removed);
  };
  onRowsChanged(scope, ({ itemId: changed, removed }) => {
    if (changed !== itemId || removed === undefined) return;
    row.classList.toggle("removed", removed);
    const undo = form("", action(false), submit("Undo the removal", ""));
    fill(notice, removed && note("info", EFFECT, undo));
  });
  row.append(notice);
  return form("", action(true), submit("Remove", "link"));
}

/** For a row that was removed earlier. @param {Scope} scope @param {string} itemId */
export function returnButton(scope, itemId) {
  const status = h("span", { role: "status" });
  const bringBack = () => {
    status.closest("li")?.focus();
    return setRemoved(scope, itemId, false);
  };
  const button = form("", bringBack, submit("Bring back", "link"));
  onRowsChanged(scope, ({ itemId: changed, removed }) => {
    if (changed !== itemId || removed === undefined) return;
    button.hidden = !removed;
    status.textContent = removed ? "" : "It is back, with its answers";
  });
  return [button, status];
}

/** The pool knows nothing of the columns that the session drops. @param {Scope} scope @param {Query} query */
export async function removedItems({ rows, session }, query) {
  const page = await rows.removed(query);
  for (const { data } of page.items) for (const name of hiddenColumns(session)) delete data[name];
  return page;
}

/** @param {Scope} scope */
export function removedRowsButton(scope) {
  const open = async () => {
    const [results, error] = [h("div"), errorLine()];
    const name = "Search the removed rows";
    const input = h("input", {
      type: "search",
      maxlength: 200,
      dir: "auto",
      placeholder: name,
      "aria-label": name,
    });
    let latest = 0;
    const search = async () => {
      const [turn, q] = [++latest, input.value.trim()];
      const list = await pagedList(async (cursor) => {
        const page = await removedItems(scope, { q, cursor, limit: PAGE_ROWS });
        const rows = page.items.map((item) => recordRow(scope, item, returnButton(scope, item.id)));
        return { rows, cursor: page.next_cursor };
      });
      const none = q ? "No removed row has all of these words." : "No row has been removed.";
      if (turn === latest) fill(results, list ?? h("p", { class: "muted" }, none));
    };
    input.addEventListener("input", () => reporting(error, search));
    await search();
    openDialog("Removed rows", input, error, results).classList.add("wide");
  };
  return form("actions", open, submit("Removed rows", ""));
}
