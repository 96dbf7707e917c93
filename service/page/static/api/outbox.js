// Answers on their way to the server. Each is stored before it is sent, and stays until the
// server has answered for it.
//
// Tabs share the outbox without a lock: each entry has its own storage key, every tab sends the
// oldest first, and the Idempotency-Key makes a second sending harmless.

import { ApiError, backoff, pause, request } from "./http.js";
import { tokenFor } from "./identity.js";
import * as storage from "./storage.js";

/**
 * @typedef {object} Answer Stored, so a later release must still be able to send it.
 * @property {"label" | "skip" | "correction" | "undo" | "note"} kind
 * @property {string} sessionId
 * @property {string} itemId
 * @property {string} annotator
 * @property {string | null} holder Whose token must sign it; null without a login.
 * @property {string} [label] With tags, it has them in words.
 * @property {string[] | null} [tags]
 * @property {string[]} [among] The tags that were in view.
 * @property {boolean} [final]
 * @property {boolean} [prompted] The model's guess was in view.
 * @property {string} [text] Of a note.
 * @typedef {{label: string, tags?: string[] | null, among?: string[]}} Said
 * @typedef {Answer & {id: string}} Entry
 * @typedef {Entry & {reason: string, sessionIsGone?: boolean}} Refusal
 */

const WAITING = "outbox.1:";
const REFUSED = "refused.1:";
const TIMEOUT_MS = 20_000;

class Outbox extends EventTarget {
  /** Why the oldest entry could not be sent yet. @type {string | null} */
  trouble = null;
  #sending = false;

  constructor() {
    super();
    storage.onChangeInAnotherTab(WAITING, (entry) => {
      if (entry) this.dispatchEvent(new CustomEvent("elsewhere", { detail: entry }));
      this.changed();
    });
    storage.onChangeInAnotherTab(REFUSED, () => this.changed());
    addEventListener("beforeunload", (event) => {
      if (storage.isAtRisk(WAITING)) event.preventDefault();
    });
  }

  /** Those that can be sent, the oldest first. @returns {Entry[]} */
  waiting() {
    return storage.readAll(WAITING).filter(canBeSigned);
  }

  /** Those that wait until their holder signs in again. @returns {Entry[]} */
  stranded() {
    return storage.readAll(WAITING).filter((entry) => !canBeSigned(entry));
  }

  /** @returns {Refusal[]} */
  refusals() {
    return storage.readAll(REFUSED);
  }

  /** @param {Answer} answer @returns {Promise<boolean>} Whether the server saved it. */
  async add(answer) {
    // The order must hold even if the clock is set back.
    const newest = parseInt(storage.readAll(WAITING).at(-1)?.id ?? "0");
    const id = `${String(Math.max(Date.now(), newest + 1)).padStart(15, "0")}-${storage.randomHex(12)}`;
    storage.write(WAITING + id, { ...answer, id });
    this.changed();
    await this.#until(() => !storage.read(WAITING + id));
    return !storage.read(REFUSED + id);
  }

  /** Gives up on refused or stranded answers. @param {Entry[]} entries */
  dismiss(entries) {
    for (const { id } of entries) [REFUSED, WAITING].forEach((start) => storage.remove(start + id));
    this.changed();
  }

  /** @param {Refusal[]} refusals */
  retry(refusals) {
    for (const refusal of refusals) this.add(refusal);
    this.dismiss(refusals);
  }

  /**
   * @param {string} sessionId
   * @param {AbortSignal} signal
   * @param {(receipt: Wire<"Receipt">, entry: Entry) => unknown} listener
   */
  onReceipt(sessionId, signal, listener) {
    const relay = (/** @type {any} */ { detail: [receipt, entry] }) => listener(receipt, entry);
    this.addEventListener(`receipt:${sessionId}`, relay, { signal });
  }

  emptied() {
    return this.#until(() => !this.waiting().length);
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    let failures = 0;
    for (let entry; (entry = this.waiting()[0]);) {
      this.trouble = await this.#deliver(entry);
      this.changed();
      failures = this.trouble ? failures + 1 : 0;
      if (failures) await pause(backoff(failures));
    }
    this.trouble = null;
    this.#sending = false;
  }

  /** @param {Entry} entry @returns {Promise<string | null>} Why it must be tried again, if so. */
  async #deliver(entry) {
    try {
      const receipt = await post(entry);
      if (receipt)
        this.dispatchEvent(
          new CustomEvent(`receipt:${entry.sessionId}`, { detail: [receipt, entry] }),
        );
    } catch (error) {
      if (!(error instanceof ApiError)) return String(error);
      if (error.passing || error.status === 401) return error.message;
      const { message: reason, sessionIsGone } = error;
      storage.write(REFUSED + entry.id, { ...entry, reason, sessionIsGone });
      this.dispatchEvent(new Event("refusal"));
    }
    storage.remove(WAITING + entry.id);
    return null;
  }

  changed() {
    this.dispatchEvent(new Event("change"));
    if (!this.#sending) this.send();
  }

  /** @param {() => boolean} condition */
  async #until(condition) {
    while (!condition()) {
      await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
    }
  }
}

/** @param {Entry} entry */
const canBeSigned = ({ sessionId, holder }) => !holder || Boolean(tokenFor(sessionId, holder));

/** @param {Entry} entry @returns {Promise<Wire<"Receipt"> | null>} A note has none. */
function post({ id, kind, sessionId, itemId, annotator, holder, ...said }) {
  const { label, tags, among, final, prompted, text } = said;
  const choice = tags ? { tags } : { label };
  const session = `sessions/${sessionId}`;
  const options = {
    token: tokenFor(sessionId, holder),
    idempotencyKey: id,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  if (kind === "label") {
    const body = { annotator, among, prompted, labels: [{ item_id: itemId, ...choice }] };
    return request("POST", `${session}/labels`, { ...options, body });
  }
  if (kind === "skip") {
    const body = { annotator, item_ids: [itemId] };
    return request("POST", `${session}/skips`, { ...options, body });
  }
  // In a path, browsers and proxies would resolve an id's dots and merge its slashes.
  const query = { item_id: itemId };
  if (kind === "note")
    return request("PUT", `${session}/notes`, { ...options, query, body: { annotator, text } });
  return kind === "undo"
    ? request("DELETE", `${session}/labels`, { ...options, query: { ...query, annotator, final } })
    : request("PUT", `${session}/labels`, {
        ...options,
        query,
        body: { annotator, ...choice, among, final },
      });
}

export const outbox = new Outbox();
