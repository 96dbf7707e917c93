// A box to try the model on a new row.

import { request } from "../api/http.js";
import { pictureField } from "../files/trial.js";
import { note, panel } from "../ui/blocks.js";
import { fill, h, unfold } from "../ui/dom.js";
import { explanation } from "../ui/explanation.js";
import { asPercent } from "../ui/format.js";
import { field, form, submit } from "../ui/forms.js";

/** @import { Scope } from "../session/screen.js" */

const FIRST_FIELDS = 24;
const NOVEL = 0.95;

/** @param {Scope} scope @param {() => Wire<"ModelInfo">} shown The model on screen. */
export async function trial({ api, columns, me, session, signal }, shown) {
  const options = { query: { limit: 1 }, token: api.token, signal };
  const example =
    me.role === "reader"
      ? {}
      : (await request("GET", `pools/${session.pool_id}/items`, options)).items[0].data;
  /** By column; a field keeps what was typed when another model is shown. @type {Map<string, ReturnType<typeof cell>>} */
  const cells = new Map();
  const [fields, result] = [h("div"), h("div", { class: "stack", role: "status" })];
  /** As the file writes it, which is how the server reads what is typed. */
  const written = (/** @type {Wire<"InputColumn">} */ { name }) => {
    const [column, value] = [columns.find((each) => each.name === name), example[name]];
    if (column?.kind !== "number" || value == null) return String(value ?? "");
    return (column.percent ? asPercent(value) : String(value)).replace(".", column.decimal ?? ".");
  };
  const inUse = () =>
    shown().columns.map((column) => {
      const made =
        cells.get(column.name) ??
        (column.kind === "image"
          ? pictureField(column.name)
          : cell(column, example[column.name], written(column), cells.size));
      cells.set(column.name, made);
      return made;
    });
  const showFields = () => {
    const grid = h("div", { class: "fields compact" });
    fill(
      fields,
      grid,
      unfold(grid, inUse(), ({ element }) => element, FIRST_FIELDS),
    );
  };

  let tried = false;
  const predict = async () => {
    fill(result);
    tried = true;
    let id, prediction;
    do {
      const row = Object.fromEntries(
        await Promise.all(inUse().map(async ({ name, read }) => [name, await read()])),
      );
      prediction = await api.explain(row, (id = shown().id));
    } while (id !== shown().id);
    fill(
      result,
      explanation(prediction, session.classes),
      noveltyNote(prediction),
      shown().columns.map((column) => cells.get(column.name)?.warning(column)),
    );
  };
  const box = form("stack", predict, fields, h("div", { class: "actions" }, submit("Predict", "")));
  box.addEventListener("input", () => fill(result));
  showFields();
  const followModel = () => {
    showFields();
    if (tried) box.requestSubmit();
  };
  return { element: panel("Try a row", null, box, result), followModel };
}

/** @param {Wire<"Prediction">} prediction */
function noveltyNote({ novelty }) {
  if (novelty === null) return null;
  const text = `Its novelty is ${novelty.toFixed(2)}`;
  return novelty > NOVEL
    ? note("warning", `${text}: it is unlike the rows that the model knows.`)
    : h("small", {}, `${text}, of at most 1.`);
}

/** A text starts empty, and any other cell as in the example. @param {Wire<"InputColumn">} column @param {unknown} example @param {string} written @param {number} number */
function cell({ name, kind, width, categories }, example, written, number) {
  const list =
    categories &&
    h(
      "datalist",
      { id: `categories-${number}` },
      categories.map((value) => h("option", { value })),
    );
  const input =
    kind === "text"
      ? h("textarea", { rows: 2, dir: "auto", placeholder: "Type or paste a text" })
      : kind === "vector"
        ? h(
            "textarea",
            { rows: 3, class: "code", placeholder: `[${width} numbers]` },
            example ? JSON.stringify(example) : "",
          )
        : h("input", { value: written, dir: "auto", list: list?.id });
  const read = () => {
    // As text, 1.125 could be read as 1125.
    if (kind === "number" && input.value === written) return example ?? null;
    return input.value && kind === "vector" ? parseVector(name, input.value) : input.value || null;
  };
  const warning = (/** @type {Wire<"InputColumn">} */ { categories }) => {
    const typed = input.value.trim();
    if (
      !typed ||
      !categories ||
      categories.some((known) => known.toLowerCase() === typed.toLowerCase())
    )
      return null;
    return note(
      "warning",
      `The model does not know “${typed}” as a value of ${name}, so it counts for nothing.`,
    );
  };
  const element = field(name, input);
  if (list) element.append(list);
  return { name, element, read, warning };
}

/** @param {string} name @param {string} text */
function parseVector(name, text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`Write ${name} as numbers in brackets, such as [0.5, 2].`);
  }
}
