// Addresses that are told what happens in a session.

import { onRenewed } from "../session/watch.js";
import { folded, note, panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count, when } from "../ui/format.js";
import { checkbox, field, form, submit } from "../ui/forms.js";

/** @import { Scope } from "../session/screen.js" */

/** @type {Record<string, string>} */
const EVENTS = {
  "model.published": "A new model",
  "audit.completed": "A finished audit",
  "session.finished": "The end of labeling",
  "drift.detected": "Added rows that differ",
};

const DELIVERIES_SHOWN = 5;
const OUTCOME_POLL_MS = 1000;

/** @param {Scope} scope */
export async function webhooksPanel(scope) {
  const { api } = scope;
  const [list, secret] = [h("ul", { class: "entries" }), h("div", { class: "stack" })];
  let shown = "";
  let [turns, timer] = [0, 0];
  /** @returns {Promise<void>} */
  const showList = async () => {
    const turn = ++turns;
    const webhooks = await api.webhooks();
    const sent = await Promise.all(webhooks.map(({ id }) => api.deliveries(id, DELIVERIES_SHOWN)));
    if (turn !== turns) return;
    if (shown !== (shown = JSON.stringify([webhooks, sent])))
      fill(
        list,
        webhooks.map((webhook, place) => entry(webhook, sent[place])),
      );
    const isAboutToTell = (/** @type {Wire<"Webhook">} */ { retrying, status, undelivered }) =>
      retrying || (status === "ok" && undelivered > 0);
    clearTimeout(timer);
    if (webhooks.some(isAboutToTell))
      timer = setTimeout(() => showList().catch(() => {}), OUTCOME_POLL_MS); // or the next renewal
  };
  /** @param {Wire<"Webhook">} webhook @param {Wire<"Delivery">[]} deliveries */
  const entry = ({ id, url, events, status, retrying, error, undelivered }, deliveries) => {
    const subjects = (events ?? Object.keys(EVENTS)).map((event) => EVENTS[event] ?? event);
    const retry = form("", () => api.retryWebhook(id).then(showList), submit("Retry", ""));
    const waiting = `${count(undelivered, "message")} undelivered`;
    const trouble = retrying
      ? note("info", `It is retrying, with ${waiting}.`, retry)
      : status !== "ok" &&
        note("warning", `It is ${status}, with ${waiting}. ${error ?? ""}`, retry);
    const remove = async () => {
      await api.removeWebhook(id);
      if (secret.dataset.of === id) fill(secret);
      await showList();
    };
    return h(
      "li",
      { class: "webhook" },
      h("div", {}, h("p", {}, url), h("small", {}, subjects.join(" · "))),
      form("", remove, submit("Remove", "quiet")),
      h(
        "div",
        { class: "stack" },
        trouble,
        deliveries.length
          ? h("ul", { "aria-label": "Last deliveries" }, deliveries.map(deliveryLine))
          : h("small", {}, "Nothing has been sent yet."),
      ),
    );
  };
  const add = async (/** @type {Record<string, string>} */ { url, ...events }) => {
    if (!Object.keys(events).length) throw new Error("Choose at least one event.");
    const added = await api.addWebhook(url, Object.keys(events));
    const hint = "It verifies the signatures. Copy it now: it is not shown again.";
    fill(secret, field("Secret", h("input", { readonly: true, value: added.secret }), hint));
    secret.dataset.of = added.id;
    await showList();
  };
  await showList();
  onRenewed(scope, showList);
  const adding = form(
    "stack",
    add,
    field(
      "Address",
      h("input", { name: "url", type: "url", required: true, placeholder: "https://…" }),
    ),
    h(
      "div",
      { class: "actions" },
      Object.entries(EVENTS).map(([name, text]) => checkbox(text, { name, checked: true })),
    ),
    h("div", { class: "actions" }, submit("Add the webhook", "")),
  );
  return panel(
    "Webhooks",
    "The server posts a signed message to each address. Its operator decides which hosts are allowed.",
    list,
    secret,
    folded("Add a webhook", adding),
  );
}

/** @param {Wire<"Delivery">} delivery */
function deliveryLine(delivery) {
  const { type, timestamp } = delivery.message;
  return h(
    "li",
    { "data-status": delivery.status },
    h("span", {}, `${when(timestamp)} · ${EVENTS[type] ?? type}`),
    h("span", {}, outcomeOf(delivery)),
  );
}

/** @param {Wire<"Delivery">} delivery */
function outcomeOf({ status, attempts, error, next_attempt_at }) {
  if (status === "delivered")
    return attempts > 1 ? `Delivered at attempt ${attempts}` : "Delivered";
  if (!next_attempt_at) return `Given up. ${error ?? "It was not tried."}`;
  if (!attempts) return error ? "Retrying…" : "Waiting to be sent";
  return `${error} Attempt ${attempts + 1}: ${when(next_attempt_at)}.`;
}
