// With the goal `find`: how much is found, how much may be left, and whether to stop reading.

import { isBlind } from "../api/identity.js";
import { doubtfulNote } from "../lists/doubtful.js";
import { onRowsChanged } from "../session/changes.js";
import { downloadLink, downloads } from "../session/downloads.js";
import { newsNote } from "../session/news.js";
import { figures, linkButton, note, panel } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { asPercent, atMost, count, whole } from "../ui/format.js";
import { countInput, errorLine, field, form, submit } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";
import { prose } from "../ui/prose.js";
import { recallCurve } from "./curve.js";

/** @import { Scope } from "../session/screen.js" */

const MOST_CHECK_ROWS = 10_000;

/** @param {Scope} scope */
export async function findingView(scope) {
  const { api, me, session } = scope;
  const finding = await api.finding();
  const { stop, found, read, rows, undecided, remaining, recall, target, owed } = finding;
  const wanted = session.classes[1];
  const deciding = waitsForDecisions(finding);
  const heading = deciding ? `Decide ${count(undecided, "open row")}` : "Keep reading";
  const standing = deciding ? "is probably met but for those" : "may not be met yet";
  // A rebuild would close the dialog in which pairs are being decided.
  onRowsChanged(scope, () => {
    const dialog = document.querySelector("dialog");
    if (dialog) dialog.addEventListener("close", refresh, { signal: scope.signal });
    else refresh();
  });
  return h(
    "div",
    { class: "page medium" },
    h(
      "section",
      { class: stop ? "advice good" : "advice" },
      h("h2", {}, stop ? "You can stop reading" : heading),
      owed > 0 && h("p", {}, votesDue(scope, finding)),
      h(
        "p",
        { class: "actions" },
        h(
          "span",
          {},
          stop && !found
            ? `No “${wanted}” row was found, and there is probably none.`
            : `The target is to find ${asPercent(target)} of the “${wanted}” rows, and it ${stop ? "is probably met" : standing}.`,
        ),
        deciding &&
          me.role !== "reader" &&
          h("a", { href: sessionLink(session.id, "review") }, "See them in Review"),
        !stop && me.role !== "reader" && h("a", { href: sessionLink(session.id) }, "Go on reading"),
      ),
    ),
    isBlind(scope) &&
      note(
        "info",
        "These figures rest on your own votes, and on rows that are settled without you." +
          (owed ? ` Rows that await your vote count as “${wanted}” rows still to find.` : ""),
      ),
    figures([
      [`found to be ${wanted}`, whole(found)],
      [`read of ${whole(rows)}`, whole(read)],
      ["remain, with 95% confidence", atMost(remaining).replace("at most", "≤")],
      [`of all ${wanted} found`, found ? shareRange(recall) : "–"],
    ]),
    doubtfulNote(scope),
    undecided > 0 &&
      note(
        "info",
        `Skipped, tied or passed over: ${count(undecided, "row")}. They count as “${wanted}” rows still to find.`,
      ),
    panel(
      "Found so far",
      "A curve that has gone flat means that the ranking is running dry.",
      recallCurve(finding),
    ),
    evidence(scope, finding),
    checkPanel(scope, finding),
    me.role === "admin" && downloads(scope),
    newsNote(
      scope,
      "More rows have been read.",
      async () =>
        // A second vote leaves the session's counts as they were.
        scope.session.labeled !== session.labeled ||
        (owed > 0 && (await api.finding()).owed !== owed),
    ),
  );
}

/** Whether the target is met but for the undecided rows. @param {Wire<"Finding">} finding */
function waitsForDecisions({ stop, owed, found, undecided, remaining, target }) {
  if (stop || owed || !undecided) return false;
  const others = remaining.high - undecided;
  return others <= 0 || found / (found + others) >= target;
}

/** @param {Scope} scope @param {Wire<"Finding">} finding */
function votesDue(scope, { owed, owed_by }) {
  if (isBlind(scope)) return `Your vote is due on ${count(owed, "row")}.`;
  const each = Object.entries(owed_by).flatMap(([key, rows]) => [
    " ",
    h("bdi", {}, scope.nameOf(key)),
    ` owes ${whole(rows)}.`,
  ]);
  return [`Further votes are due on ${count(owed, "row")}.`, ...each];
}

/** @param {Wire<"ShareRange">} range */
function shareRange({ low, high }) {
  // Rounding must not lift the lower end to a target that is not met.
  return low === 1 ? "100%" : `${Math.floor(100 * low)}–${Math.ceil(100 * high)}%`;
}

/** @param {Scope} scope @param {Wire<"Finding">} finding */
function evidence(scope, { reason }) {
  const error = errorLine();
  return panel(
    "The evidence",
    isBlind(scope)
      ? null
      : "The report sets it out for a methods section, with the counts for a flow diagram.",
    h("p", {}, prose(reason)),
    !isBlind(scope) &&
      h(
        "div",
        { class: "actions" },
        downloadLink(scope, error, { text: "Report", path: "/report" }),
      ),
    error,
  );
}

/** @param {Scope} scope @param {Wire<"Finding">} finding */
function checkPanel({ api, me, session }, { check, check_size }) {
  const admin = me.role === "admin";
  const start = async (/** @type {Record<string, string>} */ { size }) => {
    await api.startCheck(Number(size));
    location.assign(sessionLink(session.id));
  };
  const size = countInput({
    name: "size",
    required: true,
    max: MOST_CHECK_ROWS,
    value: check_size,
  });
  const next =
    check?.status === "open"
      ? h(
          "div",
          { class: "actions" },
          me.role !== "reader" && linkButton(sessionLink(session.id), "Read its rows", "primary"),
          admin &&
            form(
              "",
              () => api.cancelCheck(check.number).then(refresh),
              submit("Cancel the check", "quiet"),
            ),
        )
      : check_size !== null &&
        (admin
          ? form("inline", start, field("Rows to draw", size), submit("Start a check", ""))
          : note("info", "Ask an admin to start one."));
  if (!check && !next) return null;
  return panel(
    "A random check",
    "Reading a random sample of the unread rows bounds what was missed, however good or bad the ranking is.",
    check && h("p", {}, resultOf(check)),
    next,
  );
}

/** @param {Wire<"Check">} check */
function resultOf({ status, size, population, answered, found, missed }) {
  const state = {
    open: "The open check",
    done: "The last check",
    cancelled: "The cancelled check",
  }[status];
  const sample = `${state} drew ${whole(size)} of ${count(population, "unread row")}, and found ${whole(found)} in the ${whole(answered)} read.`;
  if (!answered || status === "cancelled") return sample;
  return `${sample} By that alone, ${atMost(missed)} are still missed.`;
}
