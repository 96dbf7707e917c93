// The threshold that keeps a wanted precision or recall, or the audit that could find one.

import { range } from "../audit/estimates.js";
import { startAudit } from "../audit/start.js";
import { note, panel } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { asPercent, percent } from "../ui/format.js";
import { countInput, field, form, select, submit } from "../ui/forms.js";
import { evidence, showPromise, uses } from "./promises.js";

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
  const find = async () => {
    const found = await scope.api.threshold(target);
    const { model_id, threshold, positive } = found;
    return [finding(found), uses(scope, "threshold", model_id, { threshold, positive })];
  };
  const refusal = `The answers so far cannot promise ${wording(target)}. An audit of the rows that decide it could.`;
  await showPromise(result, find, refusal, offer);
}

/** @param {Wire<"Threshold">} found */
function finding(found) {
  const figure = (/** @type {"precision" | "recall"} */ measure) => {
    const { low, high } = found[`${measure}_range`];
    return `${percent(found[measure])} ${measure} (${range(low, high)})`;
  };
  return [
    h(
      "p",
      {},
      "With a threshold of ",
      h("code", {}, String(found.threshold)),
      `, ${percent(found.share)} of the rows are called “${found.positive}”. On new rows, expect ${figure("precision")} and ${figure("recall")}.`,
    ),
    h("small", {}, `The ranges are 95% intervals, from ${evidence(found)}.`),
    found.warning && note("info", found.warning),
  ];
}
