// Searching the pool and labeling the hits, which is how a rare class gets its first examples.

import { outbox } from "../api/outbox.js";
import { onRowsChanged } from "../session/changes.js";
import { state } from "../ui/blocks.js";
import { MOST_KEYED, ownClasses } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { unoccupied } from "../ui/drafts.js";
import { errorLine, reporting } from "../ui/forms.js";
import { bindKeys } from "../ui/keys.js";
import { sessionLink } from "../ui/navigation.js";
import { answerableRow } from "./answerable.js";
import { PAGE_ROWS, bindListEntry, focusFirstRow, pagedList } from "./rows.js";

/** @import { Scope } from "../session/screen.js" */

const TYPING_PAUSE_MS = 250;

/** @param {Scope} scope */
export async function searchView(scope) {
  const input = h("input", {
    type: "search",
    value: new URLSearchParams(location.hash.replace(/^[^?]*/, "")).get("q"),
    maxlength: 200,
    dir: "auto",
    placeholder: "Words that must all occur",
    "aria-label": "Search the rows",
    "data-focus": true,
  });
  const results = h("div", { class: "panel" });
  const error = errorLine();
  let timer = 0;
  let latest = 0;
  /** @type {string | undefined} */
  let sought;

  const search = () =>
    reporting(error, async () => {
      clearTimeout(timer);
      const turn = ++latest;
      scope.signal.throwIfAborted();
      const words = (sought = input.value.trim());
      // In the address, the words outlast a reload and the way back from another view.
      const view = words ? `search?${new URLSearchParams({ q: words })}` : "search";
      if (input.isConnected) history.replaceState(null, "", sessionLink(scope.session.id, view));
      const list = words && (await pagedList((cursor) => hits(scope, words, cursor)));
      if (turn === latest) fill(results, list || (words ? nothingFound() : invitation(scope)));
    });
  input.addEventListener("input", () => {
    clearTimeout(timer);
    if (input.value.trim() !== sought) timer = setTimeout(search, TYPING_PAUSE_MS);
  });
  input.addEventListener("keydown", async (event) => {
    if (event.isComposing) return;
    if (event.key === "Escape") input.blur();
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    await search();
    focusFirstRow();
  });
  bindListEntry(scope.signal);
  bindKeys(document, { "/": () => input.select() }, scope.signal);
  onRowsChanged(scope, async ({ own }) => {
    if (own) return;
    await unoccupied(); // a note that is being written belongs to one of these rows
    await outbox.emptied();
    search();
  });
  await search();

  const classes = ownClasses(scope.session);
  const byName = scope.session.tags.length > 0 || classes.length > MOST_KEYED;
  const key = (/** @type {string} */ name) => h("kbd", {}, name);
  const keys = h(
    "p",
    { class: "key-help" },
    key("Enter"),
    " goes to the hits, ",
    byName ? key("C") : [key("1"), classes.length > 2 ? " to " : " and ", key(`${classes.length}`)],
    byName ? " labels one, " : " label one, ",
    key("J"),
    " and ",
    key("K"),
    " move.",
  );
  return h(
    "div",
    { class: "page medium" },
    h("div", { class: "search", role: "search" }, input, keys),
    error,
    results,
  );
}

/** @param {Scope} scope @param {string} words @param {string | null} cursor */
async function hits(scope, words, cursor) {
  const { api, annotator, me, session } = scope;
  const blind = session.votes > 1 || me.role !== "admin";
  const page = await api.items({
    q: words,
    cursor,
    limit: PAGE_ROWS,
    annotator: blind ? annotator : null,
  });
  const marks = words.split(/\s+/).map((text) => ({ text, tone: "found" }));
  const rows = page.items.map((item) => answerableRow(scope, item, { marks, blind }));
  return { rows, cursor: page.next_cursor };
}

/** @param {Scope} scope */
function invitation({ session }) {
  const rows = session.tags.length
    ? "the rows of a tag"
    : session.classes.length > 2
      ? "the rows of a class"
      : `“${session.classes[1]}” rows`;
  return state(
    "Know what you are looking for?",
    `Search for words that ${rows} tend to have, and label a few hits. That is the quickest start when they are rare.`,
  );
}

function nothingFound() {
  return state(
    "No row has all of these words",
    "Try fewer words, or part of one. Search looks in ids, texts and categories.",
  );
}
