// The rows on screen, and what each is set to. Rows may leave a screenful, but none ever joins one.

import { ApiError, isAbort, persist } from "../api/http.js";
import { outbox } from "../api/outbox.js";
import * as storage from "../api/storage.js";
import { MOST_STEPS } from "../desk/trail.js";
import { answerOf, settingOf } from "./answers.js";

/**
 * @import { Feed } from "../desk/feed.js"
 * @import { Scope } from "../session/screen.js"
 * @import { Setting } from "./answers.js"
 * @typedef {{item: Wire<"Item">, data: unknown, guess: Setting}} Tile
 */

export const MOST_TILES = MOST_STEPS; // so that the trail holds all that one undo takes back
const FIT_WAIT_SECONDS = 2;
const SCREENFULS_KEPT = 10;

/** They outlast a grid that is built anew, and a visit to another view. @type {Map<string, {setting: Setting, changes: number}>} */
const moves = new Map();

export class Screenful extends EventTarget {
  /** @type {Tile[]} */
  tiles = [];
  /** Why there are no guesses, unless it is that there is no model yet. */
  trouble = "";
  #scope;
  #feed;
  /** The guesses that are awaited. @type {object | null} */
  #dealing = null;

  /** @param {Scope} scope @param {Feed} feed */
  constructor(scope, feed) {
    super();
    this.#scope = scope;
    this.#feed = feed;
    feed.addEventListener("change", () => this.#followFeed());
    this.#followFeed();
  }

  /** @param {Tile} tile @returns {Setting} */
  settingOf({ item, guess }) {
    const { session } = this.#scope;
    const move = moves.get(this.#keyOf(item));
    if (!Array.isArray(move?.setting)) return move?.setting ?? guess;
    const renamed = (/** @type {string | null} */ first) =>
      session.class_changes
        .slice(move.changes)
        .reduce((called, { name, to }) => (called === name ? (to ?? called) : called), first);
    return [...new Set(move.setting.flatMap((name) => renamed(name) ?? []))];
  }

  /** @param {Wire<"Item">} item @param {Setting} setting */
  move(item, setting) {
    moves.set(this.#keyOf(item), { setting, changes: this.#scope.session.class_changes.length });
  }

  /** @param {Tile} tile */
  isMoved({ item }) {
    return moves.has(this.#keyOf(item));
  }

  /** Saves those of these that are sorted. The rest lead the next screenful. @param {Tile[]} seen */
  save(seen) {
    const answers = seen.flatMap((tile) => {
      const setting = this.settingOf(tile);
      return setting === "unsorted" ? [] : [{ item: tile.item, setting }];
    });
    if (!answers.length) return;
    for (const { item, guess } of seen) if (guess !== "unsorted") this.#feed.prompted.add(item.id);
    this.#remember([...this.#saved(), answers.map(({ item }) => item.id)]);
    this.#replace([], () => {
      for (const { item, setting } of answers) {
        moves.delete(this.#keyOf(item));
        this.#feed.answer(answerOf(this.#scope.session, setting), item);
      }
    });
  }

  /** Brings the last screenful back as it was saved, or else the last single answer. */
  async undo() {
    const { trail } = this.#feed;
    const last = await trail.last();
    if (!last || !trail.steps.includes(last)) return;
    const saved = this.#saved();
    const ids = saved.findLast((each) => each.includes(last.item.id)) ?? [last.item.id];
    const steps = trail.steps.slice(
      1 + trail.steps.findLastIndex(({ item }) => !ids.includes(item.id)),
    );
    this.#remember(saved.filter((each) => each !== ids));
    const tiles = steps.map(({ item, label, tags }) => ({
      item,
      data: item.data,
      guess: label === null ? "skip" : settingOf(this.#scope.session, { label, tags }),
    }));
    for (const { item, guess } of tiles) this.move(item, guess);
    this.#replace(tiles, () => steps.toReversed().forEach((step) => this.#feed.takeBack(step)));
    trail.recall(); // it holds only one screenful
  }

  /** @param {Tile[]} tiles @param {() => void} answer The feed is not followed until this is done. */
  #replace(tiles, answer) {
    [this.tiles, this.#dealing] = [tiles, {}];
    answer();
    this.#dealing = null;
    this.dispatchEvent(new Event("dealt"));
    this.#followFeed();
  }

  #followFeed() {
    if (this.#dealing) return;
    const before = this.tiles.length;
    this.tiles = this.tiles.filter((tile) => this.#isOpen(tile));
    if (this.tiles.length < before) this.dispatchEvent(new Event("change"));
    if (!this.tiles.length && this.#openItems().length) this.#deal();
  }

  #openItems() {
    const { items, fates } = this.#feed;
    return items.filter(({ id }) => fates.get(id) !== "removed").slice(0, MOST_TILES);
  }

  /** Not answered in another tab, edited or removed since it was dealt. @param {Tile} tile */
  #isOpen({ item, data }) {
    return this.#openItems().some((open) => open.id === item.id && open.data === data);
  }

  async #deal() {
    const { api, annotator, signal } = this.#scope;
    const turn = (this.#dealing = {});
    await outbox.emptied();
    // Asking waits for the fit that the last screenful made due, whose guesses are better.
    const offer = await persist(() => api.next({ annotator, wait: FIT_WAIT_SECONDS })).catch(
      () => null, // the feed itself reports a refusal
    );
    await this.#feed.ask();
    const tiles = await this.#guess(this.#openItems(), Boolean(offer?.epoch));
    if (this.#dealing === turn && !signal.aborted) this.#replace(tiles, () => {});
  }

  /** @param {Wire<"Item">[]} items @param {boolean} hasModel @returns {Promise<Tile[]>} */
  async #guess(items, hasModel) {
    const { api, session } = this.#scope;
    const rows = items.map(({ data }) => data);
    /** @type {Wire<"Prediction">[]} */
    let guesses = [];
    this.trouble = "";
    try {
      if (hasModel && rows.length) guesses = await persist(() => api.predict(rows, "newest"));
    } catch (error) {
      if (!(error instanceof ApiError || isAbort(error))) throw error;
      if (error instanceof ApiError) this.trouble = error.message;
    }
    return items.map((item, place) => ({
      item,
      data: rows[place],
      guess: settingOf(session, guesses[place] ?? {}),
    }));
  }

  /** @param {Wire<"Item">} item */
  #keyOf({ id }) {
    return `${this.#storageKey()}${id}`;
  }

  #storageKey() {
    return `screenfuls:${JSON.stringify([this.#scope.session.id, this.#scope.annotator])}`;
  }

  /** The ids that were saved together, which other tabs and later visits can undo too. @returns {string[][]} */
  #saved() {
    return storage.read(this.#storageKey()) ?? [];
  }

  /** @param {string[][]} screenfuls */
  #remember(screenfuls) {
    storage.write(this.#storageKey(), screenfuls.slice(-SCREENFULS_KEPT));
  }
}
