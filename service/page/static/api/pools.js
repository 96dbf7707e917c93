// From files to a pool.

import { ApiError, address, failure, persist, request, unreachable } from "./http.js";
import { tokenFor } from "./identity.js";

/**
 * @import { Options, Query } from "./http.js"
 * @typedef {(stage: "Uploading" | "Reading", share: number) => void} OnProgress
 */

/**
 * Resolves once the pool is ready. If it fails or is called off, no pool is left behind.
 * @param {File[]} files
 * @param {Record<string, string>} options
 * @param {OnProgress} onProgress
 * @param {AbortSignal} signal
 */
export async function importFiles(files, options, onProgress, signal) {
  let pool = await upload("pools", files, options, onProgress, signal);
  try {
    while (pool.status === "processing") {
      onProgress("Reading", pool.progress);
      const waiting = { query: { wait: 0.5 }, token: tokenFor(), signal };
      pool = await persist(() => request("GET", `pools/${pool.id}`, waiting));
    }
    if (pool.error) throw new ApiError(422, pool.error);
    return pool;
  } catch (error) {
    discardPool(pool.id);
    throw error;
  }
}

/**
 * Resolves once the rows are in the pool. If it fails, none are.
 * @param {string} poolId
 * @param {File[]} files
 * @param {string} ids What their ids mean.
 * @param {OnProgress} onProgress
 * @param {AbortSignal} signal
 */
export async function addRows(poolId, files, ids, onProgress, signal) {
  const pool = await upload(`pools/${poolId}/rows`, files, {}, onProgress, signal, { ids });
  return settled(pool, { token: tokenFor(), signal });
}

/** Waits for the change that a pool reports. Misleading ids fail with a 409. @param {Wire<"Pool">} pool @param {Options} options */
export async function settled({ id, addition }, options) {
  while (addition?.status === "processing") {
    const path = `pools/${id}/additions/${addition.id}`;
    addition = await persist(() => request("GET", path, { ...options, query: { wait: 10 } }));
  }
  if (addition?.cause) throw new ApiError(409, addition.cause);
  if (addition?.error) throw new ApiError(422, addition.error);
}

/** Tidying only: the server keeps a pool that has sessions. @param {string} poolId */
export function discardPool(poolId) {
  request("DELETE", `pools/${poolId}`, { token: tokenFor(), keepalive: true }).catch(() => {});
}

/**
 * XMLHttpRequest, because fetch does not tell how much has been sent.
 * @param {string} path
 * @param {File[]} files
 * @param {Record<string, string>} options
 * @param {OnProgress} onProgress
 * @param {AbortSignal} signal
 * @param {Query} [query]
 * @returns {Promise<Wire<"Pool">>}
 */
async function upload(path, files, options, onProgress, signal, query) {
  await Promise.all(files.map((file) => file.slice(0, 1).arrayBuffer())).catch(() => {
    throw new ApiError(
      422,
      "This is a folder, or a file that has changed since. Choose the file again.",
    );
  });
  signal.throwIfAborted();
  const form = new FormData();
  for (const [name, value] of Object.entries(options)) form.set(name, value);
  for (const file of files) form.append("file", file);
  const token = tokenFor();
  const xhr = new XMLHttpRequest();
  xhr.open("POST", address(path, { ...query, wait: 0 }));
  if (token) xhr.setRequestHeader("Authorization", `Bearer ${token}`);
  xhr.upload.onprogress = ({ loaded, total }) => onProgress("Uploading", loaded / total);
  signal.addEventListener("abort", () => xhr.abort());
  await new Promise((resolve, reject) => {
    xhr.onload = resolve;
    xhr.onerror = () => reject(unreachable());
    xhr.onabort = () => reject(signal.reason);
    xhr.send(form);
  });
  if (![200, 201, 202].includes(xhr.status)) throw failure(xhr.status, xhr.responseText, token);
  return JSON.parse(xhr.responseText);
}
