// The start screen's offer of the tags that a file has already.

import { request } from "../api/http.js";
import { tokenFor } from "../api/identity.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { errorLine, field, reporting, select } from "../ui/forms.js";

/** @import { ClassList } from "../start/classes.js" */

const FLAGS = "\0"; // no column has this name

/** @param {ClassList} names @param {(column: string) => unknown} onChoice */
export function tagOffer(names, onChoice) {
  const [element, error] = [h("div"), errorLine()];
  let source = select({}, [], "");
  let turns = 0;

  /** @param {Wire<"Pool">} pool */
  const show = (pool) =>
    reporting(error, async () => {
      const turn = ++turns;
      fill(element, error);
      /** @type {Wire<"FoundTags">} */
      const { columns, flags } = await request("GET", `pools/${pool.id}/tags`, {
        token: tokenFor(),
      });
      if (turn !== turns) return;
      const found = new Map(Object.entries(columns));
      if (flags.length > 1) found.set(FLAGS, flags);
      const options = [...found].map(([column, tags]) => [
        column,
        column === FLAGS
          ? `Start from ${count(tags.length, "column")} of yes and no, one for each tag`
          : `Start from the ${count(tags.length, "tag")} in “${column}”`,
      ]);
      const usual = found.has("sparseband_label") ? "sparseband_label" : "";
      source = select({}, [["", "Start with no answers"], ...options], usual);
      const propose = () => {
        const tags = found.get(source.value) ?? [...found.values()].at(0);
        if (tags) names.propose(tags);
        onChoice(source.value);
      };
      source.addEventListener("change", propose);
      propose();
      const hint = "A row whose cell is blank has no answer yet, and you will be asked about it.";
      fill(element, found.size > 0 && field("This file has tags already", source, hint), error);
    });
  /** Left out, the server takes the columns that are named for the tags. */
  const column = () => (source.value === FLAGS ? undefined : source.value || null);
  return { element, show, column };
}
