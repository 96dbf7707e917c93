// From chosen files to a session: import it, show how it was read, and ask for the classes.

import { takeFilesFrom } from "../api/files.js";
import { ApiError, request } from "../api/http.js";
import { tokenFor } from "../api/identity.js";
import { discardPool, importFiles } from "../api/pools.js";
import { randomHex } from "../api/storage.js";
import { duplicatesButton } from "../lists/duplicates.js";
import { note, panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { percent, rowsOf, whole } from "../ui/format.js";
import { errorLine, reporting } from "../ui/forms.js";
import { restart, sessionLink } from "../ui/navigation.js";
import { questionForm } from "./question.js";
import { ReadingForm } from "./reading.js";

const EXAMPLE_ROWS = 3;
const SAMPLE_ROWS = 200; // in which to look for guesses
const SAMPLE_CELLS = 50_000;

/** @param {File[]} files @param {Wire<"SessionInfo">[]} sessions @param {AbortSignal} signal */
export function setup(files, sessions, signal) {
  /** The pool that no session uses yet. @type {Wire<"Pool"> | null} */
  let pool = null;
  /** By request. @type {Map<string, string>} */
  const keys = new Map();
  const discard = () => {
    if (pool) discardPool(pool.id);
    pool = null;
  };
  addEventListener("pagehide", discard, { signal });
  signal.addEventListener("abort", discard);

  const size = h("p", { class: "muted" });
  const progress = h("div", { class: "import-progress" });
  const warnings = h("div", { class: "stack" });
  const error = errorLine();
  const reading = new ReadingForm(() => reporting(error, read));
  const question = questionForm(sessions, start);
  const questionPanel = panel("What do you want to do?", null, question.element);
  const readingPanel = panel("How the file was read", null, warnings, reading.element);
  questionPanel.hidden = readingPanel.hidden = true;

  /** @type {import("../api/pools.js").OnProgress} */
  const showProgress = (stage, share) =>
    fill(
      progress,
      h("span", {}, `${stage}… ${percent(share, 0)}`),
      h("progress", { value: share, "aria-label": stage }),
    );

  /** An earlier pool stays until the new one is ready, so a wrong option loses nothing. */
  async function read() {
    fill(error);
    showProgress("Uploading", 0);
    questionPanel.inert = readingPanel.inert = true;
    try {
      const fresh = await importFiles(files, reading.options(), showProgress, signal);
      discard();
      pool = fresh;
      takeFilesFrom(fresh.id, tokenFor());
      const width = fresh.columns.reduce((sum, column) => sum + (column.width ?? 1), 0);
      const limit = Math.max(EXAMPLE_ROWS, Math.min(SAMPLE_ROWS, Math.floor(SAMPLE_CELLS / width)));
      const options = { query: { limit }, token: tokenFor(), signal };
      const { items } = await request("GET", `pools/${fresh.id}/items`, options);
      reading.show(fresh.columns, items.slice(0, EXAMPLE_ROWS));
      question.show(fresh, items);
      fill(size, rowsOf(fresh), fresh.waiting > 0 && `, and ${whole(fresh.waiting)} on their way`);
      fill(
        warnings,
        fresh.warnings.map((text) => note("info", text)),
        duplicatesButton(fresh),
      );
    } catch (failure) {
      if (failure instanceof ApiError) reading.offerRemedy(failure.message);
      throw failure;
    } finally {
      fill(progress);
      questionPanel.inert = readingPanel.inert = readingPanel.hidden = false;
      questionPanel.hidden = !pool;
      if (pool) question.focus();
      else reading.showOptions();
    }
  }

  /** @param {object} settings */
  async function start(settings) {
    if (reading.changed || !pool) await read();
    const body = { pool_id: pool?.id, ...settings };
    // If only the reply is lost, starting again must find the same session.
    const idempotencyKey = keys.get(JSON.stringify(body)) ?? randomHex(16);
    keys.set(JSON.stringify(body), idempotencyKey);
    /** @type {Wire<"SessionInfo">} */
    const session = await request("POST", "sessions", {
      body,
      idempotencyKey,
      token: tokenFor(),
      signal,
    });
    pool = null;
    // A fixed schedule may ask for thousands of labels, which is worth seeing first.
    location.assign(sessionLink(session.id, session.plan ? "model" : ""));
  }

  reporting(error, read);
  const title = h(
    "div",
    { class: "file-title" },
    h("div", {}, h("h1", {}, h("bdi", {}, files.map(({ name }) => name).join(", "))), size),
    h("button", { class: "quiet", onclick: restart }, "Choose another file"),
  );
  return [title, progress, error, questionPanel, readingPanel];
}
