// The card shows the feed's first item, or why there is none.

import { ApiError } from "../api/http.js";
import { outbox } from "../api/outbox.js";
import { fetchAhead, isFile } from "../files/item.js";
import { guessChips } from "../guesses/chips.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { explanation, marksOf } from "../ui/explanation.js";
import { errorLine, reporting } from "../ui/forms.js";
import { itemBody } from "../ui/item.js";
import { idleState } from "./idle.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Feed } from "./feed.js"
 */

const BOTTOM_PADDING_PX = 32;
const PICTURES_AHEAD = 3;
const FATES = {
  edited: "This row has just been edited, and is shown as it is now.",
  removed: "This row has been removed. Skip it, or answer: that counts if it is brought back.",
};

export class Card {
  #caption = h("bdi", { class: "caption" });
  body = h("div", {
    class: "card-body",
    tabindex: 0,
    role: "group",
    "aria-label": "Item",
    "aria-live": "polite",
  });
  #guess = h("div", { class: "guess", role: "status" });
  #more = h("button", { class: "below", tabindex: -1, hidden: true }, "More below ↓");
  #sizes = new ResizeObserver(() => this.#cueMore());
  element = h(
    "div",
    { class: "card" },
    this.#caption,
    this.body,
    h("div", { class: "edge" }, this.#more),
    this.#guess,
  );
  #shown = "";
  /** @type {unknown} */
  #data;

  /** @param {Scope} scope @param {Feed} feed @param {(guess: Wire<"Prediction"> | null) => void} onGuess */
  constructor(scope, feed, onGuess) {
    this.onGuess = onGuess;
    this.scope = scope;
    this.feed = feed;
    this.body.addEventListener("scroll", () => this.#cueMore());
    this.#more.addEventListener("click", () => this.body.scrollBy(0, 0.8 * this.body.clientHeight));
  }

  /** @param {HTMLElement} content */
  #show(content) {
    const fate = this.feed.fates.get(this.feed.items[0]?.id);
    fill(this.body, fate && note("warning", FATES[fate]), content);
    this.#sizes.disconnect();
    for (const part of [this.body, content]) this.#sizes.observe(part);
  }

  /** Says so while the item goes on below the card's edge. */
  #cueMore() {
    const { scrollHeight, scrollTop, clientHeight } = this.body;
    this.#more.hidden = scrollHeight - scrollTop - clientHeight < BOTTOM_PADDING_PX;
  }

  update() {
    const { items, offer, error, fates } = this.feed;
    const item = items.at(0);
    const subject = JSON.stringify(
      item
        ? [item.id, fates.get(item.id), item.guesses]
        : [
            offer?.status,
            offer?.reason,
            error?.message,
            outbox.trouble,
            this.scope.session.skipped,
          ],
    );
    if (subject === this.#shown && item?.data === this.#data) return;
    [this.#shown, this.#data] = [subject, item?.data];
    if (item) this.element.dataset.item = item.id;
    else delete this.element.dataset.item;
    const { classes, show_guesses, guess_columns } = this.scope.session;
    // A file's path often gives a class away.
    const isBlind = this.feed.queue === "audit" || (guess_columns.length > 0 && !show_guesses);
    const named = item && !(isBlind && this.scope.columns.some(isFile));
    this.element.toggleAttribute("data-blind", isBlind);
    fetchAhead(items.slice(0, 1 + PICTURES_AHEAD), this.scope.columns);
    const guesses = show_guesses && guessChips(classes, item?.guesses);
    fill(this.#caption, named && `Item ${item.id}`, guesses);
    this.#show(item ? itemBody(item, this.scope.columns) : idleState(this.scope, this.feed));
    fill(this.#guess);
    this.onGuess(null);
    this.body.scrollTop = 0;
  }

  /** The guess is for this item alone, so that it cannot sway the next answer. */
  toggleGuess() {
    const { api, columns, session } = this.scope;
    const item = this.feed.items.at(0);
    if (!item) return;
    if (this.#guess.hasChildNodes()) {
      fill(this.#guess);
      this.onGuess(null);
      this.#show(itemBody(item, columns));
      return;
    }
    const error = errorLine();
    const waiting = h("p", { class: "muted" }, "Asking the model…");
    fill(this.#guess, waiting, error);
    reporting(error, async () => {
      try {
        const prediction = await api.explain(item.data, "newest");
        if (!waiting.isConnected) return; // the labeler has moved on
        fill(this.#guess, explanation(prediction, session.classes));
        this.feed.prompted.add(item.id);
        this.onGuess(prediction);
        this.#show(itemBody(item, columns, marksOf(prediction, session.classes)));
      } catch (failure) {
        if (failure instanceof ApiError && failure.status === 409) {
          fill(
            waiting,
            session.tags.length
              ? "There is no model yet. It comes once a row has a tag."
              : "There is no model yet. It comes once you have labeled rows of two classes.",
          );
        } else {
          waiting.remove();
          throw failure;
        }
      }
    });
  }
}
