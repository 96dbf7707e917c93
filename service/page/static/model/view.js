// The model: what it weighs, how it scores the pool, and how it came to be.

import { persist } from "../api/http.js";
import { driftNote } from "../drift/note.js";
import { routingPanel } from "../drift/routing.js";
import { modelLink } from "../session/downloads.js";
import { newsNote } from "../session/news.js";
import { renewSession } from "../session/watch.js";
import { facts, figures, folded, linkButton, note, panel, state } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { brief, count, listed, percent, whole } from "../ui/format.js";
import { errorLine } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";
import { boundaryPanel } from "./boundary.js";
import { givesTags, hasOneScore, movementChart, scoreHistogram, sidesOf } from "./charts.js";
import { effectsPanel } from "./effects.js";
import { epochPanel, plan } from "./epochs.js";
import { livePanel, loadLive, whichModel } from "./live.js";
import { sessionNotes } from "./notes.js";
import { sqlPanel } from "./sql.js";
import { thresholdPanel } from "./threshold.js";
import { trial } from "./trial.js";
import { typicalRows } from "./typical.js";
import { rawWeights, scorecard } from "./weights.js";

/** @import { Scope } from "../session/screen.js" */

const FIT_WAIT_SECONDS = 30;

/** @param {Scope} scope */
export async function modelView(scope) {
  const { api, session } = scope;
  const served = await api.live();
  let model = await api.model({ model_id: served.model_id });
  const troubles = h("div", { class: "stack" }, sessionNotes(scope), driftNote(scope));
  const newest = served.newest_id ?? model.id;
  const news = newsNote(
    scope,
    "A newer model is ready.",
    async () => (await api.live()).newest_id !== newest,
  );
  if (session.fit_due && !session.fit_error) awaitFit(scope, newest);
  if (!model.id)
    return h("div", { class: "page medium" }, troubles, noModel(scope), plan(session), news);

  const [models, live, tryRow] = await Promise.all([
    api.models(),
    loadLive(scope, served),
    trial(scope, () => model),
  ]);
  const [top, weights, scores, movement, serving] = Array.from({ length: 5 }, () =>
    h("div", { class: "stack" }),
  );
  const draw = () => {
    fill(
      top,
      whichModel(live, model),
      overview(model),
      auditLink(session),
      remarks(model, session),
    );
    fill(weights, meaning(scope, model), fitPanel(scope, model));
    fill(
      serving,
      livePanel(scope, live, model),
      thresholdPanel(scope, model),
      routingPanel(scope, model),
      sqlPanel(scope, live, model),
    );
    fill(
      scores,
      model.scores &&
        panel(
          "Scores of the pool",
          `${model.band === null ? "" : "Items are asked from the shaded band, where the model is least sure. "}Heights are on a square-root scale.`,
          scoreHistogram(
            model.scores,
            model.band,
            !hasOneScore(model) ? null : sidesOf(session.classes, model.classes),
          ),
        ),
    );
    fill(movement, models.length > 1 && movementChart(models, model.id));
  };
  const epochs = epochPanel(models, model.id, movement, async (id, isWanted) => {
    const chosen = await api.model({ model_id: id });
    if (!isWanted()) return;
    model = chosen;
    draw();
    tryRow.followModel();
  });
  draw();
  return h(
    "div",
    { class: "page" },
    troubles,
    top,
    h(
      "div",
      { class: "split" },
      weights,
      h("div", { class: "stack" }, tryRow.element, scores, epochs, serving, plan(session)),
    ),
    news,
  );
}

/** @param {Scope} scope @param {string | null} newest */
async function awaitFit(scope, newest) {
  const { api, signal } = scope;
  const latest = await persist(() => api.model({ model_id: "newest", wait: FIT_WAIT_SECONDS }));
  if (latest.id === newest || signal.aborted) return;
  if (newest) await persist(() => renewSession(scope));
  else refresh();
}

/** @param {Scope} scope */
function noModel({ me, session }) {
  const needed = session.plan
    ? `the first epoch’s ${count(session.plan.quotas[0], "label")}`
    : `about ten labels, with ${session.tags.length ? "a tag" : "two classes"} among them`;
  const actions =
    me.role === "reader"
      ? []
      : [
          linkButton(sessionLink(session.id), "Label items", "primary"),
          linkButton(sessionLink(session.id, "search"), "Search for a rare class"),
        ];
  return h(
    "div",
    { class: "panel" },
    session.fit_due && !session.fit_error
      ? state(
          "The first model is on its way",
          `${session.fit_progress ? `It is ${percent(session.fit_progress, 0)} through the pool. ` : ""}It appears here by itself.`,
          actions,
        )
      : state("No model yet", `It comes after ${needed}.`, actions),
  );
}

/** What the model looks for, from the plainest account to the most exact. @param {Scope} scope @param {Wire<"ModelInfo">} model */
function meaning(scope, model) {
  const { classes } = scope.session;
  if (model.plain) return [scorecard(model, classes), typicalRows(scope, model)];
  return [
    boundaryPanel(scope, model),
    effectsPanel(model, classes),
    typicalRows(scope, model),
    rawWeights(scope, model),
  ];
}

/** @param {Wire<"ModelInfo">} model */
function overview(model) {
  const { labels_used, size, kernel, class_shares, movement, classes, unseen_classes, plain } =
    model;
  const learned = `${classes.length - unseen_classes.length} of ${classes.length}`;
  return figures([
    ["labels learned from", whole(labels_used)],
    [plain ? "lines" : kernel === "linear" ? "weights" : "support vectors", whole(size)],
    classes.length > 2 || givesTags(model)
      ? [`${givesTags(model) ? "tags" : "classes"} learned`, learned]
      : classes[1] in class_shares && [
          `predicted ${classes[1]}, which is not its true share`,
          percent(class_shares[classes[1]]),
        ],
    movement !== null && ["changed by this fit", percent(movement)],
  ]);
}

/** @param {Wire<"SessionInfo">} session */
function auditLink({ id, goal }) {
  const link = h("a", { href: sessionLink(id, "audit") }, "an audit");
  return (
    goal !== "find" &&
    h(
      "p",
      { class: "aside" },
      "Only ",
      link,
      " tells how often it is right, and how common each label truly is.",
    )
  );
}

/** @param {Wire<"ModelInfo">} model @param {Wire<"SessionInfo">} session */
function remarks(
  { notes, converged, labels_changed, unseen_classes, sharpened, classes, fitted_classes },
  { giveaway },
) {
  return [
    unseen_classes.length > 0 &&
      note(
        "info",
        `It has no label of ${listed(unseen_classes)}, and predicts only those that it has seen.`,
      ),
    converged === false &&
      note(
        "warning",
        "The solver stopped before it converged, so these weights may not be the best.",
      ),
    labels_changed &&
      note(
        "warning",
        "A label of this epoch was changed after the fit, which does not reflect that.",
      ),
    classes.length < fitted_classes.length &&
      note(
        "info",
        "Some were merged after this fit. Each of them still has a score of its own here, under the new name.",
      ),
    sharpened &&
      note("info", "It is the model before it, with probabilities that an audit corrected."),
    ...notes.filter((text) => text !== giveaway?.message).map((text) => note("info", text)),
  ];
}

/** @param {Scope} scope @param {Wire<"ModelInfo">} model */
function fitPanel(scope, model) {
  const figure = (/** @type {number | null} */ value) => (value === null ? null : brief(value));
  const known = facts([
    ["Strategy", scope.session.strategy],
    [
      "Predictions changed by keeping it small",
      model.plain || model.sparsity_cost === null ? null : percent(model.sparsity_cost),
    ],
    [
      "Labels that it suspects are wrong",
      model.noise_rate === null ? null : percent(model.noise_rate),
    ],
  ]);
  const technical = facts([
    ["Guide that chooses items", model.guide],
    ["Intercept", !hasOneScore(model) ? null : brief(model.intercept)],
    ["Objective", figure(model.objective)],
    ["Duality gap", figure(model.duality_gap)],
    ["Seconds to fit", figure(model.fit_seconds)],
  ]);
  const error = errorLine();
  return panel(
    "About this fit",
    null,
    known,
    folded("Technical details", technical),
    scope.me.role !== "labeler" &&
      h("div", { class: "actions" }, modelLink(scope, error, model.id)),
    error,
  );
}
