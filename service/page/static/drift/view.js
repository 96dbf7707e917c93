// Drift: whether added rows are like those that the model knew, and what to do if not.

import { startAudit } from "../audit/start.js";
import { recordRow, withItems } from "../lists/rows.js";
import { onRowsChanged } from "../session/changes.js";
import { linkButton, note, panel, section, state, table } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { percent, when } from "../ui/format.js";
import { form, submit } from "../ui/forms.js";
import { refresh, sessionLink } from "../ui/navigation.js";
import { loadDrift } from "./api.js";
import { driftChart } from "./chart.js";
import { suggestionsPanel } from "./suggestions.js";

/** @import { Scope } from "../session/screen.js" */

const MOST_ADDITIONS = 60;

/** @param {Scope} scope */
export async function driftView(scope) {
  const [{ additions, next_cursor }, suggestions] = await Promise.all([
    loadDrift(scope, MOST_ADDITIONS),
    suggestionsPanel(scope),
  ]);
  const alarmed = additions.find(({ drift }) => drift?.alarm);
  onRowsChanged(scope, refresh);
  const history = additions.length
    ? panel(
        next_cursor ? `The last ${MOST_ADDITIONS} additions` : "Additions",
        "Each is compared with the rows that the live model knew. An audit’s figure is for all the additions that it covers, together.",
        !alarmed && additions[0].drift && note("good", additions[0].drift.message),
        driftChart(additions.toReversed()),
      )
    : h(
        "div",
        { class: "panel" },
        state(
          "No rows have been added yet",
          "Each addition will be compared with the rows that the model knew.",
          linkButton(sessionLink(scope.session.id, "settings"), "Add rows"),
        ),
      );
  return h(
    "div",
    { class: "page medium" },
    history,
    suggestions,
    alarmed?.drift && (await alarmPanel(scope, alarmed, alarmed.drift)),
  );
}

/** @param {Scope} scope @param {Wire<"DriftEntry">} entry @param {Wire<"Drift">} drift */
async function alarmPanel(scope, { addition_id, name, created_at }, drift) {
  const { id, goal } = scope.session;
  const named = drift.item_ids.map((item_id) => ({ item_id }));
  const rows = (await withItems(scope.api, named)).map(([, item]) => recordRow(scope, item, null));
  const audit = () => startAudit(scope, { since_addition: addition_id });
  return panel(
    "The last alarm",
    h("bdi", {}, `${name}, ${when(created_at)}`),
    note("warning", drift.message),
    h(
      "div",
      { class: "actions" },
      linkButton(sessionLink(id), "Label rows", "primary"),
      goal !== "find" && form("", audit, submit("Audit the rows since then", "")),
    ),
    termTable(scope, "New words", drift.words),
    termTable(scope, "New values", drift.values),
    rows.length > 0 && section("The most novel rows", null, h("ul", { class: "rows" }, rows)),
  );
}

/** @param {Scope} scope @param {string} title @param {Wire<"Term">[]} terms */
function termTable({ columns }, title, terms) {
  const texts = columns.filter(({ kind }) => kind === "text").map(({ name }) => name);
  const rows = terms.map(({ column, value, share, known_share }) => [
    h("bdi", {}, `${texts}` === column ? value : `${column}: ${value}`),
    percent(share),
    percent(known_share),
  ]);
  const headings = ["Found", "In added rows", "In known rows"];
  return terms.length > 0 && section(title, null, table(title, headings, rows));
}
