// The annotator's last answers, which undo takes back one by one.

import { pause } from "../api/http.js";
import { outbox } from "../api/outbox.js";
import { presentLabel } from "../ui/classes.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @typedef {{item: Wire<"Item">, label: string | null, tags?: string[] | null, saved: boolean, inForce?: string | null}} Step
 */

export const MOST_STEPS = 20;
const EVENTS_A_PAGE = 100;
const MOST_PAGES = 5;
const WAIT_SECONDS = 3;

export class Trail extends EventTarget {
  /** The newest last. @type {Step[]} */
  steps = [];
  #scope;
  #audit;
  /** Counts changes, so that a history that was fetched before one is not believed. */
  #version = 0;
  /** @type {Promise<void> | null} */
  #recalling = null;

  /** @param {Scope} scope @param {boolean} audit */
  constructor(scope, audit) {
    super();
    this.#scope = scope;
    this.#audit = audit;
    outbox.onReceipt(scope.session.id, scope.signal, ({ in_force }, { itemId, label }) => {
      const step = this.steps.findLast((each) => each.item.id === itemId && each.label === label);
      if (step) step.inForce = in_force?.[itemId];
    });
    this.recall();
  }

  /** @param {Step} step */
  push(step) {
    this.#set([...this.steps.slice(1 - MOST_STEPS), step]);
  }

  /** @param {Step} step */
  remove(step) {
    this.#set(this.steps.filter((other) => other !== step));
  }

  /** Takes the steps from the server, which also knows of other tabs and earlier visits. */
  recall() {
    this.#set([]); // until then, undo must not take an older answer for the last
    this.#recalling ??= this.#fetchUntilCurrent()
      .catch(() => {}) // without it, undo reaches back only to the answers given from now on
      .finally(() => (this.#recalling = null));
  }

  /** The step to undo. It waits only briefly for the history, since a late undo would surprise. */
  async last() {
    if (!this.steps.length) await Promise.race([this.#recalling, pause(WAIT_SECONDS)]);
    return this.steps.at(-1);
  }

  async #fetchUntilCurrent() {
    let version, steps;
    do {
      await outbox.emptied();
      version = this.#version;
      steps = await this.#fetch();
    } while (version !== this.#version);
    this.#set(steps);
  }

  async #fetch() {
    const { api, annotator, session } = this.#scope;
    /** Each item's last event that is no ruling, the newest first. @type {Map<string, Wire<"Event">>} */
    const latest = new Map();
    const standing = () =>
      [...latest.values()].filter(({ kind, audit }) => kind !== "undo" && audit === this.#audit);
    let cursor = null;
    for (let pages = 0; pages < MOST_PAGES && standing().length < MOST_STEPS; pages++) {
      const page = await api.history({ annotator, cursor, limit: EVENTS_A_PAGE });
      for (const event of page.events)
        if (!event.final && !latest.has(event.item_id)) latest.set(event.item_id, event);
      if (!(cursor = page.next_cursor)) break;
    }
    const events = standing().slice(0, MOST_STEPS).reverse();
    const items = await api.itemsById(events.map(({ item_id }) => item_id));
    return events.flatMap((event) => {
      const item = items.get(event.item_id);
      return item
        ? [{ item, label: presentLabel(session, event), tags: event.tags, saved: true }]
        : [];
    });
  }

  /** @param {Step[]} steps */
  #set(steps) {
    this.steps = steps;
    this.#version++;
    this.dispatchEvent(new Event("change"));
  }
}
