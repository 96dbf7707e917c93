// What the desk says when it has no item.

import { isBlind } from "../api/identity.js";
import { outbox } from "../api/outbox.js";
import { askSkippedAgain } from "../lists/skipped.js";
import { linkButton, state } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { countInput, field, form, submit } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";
import { voted } from "./progress.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Feed } from "./feed.js"
 */

const BUDGET_STEP = 50;

/** @param {Scope} scope @param {Feed} feed */
export function idleState(scope, { offer, error, queue }) {
  const audit = queue === "audit";
  const link = (/** @type {string} */ view, /** @type {string} */ text, style = "") =>
    linkButton(sessionLink(scope.session.id, view), text, style);
  const trouble = error?.passing ? error.message : outbox.trouble;
  if (trouble) {
    return state(
      "Waiting for the server",
      `${trouble} Your answers are kept, and labeling goes on by itself once it is back.`,
    );
  }
  if (error)
    return state("No items can be fetched", error.message, linkButton("#/", "See all sessions"));
  switch (offer?.status) {
    case "fitting":
      return state(
        {
          audit: "Drawing the sample",
          review: "Ranking the guesses",
          band: "Learning from your labels",
        }[queue],
        `${offer.reason} The next item comes by itself.`,
      );
    case "all_leased":
      return state(
        "The rest is with other people",
        "Every open item is with another annotator, or needs another’s vote. Items that someone left open come free within minutes, and appear here by themselves.",
        link("review", "Review your answers"),
      );
    case "finished":
      if (queue === "review")
        return state(
          "Nothing is left for you here",
          offer.reason ?? "",
          link("", "Go on labeling"),
          link("review", "Review"),
        );
      if (audit && isBlind(scope))
        return state(
          "No audit rows are waiting",
          "An admin has the results.",
          link("", "Go on labeling"),
        );
      if (audit)
        return state(
          "No audit rows are waiting",
          "See what the sample says about the model.",
          link("audit", "See the results", "primary"),
        );
      return state(
        "Labeling is finished",
        offer.reason ?? "",
        scope.session.goal === "find"
          ? link("progress", "See what was found", "primary")
          : !isBlind(scope) && link("audit", "Measure the model", "primary"),
        link("review", scope.me.role === "admin" ? "Review and download" : "Review your answers"),
        offer.needs_budget ? budgetForm(scope) : askSkippedAgain(scope),
      );
    default:
      return h("p", { class: "state loading" }, "Fetching the next item…");
  }
}

/** @param {Scope} scope */
function budgetForm({ api, me, session }) {
  if (me.role !== "admin")
    return h("p", { class: "budget muted" }, "An admin can raise the budget.");
  const raise = async (/** @type {Record<string, string>} */ { budget }) => {
    await api.change({ budget: budget ? Number(budget) : null });
    refresh();
  };
  const spent = Math.max(session.budget ?? 0, voted(session));
  const input = countInput({
    name: "budget",
    min: spent + 1,
    value: spent + BUDGET_STEP,
    placeholder: "No limit",
  });
  return form("inline budget", raise, field("New budget", input), submit("Keep labeling", ""));
}
