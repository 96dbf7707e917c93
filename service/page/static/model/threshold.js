// The threshold that keeps a wanted precision or recall, or the audit that could find one.

import { ApiError } from "../api/http.js";
import { range } from "../audit/estimates.js";
import { startAudit } from "../audit/start.js";
import { downloadLink } from "../session/downloads.js";
import { note, panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { asPercent, count, percent } from "../ui/format.js";
import { countInput, errorLine, field, form, select, submit } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @typedef {Pick<Wire<"Audit">, "precision" | "recall" | "positive"> & {model_id: string | null}} Target
 */

/** @param {Scope} scope @param {Wire<"ModelInfo">} model */
export function thresholdPanel(scope, model) {
  if (!model.has_probabilities) return null;
  const seen = [...new Set(model.classes)].filter((name) => !model.unseen_classes.includes(name));
  const positive = select(
    {},
    seen.map((name) => [name, name]),
    seen.length === 2 ? seen[1] : undefined,
  );
  const result = h("div", { class: "stack", role: "status" });
  const find = (/** @type {Record<string, string>} */ { measure, wanted }) =>
    showThreshold(scope, result, {
      precision: null,
      recall: null,
      [measure]: Number(wanted) / 100,
      positive: positive.value,
      model_id: model.id,
    });
  return panel(
    "Trade precision for recall",
    null,
    form(
      "stack",
      find,
      h(
        "div",
        { class: "fields compact" },
        field(scope.session.tags.length ? "Of the tag" : "Of the class", positive),
        field("I want", select({ name: "measure" }, { recall: "Recall", precision: "Precision" })),
        field(
          "Percent",
          countInput({ name: "wanted", max: 100, step: "any", value: 90, required: true }),
        ),
      ),
      h("div", { class: "actions" }, submit("Find the threshold", "")),
    ),
    result,
  );
}

/** Asks again for what an audit was drawn for. @param {Scope} scope @param {Wire<"Audit">} audit */
export function targetPanel(scope, { precision, recall, positive, model_id }) {
  const target = { precision, recall, positive, model_id };
  const result = h("div", { class: "stack", role: "status" });
  return panel(
    "The threshold",
    `This audit was drawn for ${wording(target)}.`,
    form("actions", () => showThreshold(scope, result, target), submit("Find the threshold")),
    result,
  );
}

/** @param {Target} target */
const wording = ({ precision, recall, positive }) =>
  `${asPercent(precision ?? recall ?? 0)} ${precision ? "precision" : "recall"} of “${positive}”`;

/** @param {Scope} scope @param {HTMLElement} result @param {Target} target */
async function showThreshold(scope, result, target) {
  const offer =
    scope.me.role === "admin" &&
    scope.session.goal !== "find" &&
    form("actions", () => startAudit(scope, target), submit("Start an audit for this target", ""));
  fill(result);
  try {
    const found = await scope.api.threshold(target);
    fill(result, finding(found), scope.me.role === "admin" && uses(scope, found), offer);
  } catch (error) {
    if (!(error instanceof ApiError && error.needsAudit)) throw error;
    const refusal = `The answers so far cannot promise ${wording(target)}. An audit of the rows that decide it could.`;
    fill(result, note("warning", refusal), offer);
  }
}

/** @param {Wire<"Threshold">} found */
function finding(found) {
  const figure = (/** @type {"precision" | "recall"} */ measure) => {
    const { low, high } = found[`${measure}_range`];
    return `${percent(found[measure])} ${measure} (${range(low, high)})`;
  };
  const audited = found.audit_answers ? ` and ${count(found.audit_answers, "audited row")}` : "";
  return [
    h(
      "p",
      {},
      "With a threshold of ",
      h("code", {}, String(found.threshold)),
      `, ${percent(found.share)} of the rows are called “${found.positive}”. On new rows, expect ${figure("precision")} and ${figure("recall")}.`,
    ),
    h(
      "small",
      {},
      `The ranges are 95% intervals, from ${count(found.labels, "cross-validated label")}${audited}.`,
    ),
    found.warning && note("info", found.warning),
  ];
}

/** @param {Scope} scope @param {Wire<"Threshold">} found */
function uses(scope, { model_id, threshold, positive }) {
  const serve = async () => {
    await scope.api.pin(model_id, { threshold, positive });
    const view = sessionLink(scope.session.id, "model");
    if (location.href.endsWith(view)) refresh();
    else location.assign(view);
  };
  const error = errorLine();
  const query = { format: "csv", model_id, threshold, positive };
  return [
    h(
      "div",
      { class: "actions" },
      form("", serve, submit("Serve with this threshold", "")),
      downloadLink(scope, error, { text: "CSV with this threshold", path: "/export", query }),
    ),
    error,
  ];
}
