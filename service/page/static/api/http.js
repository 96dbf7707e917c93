// Requests to the API. Every path is relative, so the page works under any prefix.

import { forgetToken } from "./identity.js";

/**
 * @typedef {string | number | boolean | null | undefined} Parameter
 * @typedef {Record<string, Parameter | string[]>} Query
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {unknown} [body]
 * @property {string} [token]
 * @property {string} [idempotencyKey]
 * @property {AbortSignal} [signal]
 * @property {boolean} [keepalive]
 */

export class ApiError extends Error {
  /** @param {number} status 0 if sparseband itself gave no answer. @param {string} message */
  constructor(status, message, type = "about:blank") {
    super(message);
    this.status = status;
    this.needsAudit = type === "/problems/needs-audit";
    this.sessionIsGone = type === "/problems/no-session";
  }

  /** Whether the same request may succeed later. */
  get passing() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

export const unreachable = () => new ApiError(0, "The server is not answering.");

/** @param {string} path @param {Query} query */
export function address(path, query = {}) {
  const parameters = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value != null) parameters.append(name, String(value));
  }
  return `v1/${path}?${parameters}`.replace(/\?$/, "");
}

/** The error for a reply that is no success. @param {number} status @param {string} text @param {string} [token] */
export function failure(status, text, token) {
  const { detail, type } = problemIn(text);
  if (!detail && status === 413)
    return new ApiError(
      413,
      "This is more than the proxy in front of the server accepts. Raise its limit.",
    );
  // Only a proxy answers without a problem detail, and some say 404 while we are away.
  if (!detail) return new ApiError(0, `The server is not answering; a proxy says ${status}.`);
  if (status === 401 && token) forgetToken(token);
  if (status === 401) dispatchEvent(new Event("unauthenticated"));
  return new ApiError(status, detail, type);
}

/** @param {string} text @returns {{detail?: string, type?: string}} */
function problemIn(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/**
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 * @param {(response: Response) => Promise<T>} readBody
 */
export async function exchange(method, path, options, readBody) {
  const { query, body, token, idempotencyKey, signal, keepalive } = options;
  const headers = new Headers();
  if (body) headers.set("Content-Type", "application/json");
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (idempotencyKey) headers.set("Idempotency-Key", idempotencyKey);
  const init = { method, headers, body: JSON.stringify(body), signal, keepalive };
  try {
    const response = await fetch(address(path, query), { ...init, cache: "no-store" });
    if (!response.ok) throw failure(response.status, await response.text(), token);
    return await readBody(response);
  } catch (error) {
    throw error instanceof ApiError || isAbort(error) ? error : unreachable();
  }
}

/** @param {string} method @param {string} path @param {Options} options @returns {Promise<any>} */
export function request(method, path, options = {}) {
  return exchange(method, path, options, async (reply) =>
    reply.status === 204 ? null : reply.json(),
  );
}

/** Whether we called it off ourselves, as when the user moves on. @param {unknown} error */
export function isAbort(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/** @param {number} seconds @returns {Promise<void>} */
export function pause(seconds) {
  return new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
}

/** Seconds to wait before the next try. @param {number} failures */
export function backoff(failures) {
  return Math.min(0.25 * 2 ** failures, 3);
}

/**
 * Repeats a request for as long as the server is away.
 * @template T
 * @param {() => Promise<T>} attempt
 * @param {(error: ApiError) => void} [onFailure]
 */
export async function persist(attempt, onFailure) {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof ApiError && error.passing)) throw error;
      onFailure?.(error);
      await pause(backoff(failures));
    }
  }
}
