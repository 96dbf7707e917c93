// How many errors are left among the guesses, and how good each source of them is.

import { outbox } from "../api/outbox.js";
import { onRenewed } from "../session/watch.js";
import { figures, note, panel, section, table } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { count, percent, whole } from "../ui/format.js";
import { errorLine, reporting } from "../ui/forms.js";
import { sessionLink } from "../ui/navigation.js";

/** @import { Scope } from "../session/screen.js" */

const WAIT_SECONDS = 20;
const MOST_CONFUSIONS = 5;

/** Two places, which fill and then follow the answers. @param {Scope} scope */
export function guessReport(scope) {
  const [left, sources] = [h("div", { class: "stack" }), h("div", { class: "stack" })];
  const error = errorLine();
  let [asking, askAgain] = [false, false];
  const ask = async (wait = WAIT_SECONDS) => {
    askAgain = asking;
    if (asking) return;
    asking = true;
    await reporting(error, async () => {
      const report = await scope.api.guesses({ wait });
      const classifies = scope.session.goal === "classify";
      fill(left, classifies && errorsLeft(scope, report));
      fill(sources, report.sources.length > 0 && sourcesPanel(scope, report));
      askAgain ||= report.ranking_due && !report.ranking_error;
    });
    asking = false;
    if (askAgain && !scope.signal.aborted) ask();
  };
  outbox.onReceipt(scope.session.id, scope.signal, () => ask());
  onRenewed(scope, () => ask());
  ask(0);
  return { left, sources: [sources, error] };
}

/** @param {Scope} scope @param {Wire<"GuessReport">} report */
function errorsLeft({ session }, { errors, audit_answers, audit_rows_changed }) {
  if (!errors) return null;
  const { unchecked, found, estimate, measured, next_hundred } = errors;
  const about = (/** @type {number} */ rows) => `about ${whole(Math.round(rows))}`;
  const audit = h("a", { href: sessionLink(session.id, "audit") }, "Go to the audit");
  return [
    figures([
      ["guesses unchecked", whole(unchecked)],
      ["errors corrected", whole(found)],
      measured
        ? [
            `errors left, by the audit: ${whole(Math.floor(measured.low))}–${whole(Math.ceil(measured.high))}`,
            about(measured.value),
          ]
        : estimate !== null && ["errors left, by the model’s estimate", about(estimate)],
      next_hundred !== null &&
        unchecked > 100 && ["in the next 100 checks, by its estimate", about(next_hundred)],
    ]),
    unchecked > 0 &&
      !audit_answers &&
      note("info", "An estimate may be far off. An audit of random rows gives a range.", audit),
    unchecked > 0 &&
      audit_rows_changed > 0 &&
      note(
        "info",
        `The audit knows nothing of ${count(audit_rows_changed, "row")} added, edited or removed since. Its figures are of the rows as they were, with wider ranges. A new audit measures them as they are.`,
        audit,
      ),
  ];
}

/** @param {Scope} scope @param {Wire<"GuessReport">} report */
function sourcesPanel(scope, { sources, audit_answers }) {
  const intro = audit_answers
    ? `The ranges are 95% intervals, from the ${count(audit_answers, "answer")} of an audit.`
    : "You check the hardest rows, so their share of errors says little about the rest.";
  return panel(
    "How good the guesses are",
    intro,
    sources.map((source) => sourceSection(scope, source)),
  );
}

/** @param {Scope} scope @param {Wire<"GuessSource">} source */
function sourceSection({ session, nameOf }, source) {
  const { name, kind, guesses, checked, wrong, odd, odd_values, confusions } = source;
  const title = kind === "column" ? `The column “${name}”` : `The program “${nameOf(name)}”`;
  const accuracy = shareOf(source);
  const intro = [
    `It has a guess for ${count(guesses, "row")}${accuracy ? `, and is right on ${accuracy}` : ""}.`,
    checked > 0 && `Of the ${whole(checked)} that were checked, it had ${whole(wrong)} wrong.`,
  ];
  const values = Object.entries(odd_values).map(([value, rows]) => `“${value}” (${whole(rows)})`);
  const rows = confusions
    .slice(0, MOST_CONFUSIONS)
    .map((confusion) => [
      chip(session.classes, confusion.guess),
      chip(session.classes, confusion.label),
      shareOf(confusion) ?? "unknown",
      whole(confusion.found),
    ]);
  const headings = ["It says", "The class is", "Share of those guesses", "Found"];
  return section(
    title,
    intro.filter(Boolean).join(" "),
    odd > 0 &&
      h(
        "p",
        { class: "note warning" },
        `No class, and so no guess, in ${count(odd, "row")}: ${values.join(", ")}.`,
      ),
    rows.length > 0 && table(`What ${name} confuses`, headings, rows),
  );
}

/** @param {{estimate: number | null, measured: Wire<"Range"> | null}} figure */
function shareOf({ estimate, measured }) {
  if (measured) return rangeOf(measured);
  return estimate === null ? null : `an estimated ${percent(estimate, 0)}`;
}

/** @param {Wire<"Range">} range */
export function rangeOf({ value, low, high }) {
  return `${percent(value, 0)} (${Math.floor(100 * low)}–${Math.ceil(100 * high)}%)`;
}
