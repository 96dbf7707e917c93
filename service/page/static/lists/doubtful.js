// References that may be one study, and wait for a person to say.

import { onRowsChanged } from "../session/changes.js";
import { note, openDialog } from "../ui/blocks.js";
import { fill, h, unfold } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { form, submit } from "../ui/forms.js";
import { areReferences } from "../ui/reference.js";
import { decision, sideBySide } from "./pairs.js";

/** @import { Scope } from "../session/screen.js" */

// Each decision shifts the later pages, so only the first is ever fetched.
const MOST_PAIRS = 200;
const FIRST_PAIRS = 20;

/** The server reads the whole pool to find them, so views share one answer for each revision. @type {{key: string, page: Promise<Wire<"DuplicatePage">>} | null} */
let known = null;

/** @param {Scope} scope */
function pairsOf({ rows, session, revision }, anew = false) {
  const key = `${session.pool_id} ${revision}`;
  if (anew || known?.key !== key) {
    const page = rows.duplicates({ doubtful: true, limit: MOST_PAIRS });
    page.catch(() => known?.page === page && (known = null));
    known = { key, page };
  }
  return known.page;
}

/** Empty while no pair waits. @param {Scope} scope */
export function doubtfulNote(scope) {
  if (!scope.pool || !areReferences(scope.columns)) return null;
  const element = h("div");
  let comparing = false;
  const show = async () => {
    if (comparing) return;
    const page = await pairsOf(scope).catch(() => null); // the next view asks again
    if (!page) return;
    const pairs = count(page.duplicates.length, "pair");
    const message = `${page.next_cursor ? "Over " : ""}${pairs} of references may be the same study.`;
    const button = form("", compare, submit("Compare them", ""));
    fill(element, page.duplicates.length > 0 && note("info", message, button));
  };
  const compare = async () => {
    const dialog = openPairs(scope, await pairsOf(scope, true));
    comparing = true;
    dialog.addEventListener("close", () => {
      comparing = false;
      show();
    });
  };
  onRowsChanged(scope, show);
  show();
  return element;
}

/** @param {Scope} scope @param {Wire<"DuplicatePage">} page */
function openPairs(scope, { duplicates, next_cursor }) {
  const list = h("ul");
  const entry = (/** @type {Wire<"Duplicate">} */ pair) =>
    h(
      "li",
      { class: "duplicate" },
      sideBySide(pair, scope.columns, ["Item", "Item"], scope),
      // To keep a pair apart makes no new revision.
      decision(scope, pair, null, () => (known = null)),
    );
  const intro = [
    duplicates.length ? "Both of a pair are asked until an admin merges them." : "None is left.",
    next_cursor && "More follow once these are decided.",
  ];
  const dialog = openDialog(
    "Doubtful pairs",
    h("p", { class: "muted" }, intro.filter(Boolean).join(" ")),
    list,
    unfold(list, duplicates, entry, FIRST_PAIRS),
  );
  dialog.classList.add("wide");
  return dialog;
}
