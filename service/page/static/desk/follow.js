// Keeping what stands above the item up to date.

/** @import { Feed } from "./feed.js" */

const REFRESH_MS = 1500;

/**
 * Loads now, and again after the feed changes, but seldom enough not to slow the labeling.
 * @param {Feed} feed
 * @param {AbortSignal} signal
 * @param {() => Promise<boolean>} load Resolves to whether more news is due.
 */
export function follow(feed, signal, load) {
  let timer = 0;
  let loading = Promise.resolve(false);
  const run = async () => {
    await loading; // or a slow reply would replace a later one
    timer = 0;
    if (signal.aborted) return;
    // The feed itself reports a server that is away.
    loading = load().catch(() => false);
    if (await loading) schedule();
  };
  const schedule = () => (timer ||= setTimeout(run, REFRESH_MS));
  feed.addEventListener("change", schedule);
  run();
}
