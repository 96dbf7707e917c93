// The rows of a session's pool: changing them, and those that are not asked about.

import { request } from "./http.js";
import { settled } from "./pools.js";
import { randomHex } from "./storage.js";

/** @import { Query } from "./http.js" */

export class RowsApi {
  #id;
  #options;

  /** @param {string} poolId @param {string | undefined} token @param {AbortSignal} [signal] */
  constructor(poolId, token, signal) {
    this.#id = poolId;
    this.#options = { token, signal };
  }

  /** @param {string} path @param {Query} query */
  #get(path, query) {
    return request("GET", `pools/${this.#id}${path}`, { ...this.#options, query });
  }

  /** It is sent even if the user moves on. @param {string} method @param {string} path @param {unknown} body @param {Query} [query] */
  async #change(method, path, body, query) {
    const options = { token: this.#options.token, body, query, idempotencyKey: randomHex(16) };
    return settled(await request(method, `pools/${this.#id}${path}`, options), this.#options);
  }

  /** @returns {Promise<Wire<"Pool">>} */
  pool() {
    return this.#get("", {});
  }

  /** With the columns that a session hides. @param {string} id @returns {Promise<Wire<"Item"> | undefined>} */
  async item(id) {
    return (await this.#get("/items", { id: [id] })).items.at(0);
  }

  /** @param {Query} query @returns {Promise<Wire<"ItemPage">>} */
  removed(query) {
    return this.#get("/items", { ...query, removed: true });
  }

  /** @param {Query} query @returns {Promise<Wire<"DuplicatePage">>} */
  duplicates(query) {
    return this.#get("/duplicates", query);
  }

  /** @param {string} itemId @param {boolean} removed */
  setRemoved(itemId, removed) {
    return this.#change("POST", removed ? "/removals" : "/restorations", { item_ids: [itemId] });
  }

  /** @param {Record<string, unknown>} row With its id and every feature. */
  edit(row) {
    return this.#change("POST", "/rows", { rows: [row] }, { ids: "edit" });
  }

  /** @param {Wire<"Duplicate">} pair @param {boolean} same */
  decide({ item, original }, same) {
    return this.#change("PUT", "/duplicates", { item_ids: [original.id, item.id], same });
  }
}
