// The stored files of the pool on screen. A link cannot carry a token, so they are fetched.

import { exchange, persist } from "./http.js";

const THUMBNAILS_KEPT = 300;

let source = { poolId: "", token: /** @type {string | undefined} */ (undefined) };
/** Object URLs by digest, the longest unused first. @type {Map<string, Promise<string>>} */
const thumbnails = new Map();

/** @param {string} poolId @param {string | undefined} token */
export function takeFilesFrom(poolId, token) {
  source = { poolId, token };
}

/** @param {string} path */
function download(path) {
  const { poolId, token } = source;
  return persist(() =>
    exchange("GET", `pools/${poolId}/files/${path}`, { token }, (reply) => reply.blob()),
  );
}

/** @param {string} digest */
export const originalOf = (digest) => download(encodeURIComponent(digest));

/** An address that an image element can show. @param {string} digest */
export function thumbnailOf(digest) {
  let url = thumbnails.get(digest);
  if (!url) {
    url = download(`${encodeURIComponent(digest)}/thumbnail`).then(URL.createObjectURL);
    url.catch(() => thumbnails.delete(digest));
  }
  thumbnails.delete(digest);
  thumbnails.set(digest, url);
  if (thumbnails.size > THUMBNAILS_KEPT) {
    const [[oldest, unused]] = thumbnails;
    thumbnails.delete(oldest);
    unused.then(URL.revokeObjectURL, () => {});
  }
  return url;
}
