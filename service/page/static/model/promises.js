// What a threshold and a cut-off share: each is looked for, and then served or audited.

import { ApiError } from "../api/http.js";
import { downloadLink } from "../session/downloads.js";
import { note } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { errorLine, form, submit } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Child } from "../ui/dom.js"
 */

/**
 * @param {HTMLElement} result
 * @param {() => Promise<Child[]>} find
 * @param {string} refusal Shown if only an audit could make the promise.
 * @param {Child} offer Of that audit.
 */
export async function showPromise(result, find, refusal, offer) {
  fill(result);
  try {
    fill(result, ...(await find()), offer);
  } catch (error) {
    if (!(error instanceof ApiError && error.needsAudit)) throw error;
    fill(result, note("warning", refusal), offer);
  }
}

/** @param {Wire<"Threshold"> | Wire<"Routing">} found */
export function evidence({ labels, audit_answers }) {
  const audited = audit_answers ? ` and ${count(audit_answers, "audited row")}` : "";
  return `${count(labels, "cross-validated label")}${audited}`;
}

/** @param {Scope} scope @param {string} noun @param {string} model_id @param {Partial<Omit<Wire<"Pin">, "thresholds">>} rule */
export function uses(scope, noun, model_id, rule) {
  if (scope.me.role !== "admin") return null;
  const serve = async () => {
    await scope.api.pin(model_id, rule);
    const view = sessionLink(scope.session.id, "model");
    if (location.href.endsWith(view)) refresh();
    else location.assign(view);
  };
  const error = errorLine();
  const query = { format: "csv", model_id, ...rule };
  return [
    h(
      "div",
      { class: "actions" },
      form("", serve, submit(`Serve with this ${noun}`, "")),
      downloadLink(scope, error, { text: `CSV with this ${noun}`, path: "/export", query }),
    ),
    error,
  ];
}
