// Above the item: how far labeling has come, and whether it is time to stop.

import { isBlind } from "../api/identity.js";
import { outbox } from "../api/outbox.js";
import { OUTCOMES } from "../audit/advice.js";
import { sessionNotes, troublesOf } from "../model/notes.js";
import { renewSession } from "../session/watch.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count, percent, whole } from "../ui/format.js";
import { sessionLink } from "../ui/navigation.js";
import { prose } from "../ui/prose.js";
import { follow } from "./follow.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Feed } from "./feed.js"
 */

/** @param {Scope} scope @param {Feed} feed */
export function sessionProgress(scope, feed) {
  const { api, signal } = scope;
  let { session } = scope;
  const tally = h("div", { class: "tally" });
  const notes = h("div", { class: "stack", role: "status" });
  /** @type {Wire<"Advice"> | null} */
  let advice = null;
  let labeled = voted(session);
  let noted = "";
  const link = (/** @type {string} */ view, /** @type {string} */ text) =>
    h("a", { href: sessionLink(session.id, view) }, text);

  const update = () => {
    const goal =
      session.budget ??
      (session.plan ? Math.min(session.plan.labels, session.distinct_rows) : undefined);
    const open = feed.offer?.status !== "finished";
    const bandReason = feed.offer?.status === "ok" && feed.offer.reason;
    // More labels do not mend what a warning tells of, and it has a note of its own below.
    const goOn = open && advice && !advice.stop && advice.reason !== session.warning && advice;
    const hint = bandReason || (goOn && `Keep going. ${goOn.reason}`) || "";
    const stop = open && advice?.stop ? advice : null;
    fill(
      tally,
      counter(labeled, goal, session.votes > 1 ? "voted on" : "labeled"),
      h("p", { class: "hint" }, prose(hint)),
      meter(labeled, goal),
    );
    const news = JSON.stringify([stop, troublesOf(session), session.abstained > 0]);
    if (news === noted) return;
    noted = news;
    fill(
      notes,
      sessionNotes(scope),
      session.abstained > 0 &&
        note(
          "info",
          "A program has left rows to people.",
          link("review/label", "Label those first"),
        ),
      stop &&
        note(
          OUTCOMES[stop.outcome].tone,
          `${OUTCOMES[stop.outcome].title}. ${stop.reason}`,
          !isBlind(scope) && link("audit", stop.audit_id ? "See the audit" : "Measure the model"),
        ),
    );
  };
  outbox.onReceipt(session.id, signal, (receipt) => {
    labeled = voted(receipt);
    update();
  });
  feed.addEventListener("change", update);
  follow(feed, signal, async () => {
    const before = labeled;
    [advice] = await Promise.all([api.advice(scope.annotator), renewSession(scope)]);
    ({ session } = scope);
    if (labeled === before) labeled = voted(session); // else a receipt has told us more
    update();
    return session.fit_due;
  });
  update();
  const invitation = h("div");
  api.audits(1).then(
    ({ audits: [audit] }) => {
      if (audit?.status !== "labeling") return;
      fill(
        invitation,
        note(
          "info",
          `An audit is waiting for ${count(audit.remaining, "label")}.`,
          link("audit/label", "Label its rows"),
        ),
      );
    },
    () => {},
  ); // the feed itself reports a server that is away
  return h("div", { class: "progress" }, tally, notes, invitation);
}

/** @param {Scope} scope @param {Feed} feed */
export function auditProgress({ api, session, signal }, feed) {
  const notes = h("div");
  const hint = h(
    "p",
    { class: "hint" },
    "These rows are drawn at random to measure the model. It never learns from them.",
  );
  const tally = h("div", { class: "tally" }, h("p", {}, "Audit"), hint, meter(0, 1));
  follow(feed, signal, async () => {
    const [audit] = (await api.audits(1)).audits;
    if (!audit) return false;
    const done = audit.size - audit.remaining;
    const drawing =
      audit.progress !== null &&
      h("p", { class: "hint" }, `The draw is ${percent(audit.progress, 0)} through the pool.`);
    fill(tally, counter(done, audit.size, "audited"), drawing || hint, meter(done, audit.size));
    fill(
      notes,
      audit.warning &&
        note(
          "warning",
          audit.warning,
          h("a", { href: sessionLink(session.id, "audit") }, "See the audit"),
        ),
    );
    return audit.status === "drawing";
  });
  return h("div", { class: "progress" }, tally, notes);
}

export function reviewProgress() {
  const hint =
    "First the labels of programs that the model doubts, then the rows that they skipped, then all other guesses.";
  return h("div", { class: "tally" }, h("p", {}, "Rows to check"), h("p", { class: "hint" }, hint));
}

/** With ties, which use up the budget. Without them it would fall at each disagreement. @param {Wire<"SessionInfo"> | Wire<"Receipt">} counts */
export function voted({ labeled, tied }) {
  return labeled + (tied ?? 0);
}

/** @param {number} done @param {number | undefined} goal @param {string} verb */
function counter(done, goal, verb) {
  return h(
    "p",
    { class: "counter" },
    h("b", {}, whole(done)),
    goal ? ` of ${whole(goal)} ${verb}` : ` ${verb}`,
  );
}

/** @param {number} done @param {number | undefined} goal */
function meter(done, goal) {
  return goal ? h("progress", { value: done, max: goal, "aria-label": "Progress" }) : null;
}
