// An audit's figures, each with its interval.

import { note, section, table } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { h, unfold } from "../ui/dom.js";
import { count, percent, whole } from "../ui/format.js";

/** @import { Scope } from "../session/screen.js" */

/** @param {number} low @param {number} high */
export const range = (low, high, digits = 1) =>
  `${(100 * low).toFixed(digits)}–${percent(high, digits)}`;

const CONFUSIONS_SHOWN = 12;

/** @param {Scope} scope @param {Wire<"Estimates">} estimates */
export function estimatesChart({ session: { classes, tags }, nameOf }, estimates) {
  const { accuracy, skipped, answered_by, calibration } = estimates;
  const worstCase = range(accuracy.low_with_skips, accuracy.high_with_skips);
  const many = tags.length > 0 || estimates.classes.length > 2;
  return h(
    "div",
    { class: "stack" },
    h(
      "ul",
      { class: "estimates" },
      tags.length > 0 && [
        estimate("Micro F1", "All tags together", estimates.micro_f1, "No row has a tag yet."),
        estimate("Macro F1", "The average tag", estimates.macro_f1, "No row has a tag yet."),
      ],
      estimate("Accuracy", `Rows that it gets ${tags.length ? "wholly " : ""}right`, accuracy, ""),
      parts(estimates),
      !many && secondClass(estimates),
    ),
    skipped > 0 &&
      note(
        "warning",
        `The figures leave out ${count(skipped, "skipped row")}. Allowing for any answer there, accuracy is ${worstCase}.`,
      ),
    answered_by.some(({ source }) => source === "automated") &&
      note(
        "warning",
        "A program answered some of these rows, and its answers are taken as the truth.",
      ),
    calibration && calibrationNote(calibration),
    many && [
      byClass(estimates.classes, classes, tags.length ? "Tag" : "Class"),
      confusions(estimates.confusions, classes),
    ],
    h("small", {}, `Answered by ${answered_by.map((each) => answerer(each, nameOf)).join(", ")}.`),
  );
}

/** @param {Wire<"Estimates">} estimates */
function parts({ new_rows, earlier_rows, routed, routed_new_rows }) {
  /** @type {[string, Wire<"Part"> | null, string][]} */
  const named = [
    ["On new rows", earlier_rows && new_rows, "added lately"],
    ["On earlier rows", earlier_rows, "from before"],
    ["On routed rows", routed, "not left to a person"],
    ["On routed new rows", earlier_rows && routed_new_rows, "added lately, and routed"],
  ];
  return named.map(
    ([name, part, which]) =>
      part &&
      estimate(name, `${count(part.rows, "row")} ${which}`, part.accuracy, "None is answered yet."),
  );
}

/** @param {Wire<"CalibrationCheck">} calibration */
function calibrationNote({ verdict, claimed }) {
  const sentence = `Its probabilities promise ${percent(claimed)} accuracy.`;
  return verdict === "consistent"
    ? h("small", {}, `${sentence} The audit does not contradict them.`)
    : note("warning", `${sentence} The audit finds them ${verdict}.`);
}

/** @param {Wire<"Answerer">} answerer @param {Scope["nameOf"]} nameOf */
function answerer({ annotator, source, answers }, nameOf) {
  const program = source === "automated";
  const name =
    annotator === null
      ? program
        ? "programs"
        : "people"
      : program
        ? `the program ${nameOf(annotator)}`
        : nameOf(annotator);
  return `${name} (${whole(answers)})`;
}

/** @param {Wire<"Estimates">} estimates */
function secondClass({ classes: [, { label }], precision, recall }) {
  return [
    estimate(
      "Precision",
      `Rows it calls “${label}” that are`,
      precision,
      `The model calls no answered row “${label}”.`,
    ),
    estimate(
      "Recall",
      `“${label}” rows that it finds`,
      recall,
      `The sample holds no “${label}” row yet.`,
    ),
  ];
}

/** @param {Wire<"ClassEstimates">[]} estimates @param {string[]} classes @param {string} kind */
function byClass(estimates, classes, kind) {
  const cell = (/** @type {Wire<"Interval"> | null} */ interval) =>
    interval
      ? h(
          "div",
          { class: "brief-estimate" },
          bar(interval),
          h("b", {}, percent(interval.value, 0)),
          h("small", {}, range(interval.low, interval.high, 0)),
        )
      : h("span", { class: "muted" }, "no rows");
  const rows = estimates.map(({ label, answers, precision, recall }) => [
    chip(classes, label),
    whole(answers),
    cell(precision),
    cell(recall),
  ]);
  const title = `Each ${kind.toLowerCase()}`;
  return section(
    title,
    "Precision: of the rows that the model gives it, those that should have it. Recall: of those that should have it, the ones that the model finds.",
    table(title, [kind, "Rows", "Precision", "Recall"], rows),
  );
}

/** @param {Wire<"Confusion">[]} pairs @param {string[]} classes */
function confusions(pairs, classes) {
  if (!pairs.length) return null;
  const list = h("ul", { class: "entries confusions" });
  const entry = (/** @type {Wire<"Confusion">} */ { label, prediction, answers, share }) =>
    h(
      "li",
      {},
      h("span", {}, chip(classes, label), " taken for ", chip(classes, prediction)),
      h("small", {}, `${count(answers, "row")}, about ${percent(share)} of the pool`),
    );
  return section(
    "What it confuses",
    "If people confuse two classes as well, merge them.",
    list,
    unfold(list, pairs, entry, CONFUSIONS_SHOWN),
  );
}

/** @param {Wire<"Range">} interval */
export const bar = ({ value, low, high }) =>
  h("div", { class: "interval", style: { "--from": low, "--to": high, "--at": value } });

/** @param {string} name @param {string} meaning @param {Wire<"Range"> | null} interval @param {string} whyNone */
function estimate(name, meaning, interval, whyNone) {
  const title = h("div", {}, h("b", {}, name), h("small", {}, meaning));
  if (!interval) return h("li", {}, title, h("p", { class: "muted" }, whyNone));
  const { value, low, high } = interval;
  return h(
    "li",
    {},
    title,
    bar(interval),
    h("div", { class: "reading" }, h("b", {}, percent(value)), h("small", {}, range(low, high))),
  );
}
