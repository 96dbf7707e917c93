// Who labels a session, how they agree, and who has access.

import { openDialog, panel, table } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { brief, count, percent, when, whole } from "../ui/format.js";
import { form, submit } from "../ui/forms.js";
import { refresh } from "../ui/navigation.js";
import { accessPanel } from "./access.js";
import { credit, marked } from "./credit.js";

/** @import { Scope } from "../session/screen.js" */

/** @param {Scope} scope */
export async function teamView(scope) {
  const work = h("div", { class: "stack" });
  let shown = "";
  const renew = async () => {
    const { api } = scope;
    const [agreement, members, names] = await Promise.all([
      api.agreement(),
      api.members(),
      api.names(),
    ]);
    if (shown === (shown = JSON.stringify([agreement, members, [...names]]))) return;
    const named = { ...scope, nameOf: (/** @type {string} */ key) => names.get(key) ?? key };
    fill(work, annotators(named, agreement), withdrawals(named, agreement, members));
    access.showMembers(members);
  };
  const access = accessPanel(scope, renew);
  await renew();
  // People join and answer meanwhile. A failure to ask is left to the next time.
  addEventListener("session", () => renew().catch(() => {}), { signal: scope.signal });
  return h("div", { class: "page medium" }, work, access.element);
}

/** @param {Scope} scope @param {Wire<"Agreement">} agreement */
function annotators(scope, { annotators }) {
  if (!annotators.length) return panel("Annotators", "Nobody has an answer here yet.");
  const rows = annotators.map((tally) => {
    const {
      annotator,
      labels,
      skips,
      rulings,
      compared,
      agreement,
      seconds_per_answer,
      last_answer_at,
    } = tally;
    const withdraw = {
      class: "link beneath",
      "aria-label": `Withdraw the answers of ${scope.nameOf(annotator)}`,
      onclick: () => confirmWithdrawal(scope, tally),
    };
    return [
      [credit(scope, tally), h("button", withdraw, "Withdraw…")],
      [whole(labels), rulings > 0 && h("small", {}, ` and ${count(rulings, "ruling")}`)],
      whole(skips),
      agreement === null ? "–" : `${percent(agreement, 0)} of ${whole(compared)}`,
      seconds_per_answer === null
        ? "–"
        : `${brief(Number(seconds_per_answer.toPrecision(2)))}\u00a0s`,
      last_answer_at === null ? "–" : when(last_answer_at),
    ];
  });
  return panel(
    "Annotators",
    "Agreement is with the label that other people gave the same item, rulings aside. Pace is the usual time for an answer.",
    table("Annotators", ["Name", "Labels", "Skips", "Agreement", "Pace", "Last"], rows),
  );
}

/** @param {Scope} scope @param {Wire<"AnnotatorTally">} tally */
function confirmWithdrawal({ api, nameOf }, { annotator, source, labels, skips, rulings }) {
  const ruled = rulings ? `, ${count(rulings, "ruling")}` : "";
  const effect = `This takes back the ${count(labels, "label")}${ruled} and ${count(skips, "skip")} of ${nameOf(annotator)}. The model is fitted without them, and their rows are asked again. You can restore them here.`;
  const withdraw = () => api.withdrawAll(annotator, source).then(refresh);
  openDialog(
    "Withdraw all their answers?",
    form("stack", withdraw, h("p", {}, effect), submit("Withdraw", "danger")),
  );
}

/** @param {Scope} scope @param {Wire<"Agreement">} agreement @param {Wire<"Member">[]} members */
function withdrawals({ api, nameOf }, { withdrawn }, members) {
  const programs = new Set(members.filter(({ program }) => program).map((m) => m.annotator));
  const entries = Object.entries(withdrawn).map(([annotator, answers]) =>
    h(
      "li",
      {},
      h(
        "span",
        {},
        marked(nameOf(annotator), programs.has(annotator)),
        h("small", {}, ` ${count(answers, "answer")}`),
      ),
      form("", () => api.restoreAll(annotator).then(refresh), submit("Restore", "")),
    ),
  );
  return (
    entries.length > 0 &&
    panel(
      "Withdrawn",
      "These count for nothing until you restore them.",
      h("ul", { class: "entries" }, entries),
    )
  );
}
