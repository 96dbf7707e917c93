// The warning that the last addition differs from what the model knew.

import { onRowsChanged } from "../session/changes.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { sessionLink } from "../ui/navigation.js";
import { loadDrift } from "./api.js";

/** @import { Scope } from "../session/screen.js" */

/** It stays until an audit has measured those rows. @param {Scope} scope */
export function driftNote(scope) {
  if (scope.me.role !== "admin") return null;
  const element = h("div", { role: "status", hidden: true });
  const show = async () => {
    const last = (await loadDrift(scope, 1)).additions.at(0);
    const link = h("a", { href: sessionLink(scope.session.id, "drift") }, "See how");
    const drift = last?.drift?.alarm && !last.audits.length && last.drift;
    fill(element, drift && note("warning", drift.message, link));
    element.hidden = !drift;
  };
  const look = () => scope.session.pool_revision > 0 && show().catch(() => {}); // the view reports
  onRowsChanged(scope, look);
  look();
  return element;
}
