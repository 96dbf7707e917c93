// One chart of the additions: for each its rows, its novelty and any audited accuracy.

import { range } from "../audit/estimates.js";
import { folded, table } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { count, percent, when, whole } from "../ui/format.js";

const USUAL = 0.05;

/** @typedef {Wire<"DriftEntry">} Entry */

/** @param {Entry} entry */
const novelShare = ({ drift }) => drift && drift.novel / drift.compared;

/** @param {Wire<"AuditedRows">} audit */
const reading = ({ accuracy, labels_used }) =>
  accuracy &&
  `${percent(accuracy.value, 0)} (${range(accuracy.low, accuracy.high, 0)}) with ${count(labels_used, "label")}`;

/** @param {Entry[]} entries The oldest first. */
export function driftChart(entries) {
  const mostRows = Math.max(...entries.map(({ added }) => added));
  const mostNovel = Math.max(4 * USUAL, ...entries.map((entry) => novelShare(entry) ?? 0));
  /** @param {string} name @param {string} top @param {(entry: Entry) => (HTMLElement | null)[]} marks @param {HTMLElement} [line] */
  const strip = (name, top, marks, line) => [
    h("div", { class: "axis" }, h("b", {}, name), h("span", {}, `up to ${top}`)),
    h(
      "div",
      { class: "plot" },
      entries.map((entry) => h("div", { class: "slot", title: titleOf(entry) }, marks(entry))),
      line,
    ),
  ];
  const column = (/** @type {number} */ share, alarm = false) =>
    h("span", { class: alarm ? "column alarm" : "column", style: { "--share": share } });
  const alarms = entries.filter(({ drift }) => drift?.alarm).length;
  const description = `${count(entries.length, "addition")}, with ${count(alarms, "alarm")}`;
  return [
    h(
      "figure",
      { class: "drift-chart", role: "img", "aria-label": description },
      strip("Rows", whole(mostRows), ({ added }) => [column(added / mostRows)]),
      strip(
        "Novel rows; the line is usual",
        percent(mostNovel, 0),
        (entry) => [entry.drift && column((novelShare(entry) ?? 0) / mostNovel, entry.drift.alarm)],
        h("span", { class: "usual", style: { "--at": USUAL / mostNovel } }),
      ),
      strip("Audited accuracy", "100%", ({ audits }) => audits.map(whisker)),
      h(
        "div",
        { class: "axis" },
        h("span", {}, when(entries[0].created_at)),
        entries.length > 1 && h("span", {}, when(entries[entries.length - 1].created_at)),
      ),
    ),
    folded(
      "As a table",
      table("Additions", ["Added", "Rows", "Novel", "Accuracy"], entries.map(cells)),
    ),
  ];
}

/** @param {Wire<"AuditedRows">} audit */
function whisker({ accuracy }) {
  if (!accuracy) return null;
  const style = { "--from": accuracy.low, "--to": accuracy.high, "--at": accuracy.value };
  return h("span", { class: "whisker", style });
}

/** @param {Entry} entry */
function cells(entry) {
  const share = novelShare(entry);
  return [
    h("bdi", {}, `${entry.name}, ${when(entry.created_at)}`),
    whole(entry.added),
    share === null ? "–" : percent(share, 0) + (entry.drift?.alarm ? ", alarm" : ""),
    entry.audits.map(reading).join("; ") || "–",
  ];
}

/** @param {Entry} entry */
function titleOf({ name, added, drift, audits }) {
  const lines = [`${name}: ${count(added, "row")}`, drift?.message, ...audits.map(reading)];
  return lines.filter(Boolean).join("\n");
}
