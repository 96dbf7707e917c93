// Above the item: labeled rows that have changed much since.

import { onRowsChanged } from "../session/changes.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { sessionLink } from "../ui/navigation.js";

/** @import { Scope } from "../session/screen.js" */

/** The count is of everyone's labels, which only an admin can go through. @param {Scope} scope */
export function editedNote(scope) {
  if (scope.me.role !== "admin") return null;
  const element = h("div");
  const show = () => {
    const { id, edited } = scope.session;
    const link = h("a", { href: sessionLink(id, "review") }, "Look again");
    const message = `${count(edited, "row")} changed much after being labeled.`;
    fill(element, edited > 0 && note("info", message, link));
  };
  onRowsChanged(scope, show);
  show();
  return element;
}
