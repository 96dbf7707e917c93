// How good the model is, by an audit alone, and whether to stop labeling.

import { cutOffs, routingTargetPanel } from "../drift/routing.js";
import { PAGE_ROWS, pagedList, recordRow } from "../lists/rows.js";
import { targetPanel } from "../model/threshold.js";
import { onRowsChanged } from "../session/changes.js";
import { newsNote } from "../session/news.js";
import {
  folded,
  linkButton,
  note,
  openDialog,
  panel,
  section,
  state,
  table,
} from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { brief, count, percent, when, whole } from "../ui/format.js";
import {
  checkbox,
  countInput,
  errorLine,
  field,
  form,
  reporting,
  select,
  submit,
} from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";
import { adviceBanner } from "./advice.js";
import { estimatesChart } from "./estimates.js";
import { sharesChart } from "./shares.js";
import { startAudit } from "./start.js";

/** @import { Scope } from "../session/screen.js" */

const MOST_AUDITS = 50;
const SIZE = { min: 20, max: 5000 };
const FIRST_MISTAKES = 5;
const SHARES = "How common is each label?";
const SHARES_INTRO =
  "Its true share of the rows, with a 95% interval. The audit’s answers correct for the model’s mistakes, which a count of predictions does not.";
/** @type {Record<string, string>} */
const ENDINGS = {
  cancelled: "This audit was cancelled.",
  merged: "This audit ended when classes were merged.",
};

/** @param {Scope} scope */
export async function auditView(scope) {
  const { api, me } = scope;
  const [advice, { audits, suggested_size }, live] = await Promise.all([
    api.advice(),
    api.audits(MOST_AUDITS),
    api.live(),
  ]);
  const [audit, ...earlier] = audits;
  const [wrong, shares] = await Promise.all([
    audit && mistakes(scope, audit),
    audit?.estimates && sharesChart(scope, audit, (size) => enlargement(scope, audit, size)),
  ]);
  onRowsChanged(scope, refresh);
  const canStart = me.role === "admin" && live.model_id !== null;
  return h(
    "div",
    { class: "page medium" },
    adviceBanner(scope, advice),
    audit
      ? [
          results(scope, audit, live),
          (audit.precision || audit.recall) && audit.estimates ? targetPanel(scope, audit) : null,
          routingTargetPanel(scope, audit),
          shares && panel(SHARES, SHARES_INTRO, shares),
          wrong && panel("Its mistakes", "The audited rows that the model gets wrong.", wrong),
          forecasts(scope, audit),
          canStart &&
            panel(
              "Start a new audit",
              "It draws a fresh sample.",
              startForm(scope, live, suggested_size, ""),
            ),
        ]
      : firstAudit(scope, live, suggested_size),
    earlier.length > 0 && earlierAudits(scope, earlier),
    newsNote(scope, "These figures have changed.", async () => {
      const [adviceNow, page] = await Promise.all([api.advice(), api.audits(1)]);
      return JSON.stringify([adviceNow, page.audits[0]]) !== JSON.stringify([advice, audit]);
    }),
  );
}

/** @param {Scope} scope @param {Wire<"Live">} live @param {number} size */
function firstAudit(scope, live, size) {
  const why =
    "The items that you label are the hard ones, so they say nothing fair about accuracy. An audit has you label a random sample, which the model never learns from. It also tells how common each class truly is.";
  const next = !live.model_id
    ? state(
        "There is no model to measure yet",
        "Label some of each class first.",
        scope.me.role !== "reader" &&
          linkButton(sessionLink(scope.session.id), "Label items", "primary"),
      )
    : scope.me.role === "admin"
      ? startForm(scope, live, size, "primary")
      : note("info", "Ask an admin to start one.");
  return panel("How good is the model?", why, next);
}

/** @param {Scope} scope @param {Wire<"Live">} live @param {number} suggested @param {string} style */
function startForm(scope, live, suggested, style) {
  const start = (/** @type {Record<string, string>} */ { size, model_id = "newest", day }) => {
    const since = day ? new Date(`${day}T00:00`).toISOString() : null; // where the admin is
    return startAudit(scope, { size: Number(size), model_id, since });
  };
  const models = {
    [live.model_id ?? ""]: `The pinned model, of ${count(live.labels_used, "label")}`,
    ...(live.model_id !== live.newest_id && {
      newest: `The newest model, of ${count(live.newest_labels_used, "label")}`,
    }),
  };
  return form(
    "inline",
    start,
    live.pinned && field("Model to measure", select({ name: "model_id" }, models)),
    field("Rows to draw", countInput({ name: "size", required: true, ...SIZE, value: suggested })),
    scope.session.pool_revision > 0 &&
      field("Only rows added since", h("input", { name: "day", type: "date" })),
    submit("Start an audit", style),
  );
}

/** @param {Wire<"Audit">} audit */
function subjectOf({ labels_used, threshold, positive, only_new }) {
  const rule =
    threshold === null ? "" : `, with a threshold of ${brief(threshold)} for “${positive}”`;
  return `the model that learned from ${count(labels_used, "label")}${rule}${only_new ? ", on added rows only" : ""}`;
}

/** @param {Scope} scope @param {Wire<"Audit">} audit @param {Wire<"Live">} live */
function results(scope, audit, live) {
  const { me, session } = scope;
  const { estimates, remaining } = audit;
  const subject = subjectOf(audit);
  const intro = estimates
    ? `From ${count(estimates.answered, "random row")}, for ${subject}. The bars are 95% intervals.`
    : `This audit measures ${subject}. Figures need about 20 of its rows labeled.`;
  const strata = audit.strata.map(({ prediction, rows, drawn, chance }) => [
    h("bdi", {}, prediction),
    whole(rows),
    whole(drawn),
    percent(chance),
  ]);
  return panel(
    "How good is the model?",
    intro,
    audit.ended && note("info", ENDINGS[audit.ended] ?? "This audit takes no more answers."),
    audit.warning && note("warning", audit.warning),
    audit.error &&
      note(
        "warning",
        `The sample cannot be drawn yet, and the server keeps trying. ${audit.error}`,
      ),
    estimates && estimatesChart(scope, estimates),
    cutOffs(audit),
    coverage(audit),
    !audit.current &&
      live.newest_labels_used !== audit.labels_used &&
      note(
        "info",
        `There is a newer model, which has learned from ${count(live.newest_labels_used, "label")}.`,
      ),
    remaining > 0 &&
      !audit.ended &&
      h(
        "div",
        { class: "actions" },
        me.role !== "reader" &&
          linkButton(sessionLink(session.id, "audit/label"), "Label the audit’s rows", "primary"),
        h("span", { class: "muted" }, `${whole(remaining)} of ${whole(audit.size)} to go`),
        me.role === "admin" && cancellation(scope, audit),
      ),
    strata.length > 0 &&
      folded(
        "How the sample was drawn",
        h(
          "p",
          { class: "muted" },
          "Rows are grouped by score, so that a rare class is covered. Each answer is weighted by its chance of being drawn.",
        ),
        table("Groups of the sample", ["Predicted", "Rows", "Drawn", "Chance"], strata),
      ),
  );
}

/** @param {Wire<"Audit">} audit */
function coverage({ rows, rows_added, rows_changed, only_new }) {
  const sentences = [
    `It speaks for the ${count(rows, only_new ? "added row" : "row")} that the pool had at the draw, as they were then.`,
    rows_changed > 0 && `Edited or removed since: ${whole(rows_changed)}.`,
    rows_added > 0 && `It knows nothing of the ${whole(rows_added)} added since.`,
  ];
  return rows_added + rows_changed > 0 && note("info", sentences.filter(Boolean).join(" "));
}

/** A button, for whoever may press it. @param {Scope} scope @param {Wire<"Audit">} audit @param {number} size */
function enlargement({ api, me, session }, audit, size) {
  const enlarge = async () => {
    await api.enlargeAudit(audit.id, size);
    location.assign(sessionLink(session.id, "audit/label"));
  };
  const can = me.role === "admin" && !audit.ended && audit.size < size && size <= SIZE.max;
  return can && form("", enlarge, submit(`Enlarge to ${whole(size)}`, ""));
}

/** @param {Scope} scope @param {Wire<"Audit">} audit */
function forecasts(scope, audit) {
  if (!audit.forecasts.length) return null;
  const points = (/** @type {number | null} */ width) =>
    width === null ? "–" : (100 * width).toFixed(1);
  const rows = audit.forecasts.map(({ size, more_labels, accuracy, precision, recall }) => [
    whole(size),
    whole(more_labels),
    ...[accuracy, precision, recall].map(points),
  ]);
  const larger = audit.forecasts.map(({ size }) => enlargement(scope, audit, size));
  return panel(
    "Want narrower intervals?",
    `How wide to expect each interval, in percentage points${scope.session.classes.length > 2 ? ", for a typical class" : ""}.`,
    table("Forecasts", ["Rows", "To label", "Accuracy", "Precision", "Recall"], rows),
    larger.some(Boolean) && h("div", { class: "actions" }, larger),
  );
}

/** @param {Scope} scope @param {Wire<"Audit">} audit */
function cancellation({ api }, audit) {
  const cancel = async (/** @type {Record<string, string>} */ { train }) => {
    await api.cancelAudit(audit.id, Boolean(train));
    refresh();
  };
  const confirm = () =>
    openDialog(
      "Cancel this audit?",
      form(
        "stack",
        cancel,
        h(
          "p",
          {},
          `Its ${count(audit.remaining, "unanswered row")} go back to labeling. The figures so far stay.`,
        ),
        checkbox("Let the model learn from the answers given so far", { name: "train" }),
        submit("Cancel the audit", "danger"),
      ),
    );
  return h("button", { class: "quiet", onclick: confirm }, "Cancel…");
}

/** They give away people’s answers, so only admins get them. @param {Scope} scope @param {Wire<"Audit">} audit */
function mistakes(scope, audit) {
  if (scope.me.role !== "admin") return null;
  const { classes } = scope.session;
  return pagedList(async (cursor) => {
    const page = await scope.api.mistakes(audit.id, {
      cursor,
      limit: cursor ? PAGE_ROWS : FIRST_MISTAKES,
    });
    const rows = page.mistakes.map(({ item_id, data, label, prediction }) => {
      const about = h("span", {}, chip(classes, label), " taken for ", chip(classes, prediction));
      return recordRow(scope, { id: item_id, data }, about);
    });
    return { rows, cursor: page.next_cursor };
  });
}

/** @param {Scope} scope @param {Wire<"Audit">[]} audits */
function earlierAudits(scope, audits) {
  const entries = audits.map((audit) => {
    const { created_at, estimates } = audit;
    const subject = `${when(created_at)}, ${subjectOf(audit)}`;
    if (!estimates) return h("small", {}, `${subject}: too few answers`);
    const [more, error] = [h("div", { class: "stack" }), errorLine()];
    const details = folded(
      `${subject}: ${percent(estimates.accuracy.value)} accurate`,
      h("p", { class: "intro" }, `From ${count(estimates.answered, "random row")}.`),
      estimatesChart(scope, estimates),
      more,
      error,
    );
    const showMore = async () => {
      const [list, shares] = await Promise.all([
        mistakes(scope, audit),
        sharesChart(scope, audit, () => false),
      ]);
      fill(more, section(SHARES, null, shares), list && section("Its mistakes", null, list));
    };
    details.addEventListener("toggle", () => reporting(error, showMore), { once: true });
    return details;
  });
  return panel("Earlier audits", null, entries);
}
