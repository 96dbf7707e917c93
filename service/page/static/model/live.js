// Which model programs get: the newest, or one that an admin has pinned.

import { cutOffs } from "../drift/routing.js";
import { note, panel } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { count, percent, signed } from "../ui/format.js";
import { form, submit } from "../ui/forms.js";
import { refresh } from "../ui/navigation.js";

/** @import { Scope } from "../session/screen.js" */

const AUDITS_SEARCHED = 10;

/** What `livePanel` needs, fetched once for all the models that the view may show. @param {Scope} scope @param {Wire<"Live">} live */
export async function loadLive({ api, me }, live) {
  const behind = live.model_id !== live.newest_id;
  const audits = behind && me.role === "admin" ? (await api.audits(AUDITS_SEARCHED)).audits : [];
  const complete = audits.filter(({ status }) => status === "complete");
  // One that was trained on, or that saw classes merge, compares nothing.
  for (const audit of new Set([...complete, ...audits.filter(({ estimates }) => estimates)])) {
    const [pinned, newest] = await Promise.all(
      [live.model_id, live.newest_id].map((id) => api.comparison(audit.id, id).catch(() => null)),
    );
    if (pinned && newest) return { ...live, behind, compared: { audit, pinned, newest } };
  }
  return { ...live, behind, compared: null };
}

/** Said where it is not simply the newest, and live. @param {Wire<"Live">} live @param {Wire<"ModelInfo">} shown */
export function whichModel({ model_id, newest_id, pinned }, { id }) {
  if (id === model_id) return pinned && note("info", "This is the pinned model, which is served.");
  const which = id === newest_id ? "the newest model" : "an earlier model";
  return note(
    "info",
    `This is ${which}, not the live one. The figures, the try box and the file here are all its own.`,
  );
}

/** @param {Scope} scope @param {Awaited<ReturnType<typeof loadLive>>} live @param {Wire<"ModelInfo">} shown */
export function livePanel({ api, me }, live, shown) {
  /** @param {string | null} id @param {string} text @param {Partial<Wire<"Pin">>} [rule] */
  const pin = (id, text, rule) => form("", () => api.pin(id, rule).then(refresh), submit(text, ""));
  const of = (/** @type {number} */ labels) => `of ${count(labels, "label")}`;
  const { threshold, positive, min_confidence, max_novelty } = live;
  const routes = cutOffs(live);
  const isPromoted = live.behind && shown.id === live.newest_id;
  const actions = [
    !isPromoted && !(live.pinned && shown.id === live.model_id) && pin(shown.id, "Pin this model"),
    live.behind && pin(live.newest_id, `Promote the newest model, ${of(live.newest_labels_used)}`),
    live.previous_id &&
      pin(live.previous_id, `Roll back to the model ${of(live.previous_labels_used)}`),
    live.threshold !== null &&
      pin(live.model_id, "Remove the threshold", { min_confidence, max_novelty }),
    routes && pin(live.model_id, "Label every row", { threshold, positive }),
    live.pinned && pin(null, "Always serve the newest"),
  ];
  return panel(
    "The live model",
    live.pinned
      ? `Predictions and downloads use the pinned model, which learned from ${count(live.labels_used, "label")}.`
      : "Predictions and downloads use the newest model. Pin one, and later labels cannot change them.",
    live.threshold !== null &&
      h(
        "p",
        {},
        `It calls a row “${live.positive}” from a probability of `,
        h("code", {}, String(live.threshold)),
        ".",
      ),
    routes,
    live.behind && me.role === "admin" && comparison(live),
    me.role === "admin" && h("div", { class: "actions" }, actions),
  );
}

/** @param {Awaited<ReturnType<typeof loadLive>>} live */
function comparison({ compared, model_id }) {
  if (!compared) return h("small", {}, "With an audit, you could compare the two here first.");
  const { audit, pinned, newest } = compared;
  const { value, low, high } = newest.difference;
  const points = (/** @type {number} */ share) => signed(100 * share);
  const isOfPinned = audit.model_id === model_id; // the interval is of the difference to the audited one
  const sentences = [
    `On ${count(newest.answered, "audited row")}, the pinned model is ${percent(pinned.accuracy.value)} accurate and the newest ${percent(newest.accuracy.value)}.`,
    isOfPinned &&
      `That is ${points(value)} points, with a 95% interval from ${points(low)} to ${points(high)}.`,
  ];
  return note(
    newest.accuracy.value < pinned.accuracy.value ? "warning" : "info",
    sentences.filter(Boolean).join(" "),
  );
}
