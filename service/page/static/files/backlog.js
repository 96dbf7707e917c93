// How far the encoding of a folder's pictures is, while people label the first ones.

import { pause } from "../api/http.js";
import { renewSession } from "../session/watch.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";

/** @import { Scope } from "../session/screen.js" */

const CHECK_SECONDS = 2;

/** @param {Scope} scope */
export function backlogBar(scope) {
  if (!scope.pool?.waiting) return null;
  const element = h("div", { class: "import-progress backlog" });
  const follow = async (/** @type {Wire<"Pool">} */ pool) => {
    const total = pool.rows + pool.waiting;
    while (pool.waiting && !scope.signal.aborted) {
      fill(
        element,
        h("span", {}, `Encoding ${count(pool.waiting, "more picture")}. You can label meanwhile.`),
        h("progress", { value: 1 - pool.waiting / total, "aria-label": "Pictures encoded" }),
      );
      await pause(CHECK_SECONDS);
      pool = await scope.rows.pool().catch(() => pool); // the next look may do
      if (pool.revision > scope.revision) await renewSession(scope).catch(() => {});
    }
    element.remove();
  };
  follow(scope.pool);
  return element;
}
