// The rows that are not asked about, each beside the one that is asked in its place.

import { tokenFor } from "../api/identity.js";
import { RowsApi } from "../api/rows.js";
import { openDialog } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { form, submit } from "../ui/forms.js";
import { itemSummary } from "../ui/item.js";
import { areReferences } from "../ui/reference.js";
import { decision, sideBySide } from "./pairs.js";
import { PAGE_ROWS, pagedList } from "./rows.js";

/** @import { Scope } from "../session/screen.js" */

const SUMMARY_CHARACTERS = 300;

/** @type {Record<Wire<"Duplicate">["reason"], string>} */
const REASONS = {
  content: "The same content",
  doi: "The same DOI",
  title: "Nearly the same title, and the same year",
};

/** @param {Wire<"Pool">} pool @param {Scope} [scope] With one, references can be split. */
export function duplicatesButton(pool, scope) {
  return (
    pool.duplicates > 0 &&
    form("actions", () => openList(pool, scope), submit("See what was merged", ""))
  );
}

/** @param {Wire<"Pool">} pool @param {Scope} [scope] */
async function openList({ id, columns }, scope) {
  const api = scope?.rows ?? new RowsApi(id, tokenFor());
  const line = (/** @type {Wire<"Item">} */ item, /** @type {string} */ part) => {
    const text = itemSummary(item, columns);
    const facts = [`${part}: item ${item.id}`, item.data.source_file].filter(Boolean).join(", ");
    return h(
      "p",
      {},
      h("small", {}, facts),
      h(
        "bdi",
        {},
        text.length > SUMMARY_CHARACTERS ? `${text.slice(0, SUMMARY_CHARACTERS)}…` : text,
      ),
    );
  };
  const list = await pagedList(async (cursor) => {
    const page = await api.duplicates({ cursor, limit: PAGE_ROWS });
    const rows = page.duplicates.map((pair) =>
      h(
        "li",
        { class: "duplicate", tabindex: -1 },
        h("b", {}, REASONS[pair.reason]),
        areReferences(columns)
          ? [
              sideBySide(pair, columns, ["Asked: item", "Gets its label: item"], scope),
              scope && decision(scope, pair, true),
            ]
          : [line(pair.original, "Asked"), line(pair.item, "Gets its label")],
      ),
    );
    return { rows, cursor: page.next_cursor };
  });
  openDialog("Merged rows", list).classList.add("wide");
}
