// Telling a view that the pool's rows have changed. It follows in place, so nothing typed is lost.

/**
 * @import { Scope } from "./screen.js"
 * @typedef {object} Change
 * @property {boolean} own Whether it was made in this view, which then says what it was.
 * @property {string} [itemId]
 * @property {boolean} [removed]
 * @property {Wire<"Item">["data"]} [data]
 */

/** While one is under way, a new revision is not taken for another person's. */
let ownChanges = 0;

/** @param {Scope} scope @param {(change: Change) => unknown} listener */
export function onRowsChanged({ signal }, listener) {
  const relay = async (/** @type {any} */ { detail }) => listener(detail);
  addEventListener("rows", relay, { signal });
}

/** Tells of others' changes, once `scope.session` has been renewed. @param {Scope} scope */
export async function noticeChanges(scope) {
  const isBehind = () => !ownChanges && scope.session.pool_revision > scope.revision;
  if (!isBehind()) return;
  const revision = scope.session.pool_revision;
  scope.pool &&= await scope.rows.pool();
  if (isBehind()) announce(scope, revision, { own: false });
}

/** @param {Scope} scope @param {() => Promise<unknown>} action @param {Omit<Change, "own">} [what] */
export async function changeRows(scope, action, what) {
  ownChanges++;
  try {
    await action();
    const [{ pool_revision, distinct_rows, edited }, pool] = await Promise.all([
      scope.api.info(),
      scope.rows.pool(),
    ]);
    Object.assign(scope.session, { pool_revision, distinct_rows, edited });
    scope.pool = pool;
    // Any revision beyond ours is another person's, and is left to be noticed.
    announce(scope, Math.min(pool_revision, scope.revision + 1), { ...what, own: true });
  } finally {
    ownChanges--;
  }
}

/** @param {Scope} scope @param {number} revision @param {Change} detail */
function announce(scope, revision, detail) {
  scope.revision = revision;
  dispatchEvent(new CustomEvent("rows", { detail }));
}
