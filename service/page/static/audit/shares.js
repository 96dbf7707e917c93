// Each class's true share of the pool, and of the groups that a column makes.

import { pause } from "../api/http.js";
import { downloadLink } from "../session/downloads.js";
import { folded, note, table } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h, unfold } from "../ui/dom.js";
import { count, percent, whole } from "../ui/format.js";
import { errorLine, field, reporting, select } from "../ui/forms.js";
import { bar, range } from "./estimates.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @typedef {{by: string, label: string}} Choice
 */

const CLASSES_SHOWN = 12;
const PATIENCE_SECONDS = 2;

/** By audit, so that a refresh keeps them. @type {Map<string, Choice>} */
const choices = new Map();

/**
 * A large pool takes a while to score, and then the rest of the view does not wait.
 * @param {Scope} scope @param {Wire<"Audit">} audit
 * @param {(size: number) => HTMLElement | false} enlargement
 */
export async function sharesChart(scope, audit, enlargement) {
  const choice = choices.get(audit.id) ?? { by: "", label: "" };
  choices.set(audit.id, choice);
  const [chart, status, error] = [h("div", { class: "stack" }), waiting(), errorLine()];
  const load = async () => {
    const found = await scope.api.shares(audit.id, null);
    const size = found.answered + found.skipped + found.answers_to_halve;
    fill(
      chart,
      overall(scope, found),
      caveats(found),
      found.answers_to_halve > 0 &&
        h(
          "div",
          { class: "actions" },
          h(
            "span",
            { class: "muted" },
            `About ${count(found.answers_to_halve, "more answer")} would halve these intervals.`,
          ),
          enlargement(size),
        ),
      await breakdown(scope, found, choice, error),
    );
  };
  const element = h("div", { class: "shares" }, status, chart, error);
  const loading = reporting(error, load).then(() => status.remove());
  await Promise.race([loading, pause(PATIENCE_SECONDS)]);
  return element;
}

const waiting = () => h("p", { class: "muted", role: "status" }, "Working out the shares…");

/** Where the bars end, so that small shares can be told apart. @param {Wire<"Share">[]} shares */
function scaleOf(shares) {
  const highest = Math.max(...shares.map(({ high }) => high));
  return [0.05, 0.1, 0.25, 0.5].find((end) => highest <= end) ?? 1;
}

/** @param {Wire<"Share">} share @param {number} scale */
const scaled = ({ value, low, high }, scale) =>
  bar({ value: (value ?? 0) / scale, low: low / scale, high: high / scale });

/** @param {number} scale */
const axis = (scale) =>
  h("div", { class: "axis" }, h("small", {}, "0%"), h("small", {}, percent(scale, 0)));

/** @param {Scope} scope @param {Wire<"Shares">} found */
function overall({ session }, { shares }) {
  const entries = Object.entries(shares).sort(([, a], [, b]) => (b.value ?? 0) - (a.value ?? 0));
  const scale = scaleOf(Object.values(shares));
  const list = h("ul", { class: "share-bars" });
  const entry = (/** @type {[string, Wire<"Share">]} */ [name, share]) =>
    h(
      "li",
      {},
      h("div", {}, chip(session.classes, name)),
      h("div", { class: "scaled" }, scaled(share, scale), axis(scale)),
      h(
        "div",
        { class: "reading" },
        h("b", {}, percent(share.value ?? 0)),
        h("small", {}, range(share.low, share.high)),
      ),
    );
  return [list, unfold(list, entries, entry, CLASSES_SHOWN)];
}

/** @param {Wire<"Shares">} found */
function caveats({ shares, skipped, complete, answered }) {
  const moves = Object.values(shares).flatMap((share) => [
    share.low - share.low_with_skips,
    share.high_with_skips - share.high,
  ]);
  const points = (100 * Math.max(...moves)).toFixed(1);
  return [
    !complete &&
      note("info", `The audit is unfinished: these rest on ${count(answered, "answer")}.`),
    skipped > 0 &&
      note(
        "warning",
        `The shares take ${count(skipped, "skipped row")} to be like the others. If not, an interval could reach up to ${points} points further.`,
      ),
  ];
}

/** With the file and the paragraph, which follow the column.
 * @param {Scope} scope @param {Wire<"Shares">} pool @param {Choice} choice @param {HTMLElement} error */
async function breakdown(scope, pool, choice, error) {
  const names = Object.keys(pool.shares);
  if (!pool.columns.includes(choice.by)) choice.by = "";
  if (!names.includes(choice.label)) choice.label = names[1];
  const own = (/** @type {string[]} */ values) => values.map((value) => [value, value]);
  const column = select({}, [["", "Nothing"], ...own(pool.columns)], choice.by);
  const label = select({}, own(names), choice.label);
  const labelField = field("Share of", label);
  const [groups, file, paragraph] = [
    h("div"),
    h("div", { class: "actions" }),
    h("p", { class: "methods" }),
  ];
  let found = pool;
  const draw = () => {
    labelField.hidden = !found.by;
    fill(groups, found.by && groupTable(found, choice.label));
    const path = `/audits/${pool.audit_id}/shares/file`;
    fill(
      file,
      downloadLink(scope, error, { text: "Shares as CSV", path, query: { by: found.by } }),
    );
    fill(paragraph, found.methods);
  };
  const load = async () => {
    const by = (choice.by = column.value);
    fill(groups, waiting());
    try {
      const reply = by ? await scope.api.shares(pool.audit_id, by) : pool;
      if (by === choice.by) found = reply;
    } finally {
      if (by === choice.by) draw();
    }
  };
  column.addEventListener("change", () => reporting(error, load));
  label.addEventListener("change", () => {
    choice.label = label.value;
    draw();
  });
  await load();
  return [
    pool.columns.length > 0 &&
      h("form", { class: "inline" }, field("Break down by", column), labelField),
    groups,
    file,
    folded("For a methods section", paragraph),
  ];
}

/** @param {Wire<"Shares">} found @param {string} label */
function groupTable({ by, groups }, label) {
  const answered = groups.filter((group) => group.answered);
  const scale = scaleOf(answered.map(({ shares }) => shares[label]));
  const rows = groups.map(({ value, other, rows, answered, shares: { [label]: share } }) => [
    value === null ? h("i", {}, other ? "all others" : "empty") : h("bdi", {}, value),
    whole(rows),
    whole(answered),
    share.value === null
      ? h("span", { class: "muted" }, "unknown")
      : h(
          "div",
          { class: "brief-estimate" },
          scaled(share, scale),
          h("b", {}, percent(share.value, 0)),
          h("small", {}, range(share.low, share.high, 0)),
        ),
  ]);
  const heading = scale < 1 ? `Share, on bars up to ${percent(scale, 0)}` : "Share";
  return table("Shares by group", [h("bdi", {}, by), "Rows", "Answered", heading], rows);
}
