// The first screen: drop a file, or go on with a session.

import { request } from "../api/http.js";
import { credentials, tokenFor } from "../api/identity.js";
import { chosenFiles, droppedFiles } from "../files/folders.js";
import { header } from "../session/shell.js";
import { keepFresh } from "../session/watch.js";
import { panel, state } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h, unfold } from "../ui/dom.js";
import { count, when, whole } from "../ui/format.js";
import { sessionLink } from "../ui/navigation.js";
import { setup } from "./setup.js";

/** @import { Screen } from "../main.js" */

const FIRST_SESSIONS = 12;
const CLASSES_SHOWN = 3;

/** @param {AbortSignal} signal @returns {Promise<Screen>} */
export async function startScreen(signal) {
  /** @type {Wire<"Identity">} */
  const me = await request("GET", "me", { token: tokenFor(), signal });
  const admin = me.role === "admin";
  const load = () =>
    listSessions(
      admin
        ? [tokenFor()]
        : credentials().flatMap(({ token, resting }) => (resting ? [] : [token])),
      signal,
    );
  let sessions = await load();
  const content = h("div", { class: "page medium" });
  let current = new AbortController();
  const open = (/** @type {File[]} */ files) => {
    current.abort();
    current = new AbortController();
    fill(content, setup(files, sessions, AbortSignal.any([signal, current.signal])));
  };
  const none =
    !admin && state("No sessions are open to you", "Ask an admin for an invitation link.");
  const list = h("div");
  const show = () => {
    const unfolded = Math.max(FIRST_SESSIONS, list.querySelectorAll("li").length);
    fill(list, sessions.length ? sessionList(sessions, unfolded) : none);
  };
  keepFresh(async () => {
    if (!list.isConnected) return;
    const before = JSON.stringify(sessions);
    sessions = await load();
    if (JSON.stringify(sessions) !== before) show();
  }, signal);
  show();
  fill(content, admin && [welcome(), dropZone(open, signal)], list);
  return { title: "Sessions", content, header: header(me) };
}

/** @param {(string | undefined)[]} tokens @param {AbortSignal} signal */
async function listSessions(tokens, signal) {
  /** @type {Map<string, Wire<"SessionInfo">>} */
  const sessions = new Map();
  for (const token of tokens) {
    let cursor = null;
    do {
      /** @type {Wire<"SessionPage">} */
      const page = await request("GET", "sessions", {
        query: { cursor, limit: 1000 },
        token,
        signal,
      });
      for (const session of page.sessions) sessions.set(session.id, session);
      cursor = page.next_cursor;
    } while (cursor);
  }
  return [...sessions.values()];
}

function welcome() {
  return h(
    "div",
    { class: "welcome" },
    h("h1", {}, "Label a few rows. Sort them all."),
    h(
      "p",
      {},
      "sparseband asks about the rows that teach it most, and gives you a small model that you can read.",
    ),
  );
}

/** A file can be dropped anywhere on the screen. @param {(files: File[]) => void} open @param {AbortSignal} signal */
function dropZone(open, signal) {
  const input = h("input", { type: "file", multiple: true, class: "unseen" });
  const folder = h("input", { type: "file", webkitdirectory: true, class: "unseen" });
  for (const each of [input, folder])
    each.addEventListener("change", () => each.files?.length && open(chosenFiles([...each.files])));
  const zone = h(
    "label",
    { class: "drop" },
    input,
    h("b", {}, "Drop a file here, or ", h("u", {}, "choose one")),
    h(
      "small",
      {},
      "CSV, Excel, JSON, Parquet, plain text, NumPy or SVMlight, or references in RIS, PubMed, BibTeX or Web of Science form. Several files make one pool, and so does a folder of pictures or documents.",
    ),
  );
  const onDrag = async (/** @type {DragEvent} */ event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files.length)
      open(await droppedFiles(event.dataTransfer));
  };
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"]))
    addEventListener(type, onDrag, { signal });
  const choice = h("label", { class: "button" }, folder, "Open a folder…");
  return h("div", {}, zone, h("div", { class: "folder-choice" }, choice));
}

/** @param {Wire<"SessionInfo">[]} sessions @param {number} unfolded */
function sessionList(sessions, unfolded) {
  const list = h("ul", { class: "sessions" });
  const entry = (
    /** @type {Wire<"SessionInfo">} */ {
      id,
      name,
      classes,
      labeled,
      budget,
      distinct_rows,
      status,
      created_at,
    },
  ) =>
    h(
      "li",
      {},
      h(
        "a",
        { href: sessionLink(id) },
        h(
          "span",
          {},
          h("b", {}, h("bdi", {}, name)),
          h("small", {}, `${count(distinct_rows, "row")} · started ${when(created_at)}`),
        ),
        h(
          "span",
          { class: "classes" },
          classes.slice(0, CLASSES_SHOWN).map((label) => chip(classes, label)),
          classes.length > CLASSES_SHOWN && h("small", {}, `+${classes.length - CLASSES_SHOWN}`),
        ),
        h(
          "span",
          { class: "done" },
          `${whole(labeled)}${budget ? ` of ${whole(budget)}` : ""} labeled`,
          status === "finished" && h("small", {}, "finished"),
        ),
      ),
    );
  return panel("Sessions", null, list, unfold(list, sessions, entry, unfolded));
}
