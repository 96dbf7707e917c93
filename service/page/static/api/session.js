// The routes of one session, but for answers, which go through the outbox.

import { address, exchange, request } from "./http.js";
import { tokenFor } from "./identity.js";
import { randomHex } from "./storage.js";

/** @import { Options, Query } from "./http.js" */

const NEXT_TIMEOUT_MS = 30_000;

export class SessionApi {
  #signal;

  /** @param {string} id @param {AbortSignal} signal Ends every request that is under way. */
  constructor(id, signal) {
    this.id = id;
    this.token = tokenFor(id) ?? tokenFor(); // one for another session gets the clearer refusal
    this.#signal = signal;
  }

  /** @param {string} method @param {string} path @param {Options} [options] */
  #call(method, path, options) {
    const shared = { token: this.token, signal: this.#signal };
    return request(method, `sessions/${this.id}${path}`, { ...shared, ...options });
  }

  /** @returns {Promise<Wire<"SessionInfo">>} */
  info() {
    return this.#call("GET", "");
  }

  /** @param {Partial<Wire<"SessionChange">>} body @returns {Promise<Wire<"SessionInfo">>} */
  change(body) {
    return this.#call("PATCH", "", { body });
  }

  /** @param {string} name @param {string} [description] */
  addClass(name, description) {
    return this.#call("POST", "/classes", { body: { name, description } });
  }

  /** @param {string} name @param {string} to */
  renameClass(name, to) {
    return this.#call("POST", "/classes/rename", { body: { name, to } });
  }

  /** @param {string} name @param {string} into */
  mergeClass(name, into) {
    return this.#call("POST", "/classes/merge", { body: { name, into } });
  }

  /** @param {string} name */
  removeTag(name) {
    return this.#call("POST", "/tags/remove", { body: { name } });
  }

  /** @param {Query} query @returns {Promise<Wire<"OpenTags">>} */
  unknown(query) {
    return this.#call("GET", "/tags/unknown", { query });
  }

  delete() {
    return this.#call("DELETE", "");
  }

  /** It goes on when the view closes, so that its items can be given back. @param {Partial<Wire<"Ask">>} body @returns {Promise<Wire<"Offer">>} */
  next(body) {
    this.#signal.throwIfAborted();
    return this.#call("POST", "/next", { body, signal: AbortSignal.timeout(NEXT_TIMEOUT_MS) });
  }

  /** @returns {Promise<Wire<"Receipt">>} */
  reopenSkips() {
    return this.#call("DELETE", "/skips");
  }

  /** It goes on when the view or the tab closes, which is when it is needed. @param {string} annotator */
  giveBack(annotator) {
    return this.#call("DELETE", "/leases", {
      query: { annotator },
      signal: undefined,
      keepalive: true,
    });
  }

  /** @param {Query} query @returns {Promise<Wire<"AnsweredItemPage">>} */
  items(query) {
    return this.#call("GET", "/items", { query });
  }

  /** @param {string[]} ids @param {Query} [query] With `annotator` it gives their labels, and not those in force. */
  async itemsById(ids, query) {
    const id = [...new Set(ids)];
    const found = id.length ? (await this.items({ ...query, id, limit: id.length })).items : [];
    return new Map(found.map((item) => [item.id, item]));
  }

  /** The newest first. @param {Query} query @returns {Promise<Wire<"EventPage">>} */
  history(query) {
    return this.#call("GET", "/history", { query: { order: "newest", ...query } });
  }

  /** @param {Query} query @returns {Promise<Wire<"EditedItemPage">>} */
  edited(query) {
    return this.#call("GET", "/edited", { query });
  }

  /** @param {Query} query @returns {Promise<Wire<"DisagreementPage">>} */
  disagreements(query) {
    return this.#call("GET", "/disagreements", { query });
  }

  /** @param {Query} query @returns {Promise<Wire<"NotePage">>} */
  notes(query) {
    return this.#call("GET", "/notes", { query });
  }

  /** @param {Query} query @returns {Promise<Wire<"GuessReport">>} */
  guesses(query) {
    return this.#call("GET", "/guesses", { query });
  }

  /** @returns {Promise<Wire<"ModelAlone">>} */
  modelAlone() {
    return this.#call("GET", "/guesses/without");
  }

  /** @param {Query} query @returns {Promise<Wire<"SuspectPage">>} */
  suspects(query) {
    return this.#call("GET", "/suspects", { query });
  }

  /** @returns {Promise<Wire<"Agreement">>} */
  agreement() {
    return this.#call("GET", "/agreement");
  }

  /** @param {Query} [query] @returns {Promise<Wire<"ModelInfo">>} */
  model(query) {
    return this.#call("GET", "/model", { query });
  }

  /** @returns {Promise<Wire<"Live">>} */
  live() {
    return this.#call("GET", "/live");
  }

  /** @param {string | null} modelId null removes the pin. @param {Partial<Wire<"Pin">>} [rule] */
  pin(modelId, rule) {
    return this.#call("PUT", "/live", { body: { model_id: modelId, ...rule } });
  }

  /** @param {Query} query @returns {Promise<Wire<"Threshold">>} */
  threshold(query) {
    return this.#call("GET", "/threshold", { query });
  }

  /** Every epoch's, the oldest first. */
  async models() {
    const models = [];
    /** @type {Wire<"ModelPage"> | undefined} */
    let page;
    do {
      page = await this.#call("GET", "/models", {
        query: { limit: 1000, cursor: page?.next_cursor },
      });
      models.push(...(page?.models ?? []));
    } while (page?.next_cursor);
    return models;
  }

  /** @param {unknown[]} rows @param {string | null} modelId @returns {Promise<Wire<"Prediction">[]>} */
  async predict(rows, modelId) {
    return (await this.#call("POST", "/predict", { body: { rows, model_id: modelId } }))
      .predictions;
  }

  /** @param {unknown} row @param {string | null} [modelId] @returns {Promise<Wire<"Prediction">>} */
  async explain(row, modelId) {
    const body = { rows: [row], explain: true, model_id: modelId };
    return (await this.#call("POST", "/predict", { body })).predictions[0];
  }

  /** @param {string} [annotator] Counts the votes that they owe. @returns {Promise<Wire<"Advice">>} */
  advice(annotator) {
    return this.#call("GET", "/advice", { query: { annotator } });
  }

  /** @param {string} [annotator] For their own figures. @returns {Promise<Wire<"Finding">>} */
  finding(annotator) {
    return this.#call("GET", "/finding", { query: { annotator } });
  }

  /** @param {number} size */
  startCheck(size) {
    return this.#call("POST", "/checks", { body: { size } });
  }

  /** @param {number} number */
  cancelCheck(number) {
    return this.#call("DELETE", `/checks/${number}`);
  }

  /** The newest first. @param {number} limit @returns {Promise<Wire<"AuditPage">>} */
  audits(limit) {
    return this.#call("GET", "/audits", { query: { limit } });
  }

  /** @param {string} auditId @param {Query} query @returns {Promise<Wire<"MistakePage">>} */
  mistakes(auditId, query) {
    return this.#call("GET", `/audits/${auditId}/mistakes`, { query });
  }

  /** @param {string} auditId @param {string | null} modelId @returns {Promise<Wire<"Comparison">>} */
  comparison(auditId, modelId) {
    return this.#call("GET", `/audits/${auditId}/comparison`, { query: { model_id: modelId } });
  }

  /** @param {string} auditId @param {string | null} by @returns {Promise<Wire<"Shares">>} */
  shares(auditId, by) {
    return this.#call("GET", `/audits/${auditId}/shares`, { query: { by } });
  }

  /** @param {string} auditId @param {boolean} train */
  cancelAudit(auditId, train) {
    return this.#call("POST", `/audits/${auditId}/cancel`, { body: { train } });
  }

  /** @param {Partial<Wire<"NewAudit">>} body */
  startAudit(body) {
    return this.#call("POST", "/audits", { body, idempotencyKey: randomHex(16) });
  }

  /** @param {string} auditId @param {number} size */
  enlargeAudit(auditId, size) {
    return this.#call("PATCH", `/audits/${auditId}`, { body: { size } });
  }

  /** By annotator. @returns {Promise<Map<string, string>>} */
  async names() {
    return new Map(Object.entries((await this.#call("GET", "/names")).names));
  }

  /** @param {string} annotator @param {string} name @returns {Promise<string>} It may get a number. */
  async rename(annotator, name) {
    return (await this.#call("PUT", "/names", { body: { annotator, name } })).names[annotator];
  }

  /** @param {string} name @param {boolean} returning @returns {Promise<Wire<"Invitation">>} */
  invite(name, returning) {
    return this.#call("POST", "/invitations", { body: { name, returning } });
  }

  /** @param {string} name @param {boolean} returning @returns {Promise<Wire<"Admission">>} */
  admitProgram(name, returning) {
    return this.#call("POST", "/programs", { body: { name, returning } });
  }

  /** @returns {Promise<Wire<"Member">[]>} */
  async members() {
    return (await this.#call("GET", "/members")).members;
  }

  /** @param {string} annotator */
  revoke(annotator) {
    return this.#call("DELETE", "/members", { query: { annotator } });
  }

  /** @param {string} annotator @param {Wire<"Label">["source"]} source */
  withdrawAll(annotator, source) {
    return this.#call("POST", "/withdrawals", { body: { annotator, source } });
  }

  /** @param {string} annotator */
  restoreAll(annotator) {
    return this.#call("DELETE", "/withdrawals", { query: { annotator } });
  }

  /** @returns {Promise<Wire<"Webhook">[]>} */
  async webhooks() {
    return (await this.#call("GET", "/webhooks")).webhooks;
  }

  /** @param {string} url @param {string[]} events @returns {Promise<Wire<"CreatedWebhook">>} */
  addWebhook(url, events) {
    return this.#call("POST", "/webhooks", { body: { url, events } });
  }

  /** The newest first. @param {string} id @param {number} limit @returns {Promise<Wire<"Delivery">[]>} */
  async deliveries(id, limit) {
    return (await this.#call("GET", `/webhooks/${id}/deliveries`, { query: { limit } })).deliveries;
  }

  /** @param {string} id */
  retryWebhook(id) {
    return this.#call("POST", `/webhooks/${id}/retry`);
  }

  /** @param {string} id */
  removeWebhook(id) {
    return this.#call("DELETE", `/webhooks/${id}`);
  }

  /** @param {string} path @param {Query} query */
  fileAddress(path, query) {
    return address(`sessions/${this.id}${path}`, query);
  }

  /** With the name that the server gives it. It goes on if the user moves to another view. @param {string} path @param {Query} query */
  file(path, query) {
    const options = { query, token: this.token };
    return exchange("GET", `sessions/${this.id}${path}`, options, async (reply) => {
      const disposition = reply.headers.get("Content-Disposition") ?? "";
      const name = /filename(?:\*=UTF-8''|=")([^"]+)/.exec(disposition)?.[1] ?? "download";
      return new File([await reply.blob()], decodeURIComponent(name));
    });
  }
}
