// What an audit measures where there are guesses, and the model's accuracy without them.

import { auditView } from "../audit/view.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { form, submit } from "../ui/forms.js";
import { rangeOf } from "./report.js";

/** @import { Scope } from "../session/screen.js" */

/** @param {Scope} scope */
export async function auditWithGuesses(scope) {
  const view = await auditView(scope);
  if (!scope.session.guess_columns.length) return view;
  const result = h("span", { role: "status" });
  const measure = async () => {
    const { accuracy, answers } = await scope.api.modelAlone();
    fill(result, `Alone, it is right on ${rangeOf(accuracy)}, by ${count(answers, "answer")}.`);
  };
  const meaning =
    "A model that has learned from guesses is measured with each row’s guess, as in an export.";
  const button = scope.me.role === "admin" && form("", measure, submit("Measure it alone", ""));
  view.prepend(note("info", meaning, result, button));
  return view;
}
