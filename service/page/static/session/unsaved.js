// News of answers that are not saved.

import { outbox } from "../api/outbox.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";

/** @import { Entry, Refusal } from "../api/outbox.js" */

const MOST_REFUSALS_SHOWN = 3;

export const saveStatus = h("span", { class: "save-status" });

/** Keeps the header's save status up to date as well. */
export function notices() {
  const element = h("div", { class: "notices", role: "alert" });
  let shown = "";
  const update = () => {
    const waiting = outbox.waiting().length;
    const [refusals, stranded] = [outbox.refusals(), outbox.stranded()];
    const trouble = waiting ? outbox.trouble : null;
    const unsaved = refusals.length + stranded.length + (trouble ? waiting : 0);
    saveStatus.dataset.state = unsaved ? "unsaved" : waiting ? "saving" : "saved";
    saveStatus.textContent = unsaved ? `${unsaved} not saved` : waiting ? "Saving…" : "Saved";

    const delay =
      trouble && `${trouble} This browser keeps ${count(waiting, "answer")} and is trying again.`;
    const news = JSON.stringify([delay, refusals, stranded]);
    if (news === shown) return; // or a screen reader would repeat it at every try
    shown = news;
    fill(
      element,
      delay && note("warning", delay),
      grouped(stranded, ({ holder }) => holder).map(strandedNote),
      grouped(refusals, ({ reason }) => reason)
        .slice(0, MOST_REFUSALS_SHOWN)
        .map(refusalNote),
    );
  };
  outbox.addEventListener("change", update);
  update();
  return element;
}

/** @template T @param {T[]} entries @param {(entry: T) => unknown} keyOf */
const grouped = (entries, keyOf) => [...Map.groupBy(entries, keyOf).values()];

/** @param {Entry[]} entries Of one holder. */
function strandedNote(entries) {
  return note(
    "warning",
    `This browser keeps ${count(entries.length, "unsaved answer")} until ${entries[0].holder} signs in again.`,
    h("button", { onclick: () => outbox.dismiss(entries) }, "Discard"),
  );
}

/** @param {Refusal[]} refusals With one reason. */
function refusalNote(refusals) {
  const [{ label, kind, itemId, reason, sessionIsGone }] = refusals;
  const what =
    refusals.length > 1
      ? `${count(refusals.length, "answer")} were`
      : `The ${label ? `label “${label}”` : kind} on item ${itemId} was`;
  return note(
    "warning",
    `${what} not saved. ${sessionIsGone ? "The session has been deleted." : reason}`,
    !sessionIsGone && h("button", { onclick: () => outbox.retry(refusals) }, "Try again"),
    h("button", { onclick: () => outbox.dismiss(refusals) }, "Dismiss"),
  );
}
