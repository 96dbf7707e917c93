// Rows that were answered before a tag was added, those on which it is likeliest first.

import { recordRow } from "../lists/rows.js";
import { note, panel } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { chance, count } from "../ui/format.js";
import { errorLine, field, reporting, select } from "../ui/forms.js";
import { bindKeys, keyButton } from "../ui/keys.js";
import { sessionLink } from "../ui/navigation.js";

/** @import { Scope } from "../session/screen.js" */

/** Above the desk, once a tag has been added. @param {Scope} scope */
export function unknownNote({ api, me, session }) {
  if (!session.tags.length || me.role !== "admin") return null;
  if (!session.class_changes.some(({ kind }) => kind === "add")) return null;
  const element = h("div");
  const show = (/** @type {Wire<"OpenTags">} */ { tag, counts }) => {
    const link = h("a", { href: sessionLink(session.id, "review") }, "Check the likeliest");
    const rows = count(counts[tag ?? ""] ?? 0, "answered row");
    fill(element, tag && note("info", `“${tag}” is unknown on ${rows}.`, link));
  };
  api.unknown({ limit: 0 }).then(show, () => {}); // the desk reports a server that is away
  return element;
}

/** @param {Scope} scope */
export async function unknownPanel(scope) {
  if (!scope.session.tags.length) return null;
  const first = await scope.api.unknown({ wait: 5 });
  if (!first.tag) return null;
  const [list, error] = [h("ul", { class: "rows" }), errorLine()];
  const tags = select({}, [], "");
  const show = (/** @type {Wire<"OpenTags">} */ { tag, counts, items }) => {
    const options = Object.entries(counts).map(([name, rows]) =>
      h("option", { value: name, selected: name === tag }, `${name} (${count(rows, "row")})`),
    );
    fill(tags, options);
    fill(list, tag && items.map((item) => openRow(scope, tag, item)));
  };
  const load = () =>
    reporting(error, async () =>
      show(await scope.api.unknown({ tag: tags.value || null, wait: 5 })),
    );
  tags.addEventListener("change", load);
  show(first);
  return panel(
    "Tags that are unknown",
    "These rows were answered without this tag in view, so it counts as neither there nor absent. The likeliest come first, and you can stop when they run dry.",
    field("Tag", tags),
    list,
    h("div", { class: "actions" }, h("button", { onclick: load }, "Next rows")),
    error,
  );
}

/** @param {Scope} scope @param {string} tag @param {Wire<"OpenTag">} item */
function openRow(scope, tag, item) {
  const status = h("span", { role: "status" });
  const answer = (/** @type {boolean} */ applies) => async () => {
    [yes.ariaPressed, no.ariaPressed] = [`${applies}`, `${!applies}`];
    status.textContent = "Saving…";
    /** @type {HTMLElement?} */ (row.nextElementSibling)?.focus();
    const said = {
      label: `${applies ? "" : "not "}${tag}`,
      tags: applies ? [tag] : [],
      among: [tag],
    };
    const saved = await scope.save({ kind: "correction", itemId: item.id, ...said });
    status.textContent = saved ? "Saved" : "Not saved";
  };
  const yes = keyButton("Y", "Applies", "pick", answer(true));
  const no = keyButton("N", "Does not", "pick", answer(false));
  const likelihood = item.probability !== null && `${chance(item.probability)} likely`;
  const row = recordRow(scope, item, [likelihood, chip([], item.label), status]);
  row.append(h("div", { class: "picks" }, yes, no));
  bindKeys(row, { y: answer(true), n: answer(false) });
  return row;
}
