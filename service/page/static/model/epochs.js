// The models so far and, with a fixed schedule, the epochs to come.

import { folded, panel, table } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { count, percent, whole } from "../ui/format.js";
import { errorLine, field, reporting } from "../ui/forms.js";

/**
 * @param {Wire<"ModelSummary">[]} models
 * @param {string | null} shownId
 * @param {HTMLElement} chart
 * @param {(id: string | null, isWanted: () => boolean) => Promise<void>} show
 */
export function epochPanel(models, shownId, chart, show) {
  if (models.length < 2)
    return panel(
      "Change by epoch",
      "This is the first model. Label more, and see here how the predictions settle.",
    );
  const error = errorLine();
  const slider = h("input", {
    type: "range",
    min: 0,
    max: models.length - 1,
    value: models.findIndex(({ id }) => id === shownId),
  });
  slider.addEventListener("input", () => {
    const { value } = slider;
    reporting(error, () => show(models[Number(value)].id, () => slider.value === value));
  });
  const rows = models.map(({ epoch, labels_used, size, movement, labels_changed }) => [
    `${epoch}${labels_changed ? " (a label changed later)" : ""}`,
    whole(labels_used),
    whole(size),
    movement === null ? "–" : percent(movement),
  ]);
  return panel(
    "Change by epoch",
    "The share of predictions that each fit changed. Low bars mean that the model has settled.",
    chart,
    field("Show another model", slider),
    error,
    folded("As a table", table("Epochs", ["Epoch", "Labels", "Size", "Changed"], rows.reverse())),
  );
}

/** @param {Wire<"SessionInfo">} session */
export function plan({ plan, epoch }) {
  if (!plan) return null;
  const rows = plan.quotas.map((quota, index) => [
    `${index}`,
    whole(quota),
    index < epoch ? "done" : index === epoch ? "now" : "to come",
  ]);
  return panel(
    "The plan",
    `${count(plan.epochs, "epoch")} and at most ${count(plan.labels, "label")}, fixed in advance.`,
    table("The plan", ["Epoch", "Labels", "State"], rows),
  );
}
