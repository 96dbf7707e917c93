// The model as one SQL query.

import { saveFile } from "../session/downloads.js";
import { panel } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { checkbox, field, form, nameInput, select, submit } from "../ui/forms.js";

/** @import { Scope } from "../session/screen.js" */

const DIALECTS = { postgresql: "PostgreSQL", sqlite: "SQLite" };
const KINDS = ["number", "date", "category", "vector"];

/** @param {Scope} scope @param {Wire<"Live">} live @param {Wire<"ModelInfo">} model */
export function sqlPanel({ api }, live, { id, plain, columns, guess_columns }) {
  const title = "Score in your database";
  if (!columns.some(({ kind }) => KINDS.includes(kind) || (plain && kind === "text")))
    return (
      columns.some(({ kind }) => kind === "text") &&
      panel(title, "To score texts with one SQL query, start a session with “A plain model”.")
    );
  const download = async (/** @type {Record<string, string>} */ values) =>
    saveFile(await api.file("/model/sql", { ...values, model_id: id }));
  return panel(
    title,
    "One SQL query puts this model’s predictions beside the rows of a table with the same columns.",
    form(
      "stack",
      download,
      field("Database", select({ name: "dialect" }, DIALECTS)),
      field("Table or view", nameInput({ name: "table" })),
      field("Schema", nameInput({ name: "schema", required: false }), "If it needs one."),
      live.model_id === id &&
        (live.max_novelty ?? 1) < 1 &&
        checkbox("Give novel rows a class too", { name: "max_novelty", value: 1 }),
      guess_columns.length > 0 &&
        checkbox("Score each row as if it had no guess", { name: "ignore_guesses", value: "true" }),
      h("div", { class: "actions" }, submit("Download SQL", "download")),
    ),
  );
}
