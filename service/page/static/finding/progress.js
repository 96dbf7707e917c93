// Above the item, with the goal `find`: how many are found, and how many may remain.

import { follow } from "../desk/follow.js";
import { sessionNotes, troublesOf } from "../model/notes.js";
import { renewSession } from "../session/watch.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { atMost, count, whole } from "../ui/format.js";
import { sessionLink } from "../ui/navigation.js";
import { prose } from "../ui/prose.js";
import { smallCurve } from "./curve.js";

/**
 * @import { Feed } from "../desk/feed.js"
 * @import { Scope } from "../session/screen.js"
 */

/** @param {Scope} scope @param {Feed} feed */
export function findingProgress(scope, feed) {
  const tally = h("div", { class: "tally" }, h("p", { class: "counter" }, h("b", {}, "…")));
  const notes = h("div", { class: "stack", role: "status" });
  const link = (/** @type {string} */ text) =>
    h("a", { href: sessionLink(scope.session.id, "progress") }, text);
  let noted = "";
  follow(feed, scope.signal, async () => {
    const [finding] = await Promise.all([scope.api.finding(scope.annotator), renewSession(scope)]);
    const { found, read, rows, remaining, stop, check, owed } = finding;
    const left = check?.status === "open" ? check.size - check.answered : 0;
    const why =
      (owed > 0 && `Your vote is due on ${count(owed, "row")}.`) ||
      (left > 0 && `A random check has ${count(left, "row")} to go.`) ||
      (feed.offer?.status === "ok" && feed.offer.reason);
    fill(
      tally,
      h(
        "p",
        { class: "counter" },
        h("b", {}, whole(found)),
        " found",
        smallCurve(finding),
        `${whole(read)} of ${whole(rows)} read`,
      ),
      h(
        "p",
        { class: "hint" },
        link(`${atMost(remaining)} may remain`),
        why && h("span", {}, prose(why)),
      ),
      h("progress", { value: read, max: rows, "aria-label": "Rows read" }),
    );
    const news = JSON.stringify([stop, troublesOf(scope.session)]);
    if (news !== noted) {
      const advice =
        stop &&
        note("good", "You can stop reading: the target is probably met.", link("See the evidence"));
      fill(notes, sessionNotes(scope), advice);
    }
    noted = news;
    return scope.session.fit_due;
  });
  return h("div", { class: "progress" }, tally, notes);
}
