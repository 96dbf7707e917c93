// The desk: one item at a time, answered with one key.

import { ApiError } from "../api/http.js";
import { chip, toneOf } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { explanation, marksOf } from "../ui/explanation.js";
import { errorLine, reporting } from "../ui/forms.js";
import { itemBody, itemSummary } from "../ui/item.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { Feed } from "./feed.js";
import { idleState } from "./idle.js";
import { auditProgress, sessionProgress } from "./progress.js";

/** @import { Scope } from "../session/screen.js" */

const TRAIL_SHOWN = 3;
const TRAIL_CHARACTERS = 160;

/** @param {Scope} scope @param {boolean} audit An audit's rows, for which no guess is ever shown. */
export function deskView(scope, audit) {
  const { classes } = scope.session;
  const feed = new Feed(scope, audit);
  const card = new Card(scope, feed, audit);
  const trail = h("ol", { class: "trail", "aria-label": "Your last answers" });

  /** @type {Record<string, () => unknown>} */
  const actions = {};
  const control = (/** @type {Parameters<typeof keyButton>} */ ...[key, text, style, action]) => {
    actions[key.toLowerCase()] = action;
    return keyButton(key, text, style, action);
  };
  const choices = classes.map((name, index) =>
    control(`${index + 1}`, name, `choice ${toneOf(classes, name)}`, () => feed.answer(name)),
  );
  const skip = control("S", "Skip", "quiet", () => feed.answer(null));
  const undo = control("U", "Undo", "quiet", () => feed.undo());
  const guess = audit ? null : control("G", "Model’s guess", "quiet", () => card.toggleGuess());
  const allKeys = keyButton("?", "All keys", "quiet all-keys", () =>
    document.dispatchEvent(new KeyboardEvent("keydown", { key: "?" })),
  );
  bindKeys(document, actions, scope.signal);

  const update = () => {
    card.update();
    // Not `disabled`, which would take the focus away.
    for (const button of [...choices, skip, guess])
      button?.setAttribute("aria-disabled", `${!feed.items.length}`);
    undo.setAttribute("aria-disabled", `${!feed.trail.length}`);
    const steps = feed.trail.slice(-TRAIL_SHOWN).reverse();
    fill(
      trail,
      steps.map(({ item, label, saved }) =>
        h(
          "li",
          {},
          chip(classes, label),
          h(
            "bdi",
            { class: "summary" },
            itemSummary(item, scope.columns).slice(0, TRAIL_CHARACTERS),
          ),
          h("small", {}, saved ? "saved" : "saving…"),
        ),
      ),
    );
  };
  feed.addEventListener("change", update);
  update();
  return h(
    "div",
    { class: "desk" },
    audit ? auditProgress(scope, feed) : sessionProgress(scope, feed),
    card.element,
    h("div", { class: "choices" }, choices),
    h("div", { class: "tools" }, skip, undo, guess, allKeys),
    trail,
  );
}

/** Shows the feed's first item, or why there is none. */
class Card {
  #caption = h("bdi", { class: "caption" });
  #body = h("div", {
    class: "card-body",
    tabindex: 0,
    role: "group",
    "aria-label": "Item",
    "aria-live": "polite",
    "data-focus": true,
  });
  #guess = h("div", { class: "guess", role: "status" });
  element = h("div", { class: "card" }, this.#caption, this.#body, this.#guess);
  #shown = "";

  /** @param {Scope} scope @param {Feed} feed @param {boolean} audit */
  constructor(scope, feed, audit) {
    this.scope = scope;
    this.feed = feed;
    this.audit = audit;
  }

  update() {
    const { items, offer, error } = this.feed;
    const item = items.at(0);
    const subject = JSON.stringify(item?.id ?? [offer?.status, offer?.reason, error?.message]);
    if (subject === this.#shown) return;
    this.#shown = subject;
    if (item) this.element.dataset.item = item.id;
    else delete this.element.dataset.item;
    fill(this.#caption, item && `Item ${item.id}`);
    fill(
      this.#body,
      item ? itemBody(item, this.scope.columns) : idleState(this.scope, this.feed, this.audit),
    );
    fill(this.#guess);
    this.#body.scrollTop = 0;
  }

  /** The guess is for this item alone, so that it cannot sway the next answer. */
  toggleGuess() {
    const { api, columns, session } = this.scope;
    const item = this.feed.items.at(0);
    if (!item) return;
    if (this.#guess.hasChildNodes()) {
      fill(this.#guess);
      fill(this.#body, itemBody(item, columns));
      return;
    }
    const error = errorLine();
    const waiting = h("p", { class: "muted" }, "Asking the model…");
    fill(this.#guess, waiting, error);
    reporting(error, async () => {
      try {
        const prediction = await api.explain(item.data);
        if (!waiting.isConnected) return; // the labeler has moved on
        fill(this.#guess, explanation(prediction, session.classes));
        fill(this.#body, itemBody(item, columns, marksOf(prediction)));
      } catch (failure) {
        if (failure instanceof ApiError && failure.status === 409) {
          fill(
            waiting,
            "There is no model yet. It comes once you have labeled some of each class.",
          );
        } else {
          waiting.remove();
          throw failure;
        }
      }
    });
  }
}
