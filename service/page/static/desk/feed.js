// The item on screen and the few behind it, kept in step with the server.

import { ApiError, backoff, isAbort, persist } from "../api/http.js";
import { outbox } from "../api/outbox.js";
import { onRowsChanged } from "../session/changes.js";
import { hiddenColumns } from "../ui/item.js";
import { enterDesk, leaveDesk } from "./tabs.js";
import { MOST_STEPS, Trail } from "./trail.js";

/**
 * @import { Entry, Said } from "../api/outbox.js"
 * @import { Step } from "./trail.js"
 * @import { Scope } from "../session/screen.js"
 * @typedef {"band" | "audit" | "review"} Queue `review` has what programs left to people.
 */

// Enough to outlast a slow reply, and few enough that items follow the newest model.
const PREFETCH = 4;
const RENEW_SECONDS = 120; // asking renews the leases of a slow reader
const FIT_WAIT_SECONDS = 5;
const POLL_SECONDS = { ok: 1, fitting: 0.5, all_leased: 3, finished: 15 };

/** The last desk's items go back before the next asks for its own. */
let givingBack = Promise.resolve();
/** @type {Feed | undefined} */
let newest;
/** Two while a desk is built anew, which then goes on with the old one's items. @type {Set<Feed>} */
const open = new Set();

export class Feed extends EventTarget {
  /** The first is on screen. @type {(Wire<"Item"> & {guesses?: Record<string, string>, undone?: Step})[]} */
  items = [];
  /** @type {Wire<"Offer"> | null} */
  offer = null;
  /** @type {ApiError | null} */
  error = null;
  /** What became of items since they were fetched. @type {Map<string, "edited" | "removed">} */
  fates = new Map();
  /** The items whose guess has been in view. An audit asks those again. @type {Set<string>} */
  prompted = new Set();

  #scope;
  #dropped;
  #prefetch;
  /** Items whose answers the offer under way may not know of. @type {Set<string>} */
  #inDoubt = new Set();
  /** Undone items. They stay even where the server would not ask again. @type {Set<string>} */
  #returned = new Set();
  #request = Promise.resolve();
  #asking = false;
  #askAgain = false;
  #failures = 0;
  #timer = 0;

  /** @param {Scope} scope @param {Queue} queue */
  constructor(scope, queue, prefetch = PREFETCH) {
    super();
    this.#prefetch = prefetch;
    this.#scope = scope;
    this.#dropped = hiddenColumns(scope.session);
    this.queue = queue;
    this.trail = new Trail(scope, queue === "audit");
    this.trail.addEventListener("change", () => this.#changed());
    const { signal } = scope;
    const onAnswer = (/** @type {Event} */ event) =>
      this.#followOtherTab(/** @type {CustomEvent<Entry>} */ (event).detail);
    outbox.addEventListener("elsewhere", onAnswer, { signal });
    outbox.addEventListener("change", () => this.#followOutbox(), { signal });
    // Leases may have run out while the tab was hidden.
    document.addEventListener("visibilitychange", () => document.hidden || this.ask(), { signal });
    signal.addEventListener("abort", () => (open.delete(this), this.#leave()));
    addEventListener("pagehide", () => this.#giveBack(), { signal });
    onRowsChanged(scope, () => persist(() => this.#followRows()));
    const [former] = open;
    newest = this;
    open.add(this);
    if (former) this.#takeOver(former);
    this.ask();
  }

  /** The item that is being read must stay, since the next key is meant for it. @param {Feed} former */
  #takeOver(former) {
    this.items = [...former.items];
    [this.offer, this.fates, this.#returned] = [former.offer, former.fates, former.#returned];
    const [was, is] = [former, this].map((feed) => `${feed.#dropped}`);
    persist(() => this.#followRows(was === is)).catch(() => {}); // asking reports a refusal
  }

  /** @param {Said | null} said null skips. */
  async answer(said, item = this.items.at(0)) {
    if (!item) return;
    this.items = this.items.filter(({ id }) => id !== item.id);
    const step = { item, label: null, ...said, saved: false };
    this.trail.push(step);
    this.#returned.delete(item.id);
    const [itemId, prompted] = [item.id, this.prompted.has(item.id)];
    step.saved = await this.#scope.save(
      said === null ? { kind: "skip", itemId } : { kind: "label", itemId, prompted, ...said },
    );
    if (!step.saved) this.trail.remove(step);
    this.#changed();
  }

  async undo() {
    const step = await this.trail.last();
    if (step && this.trail.steps.includes(step)) await this.takeBack(step);
  }

  /** @param {Step} step */
  async takeBack(step) {
    const item = Object.assign(step.item, { undone: step });
    this.items = [item, ...this.items.filter(({ id }) => id !== item.id)];
    this.#returned.add(item.id);
    this.trail.remove(step);
    if (!(await this.#scope.save({ kind: "undo", itemId: item.id, final: false })))
      this.#returned.delete(item.id);
  }

  /** Tops up the items. One request is under way at a time. */
  async ask() {
    this.#askAgain = this.#asking;
    if (this.#asking || this.#scope.signal.aborted) return;
    this.#asking = true;
    clearTimeout(this.#timer);
    try {
      await (this.#request = this.#takeOffer());
      [this.error, this.#failures] = [null, 0];
    } catch (error) {
      if (isAbort(error)) return;
      if (!(error instanceof ApiError)) throw error;
      this.error = error;
      if (!error.passing) this.items = [];
      this.#failures++;
    } finally {
      this.#asking = false;
    }
    this.#changed();
    if (this.error?.passing) this.#askIn(backoff(this.#failures));
    else if (this.#askAgain) this.ask();
    else if (this.items.length) this.#askIn(RENEW_SECONDS);
    else if (!this.error && this.offer) this.#askIn(POLL_SECONDS[this.offer.status]);
  }

  async #takeOffer() {
    const { api, annotator, session } = this.#scope;
    await givingBack;
    enterDesk(this.#scope);
    const inDoubt = (this.#inDoubt = new Set(this.#unsent().keys()));
    // The server gives our unanswered leases first, and counts those that we have not sent yet.
    const count = this.#prefetch + Math.min(inDoubt.size, MOST_STEPS);
    // The first fit, on descriptions or known labels, chooses far better items than chance.
    const starting = !this.offer && session.epoch === 0 && session.fit_due;
    const fitting = this.offer?.status === "fitting" && !this.items.length;
    const wait = starting || fitting ? FIT_WAIT_SECONDS : 0;
    const offer = await api.next({
      annotator,
      count,
      wait,
      data: true,
      audit: this.queue === "audit",
      review: this.queue === "review",
    });
    const offered = new Set(offer.items.map(({ id }) => id));
    // The item on screen is being read. It stays even if its lease has gone to someone else.
    if (this.items.length && offer.status !== "finished") offered.add(this.items[0].id);
    const kept = this.items.filter(
      ({ id }) => offered.has(id) || inDoubt.has(id) || this.#returned.has(id),
    );
    const known = new Set([...inDoubt, ...kept.map(({ id }) => id)]);
    const fresh = offer.items.filter(({ id }) => !known.has(id));
    for (const { id } of fresh) this.fates.delete(id);
    this.items = [...kept, ...fresh];
    this.offer = offer;
  }

  /** A removed item stays on screen, or a key meant for it would answer the next. */
  async #followRows(sameColumns = true) {
    const held = new Set([...this.items, ...this.trail.steps.map(({ item }) => item)]);
    const now = await this.#scope.api.itemsById([...held].map(({ id }) => id));
    for (const item of held) {
      const data = now.get(item.id)?.data;
      if (!data) this.fates.set(item.id, "removed");
      else if (JSON.stringify(data) !== JSON.stringify(item.data)) {
        if (sameColumns) this.fates.set(item.id, "edited");
        item.data = data;
      } else if (this.fates.get(item.id) === "removed") this.fates.delete(item.id);
    }
    this.items = this.items.filter((item, place) => !place || !held.has(item) || now.has(item.id));
    this.#changed();
    this.ask();
  }

  /** Gives the items back once they are all here, and the answers to others have arrived. */
  #leave() {
    if (open.size) return;
    if (this.#unsent().size) outbox.emptied().then(() => newest === this && this.#leave());
    else givingBack = Promise.allSettled([this.#request]).then(() => this.#giveBack());
  }

  /** Others need not wait for the leases to run out. */
  async #giveBack() {
    const { api, annotator } = this.#scope;
    if (leaveDesk(this.#scope) && this.items.length && !this.#unsent().size)
      await api.giveBack(annotator).catch(() => {});
  }

  /** The last unsent answer on each item, from any tab. */
  #unsent() {
    const ours = outbox.waiting().filter((entry) => this.#isOurAnswer(entry));
    return new Map(ours.map(({ itemId, kind }) => [itemId, kind]));
  }

  /** @param {Entry} entry */
  #isOurAnswer({ sessionId, annotator, kind }) {
    return (
      sessionId === this.#scope.session.id && annotator === this.#scope.annotator && kind !== "note"
    );
  }

  #followOutbox() {
    const unsent = this.#unsent();
    for (const itemId of unsent.keys()) this.#inDoubt.add(itemId);
    this.items = this.items.filter(({ id }) => (unsent.get(id) ?? "undo") === "undo");
    this.#changed();
    if (!unsent.size || this.items.length <= this.#prefetch / 2) this.ask();
  }

  /** @param {Entry} entry An answer from another tab, which may be sent before we look. */
  #followOtherTab(entry) {
    if (!this.#isOurAnswer(entry)) return;
    const { itemId, kind } = entry;
    this.#inDoubt.add(itemId);
    if (kind !== "undo") this.items = this.items.filter(({ id }) => id !== itemId);
    this.trail.recall();
  }

  /** @param {number} seconds */
  #askIn(seconds) {
    this.#timer = setTimeout(() => document.hidden || this.ask(), 1000 * seconds);
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
