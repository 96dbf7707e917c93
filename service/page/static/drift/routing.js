// The cut-offs that keep a wanted accuracy on the rows that get a label.

import { range } from "../audit/estimates.js";
import { startAudit } from "../audit/start.js";
import { evidence, showPromise, uses } from "../model/promises.js";
import { note, panel } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { asPercent, percent } from "../ui/format.js";
import { countInput, field, form, submit } from "../ui/forms.js";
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
  const offer =
    scope.me.role === "admin" &&
    form("actions", () => startAudit(scope, need), submit("Start an audit for this need", ""));
  const find = async () => {
    const found = await findRouting(scope, need);
    const { model_id, min_confidence, max_novelty } = found;
    return [finding(found), uses(scope, "cut-off", model_id, { min_confidence, max_novelty })];
  };
  const refusal = `The answers so far cannot promise ${wording(need.accuracy)}. An audit of the rows that would be routed could.`;
  await showPromise(result, find, refusal, offer);
}

/** @param {Wire<"Routing">} found */
function finding(found) {
  const { to_person, accuracy, accuracy_range, warning } = found;
  return [
    h(
      "p",
      {},
      `Of new rows like the pool’s, ${percent(to_person)} go to a person. Of the rest, expect ${percent(accuracy)} to be right (${range(accuracy_range.low, accuracy_range.high)}).`,
    ),
    h("small", {}, `That is a 95% interval, from ${evidence(found)}.`),
    warning && note("info", warning),
  ];
}
