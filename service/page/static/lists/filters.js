// The filters that narrow all of Review's lists at once.

import { h } from "../ui/dom.js";
import { select, valuesOf } from "../ui/forms.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @typedef {{q?: string, label?: string, annotator?: string}} Filters
 */

const TYPING_PAUSE_MS = 250;

/** @param {Scope} scope @param {string[]} annotators @param {(filters: Filters) => void} onChange */
export function filterBar({ session, nameOf, signal }, annotators, onChange) {
  const bar = h(
    "form",
    { class: "filters", role: "search" },
    h("input", {
      name: "q",
      type: "search",
      maxlength: 200,
      dir: "auto",
      placeholder: "Search these lists",
      "aria-label": "Search these lists",
    }),
    select({ name: "label", "aria-label": "Filter by class" }, [
      ["", session.tags.length ? "Any tag" : "Any class"],
      ...session.classes.map((name) => [name, name]),
    ]),
    annotators.length > 1 &&
      select({ name: "annotator", "aria-label": "Filter by annotator" }, [
        ["", "Anyone"],
        ...annotators.map((annotator) => [annotator, nameOf(annotator)]),
      ]),
  );
  let timer = 0;
  bar.addEventListener("submit", (event) => event.preventDefault());
  bar.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || onChange(valuesOf(bar)), TYPING_PAUSE_MS);
  });
  return bar;
}
