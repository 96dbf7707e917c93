// The routes about a model's limits.

import { request } from "../api/http.js";
import { randomHex } from "../api/storage.js";

/**
 * @import { Options, Query } from "../api/http.js"
 * @import { Scope } from "../session/screen.js"
 */

/** @param {Scope} scope @param {string} method @param {string} path @param {Options} [options] */
const call = ({ api, signal }, method, path, options) =>
  request(method, `sessions/${api.id}${path}`, { token: api.token, signal, ...options });

/** The newest first. @param {Scope} scope @param {number} limit @returns {Promise<Wire<"DriftPage">>} */
export const loadDrift = (scope, limit) => call(scope, "GET", "/drift", { query: { limit } });

/** @param {Scope} scope @returns {Promise<Wire<"SuggestedClasses">>} */
export const loadSuggestions = (scope) => call(scope, "GET", "/classes/suggestions");

/** @param {Scope} scope @param {Partial<Wire<"ClassSplit">>} body */
export const splitClass = (scope, body) =>
  call(scope, "POST", "/classes/split", { body, idempotencyKey: randomHex(16) });

/** @param {Scope} scope @param {Query} query @returns {Promise<Wire<"Routing">>} */
export const findRouting = (scope, query) => call(scope, "GET", "/routing", { query });
