// The cut-offs that keep a wanted accuracy on the rows that get a label.

import { ApiError } from "../api/http.js";
import { range } from "../audit/estimates.js";
import { startAudit } from "../audit/start.js";
import { downloadLink } from "../session/downloads.js";
import { note, panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { asPercent, count, percent } from "../ui/format.js";
import { countInput, errorLine, field, form, submit } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";
import { findRouting } from "./api.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @typedef {{accuracy: number, model_id: string | null, max_novelty?: number | null}} Need
 */

/** @param {Scope} scope @param {Wire<"ModelInfo">} model */
export function routingPanel(scope, model) {
  if (!model.has_probabilities || scope.session.goal === "find") return null;
  const result = h("div", { class: "stack", role: "status" });
  const find = (/** @type {Record<string, string>} */ { right }) =>
    show(scope, result, { accuracy: Number(right) / 100, model_id: model.id });
  const input = countInput({ name: "right", max: 100, step: "any", value: 95, required: true });
  return panel(
    "Routing",
    "Leave doubtful and novel rows to a person, and label the rest.",
    form(
      "inline",
      find,
      field("Right on what is routed, in %", input),
      submit("Find the cut-off", ""),
    ),
    result,
  );
}

/** Asks again for what an audit was drawn for. @param {Scope} scope @param {Wire<"Audit">} audit */
export function routingTargetPanel(scope, { accuracy, max_novelty, model_id, estimates }) {
  if (!accuracy || !estimates) return null;
  const result = h("div", { class: "stack", role: "status" });
  const find = () => show(scope, result, { accuracy, max_novelty, model_id });
  return panel(
    "The cut-off",
    `This audit was drawn for ${wording(accuracy)}.`,
    form("actions", find, submit("Find the cut-off")),
    result,
  );
}

/** What a pin or an audit leaves to a person. @param {Pick<Wire<"Live">, "min_confidence" | "max_novelty">} rule */
export function cutOffs({ min_confidence, max_novelty }) {
  const parts = [
    min_confidence && `whose class is less likely than ${min_confidence}`,
    max_novelty !== null && max_novelty < 1 && `whose novelty is above ${max_novelty}`,
  ].filter(Boolean);
  return parts.length > 0 && h("p", {}, `It leaves to a person the rows ${parts.join(", or ")}.`);
}

/** @param {number} accuracy */
const wording = (accuracy) => `${asPercent(accuracy)} right on what is routed`;

/** @param {Scope} scope @param {HTMLElement} result @param {Need} need */
async function show(scope, result, need) {
  const isAdmin = scope.me.role === "admin";
  const offer =
    isAdmin &&
    form("actions", () => startAudit(scope, need), submit("Start an audit for this need", ""));
  fill(result);
  try {
    const found = await findRouting(scope, need);
    fill(result, finding(found), isAdmin && uses(scope, found), offer);
  } catch (error) {
    if (!(error instanceof ApiError && error.needsAudit)) throw error;
    const refusal = `The answers so far cannot promise ${wording(need.accuracy)}. An audit of the rows that would be routed could.`;
    fill(result, note("warning", refusal), offer);
  }
}

/** @param {Wire<"Routing">} found */
function finding({ to_person, accuracy, accuracy_range, labels, audit_answers, warning }) {
  const audited = audit_answers ? ` and ${count(audit_answers, "audited row")}` : "";
  return [
    h(
      "p",
      {},
      `Of new rows like the pool’s, ${percent(to_person)} go to a person. Of the rest, expect ${percent(accuracy)} to be right (${range(accuracy_range.low, accuracy_range.high)}).`,
    ),
    h(
      "small",
      {},
      `That is a 95% interval, from ${count(labels, "cross-validated label")}${audited}.`,
    ),
    warning && note("info", warning),
  ];
}

/** @param {Scope} scope @param {Wire<"Routing">} found */
function uses(scope, { model_id, min_confidence, max_novelty }) {
  const serve = async () => {
    await scope.api.pin(model_id, { min_confidence, max_novelty });
    const view = sessionLink(scope.session.id, "model");
    if (location.href.endsWith(view)) refresh();
    else location.assign(view);
  };
  const error = errorLine();
  const query = { format: "csv", model_id, min_confidence, max_novelty };
  return [
    h(
      "div",
      { class: "actions" },
      form("", serve, submit("Serve with this cut-off", "")),
      downloadLink(scope, error, { text: "CSV with this cut-off", path: "/export", query }),
    ),
    error,
  ];
}
