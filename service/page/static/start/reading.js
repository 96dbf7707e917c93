// How a file's columns were read, and the options that correct it.

import { folded } from "../ui/blocks.js";
import { fill, h, unfold } from "../ui/dom.js";
import { countInput, field, form, select, submit, valuesOf } from "../ui/forms.js";
import { cellText } from "../ui/item.js";

/** @type {Record<Wire<"Column">["kind"], string>} */
const KINDS = {
  text: "Text",
  number: "Number",
  category: "Category",
  date: "Date",
  vector: "Vector",
  image: "Picture",
  file: "Original file",
  id: "Id",
  answer: "Answer (hidden)",
  ignored: "Not learned from",
};
/** @type {Record<NonNullable<Wire<"UploadForm">["format"]>, string>} */
const FORMATS = {
  csv: "CSV or TSV",
  excel: "Excel",
  json: "JSON",
  jsonl: "JSON Lines",
  parquet: "Parquet",
  text: "Plain text",
  ris: "RIS",
  nbib: "PubMed .nbib",
  bibtex: "BibTeX",
  wos: "Web of Science",
  fasttext: "fastText",
  npy: "NumPy .npy",
  npz: "SciPy .npz",
  svmlight: "SVMlight",
  pictures: "A picture in each file",
  documents: "A document in each file",
};
const FIRST_COLUMNS = 20;
const EXAMPLE_CHARACTERS = 200;

export class ReadingForm {
  /** Whether anything was changed since the file was read. */
  changed = false;
  /** @type {Map<string, string>} */
  #kinds = new Map();
  #columns = h("div");
  #remedy = h("div");
  #options = folded("Reading options", optionFields());
  #again = h("div", { class: "actions", hidden: true }, submit("Read the file again", ""));

  /** @param {() => Promise<unknown>} read */
  constructor(read) {
    this.element = form("stack", read, this.#remedy, this.#columns, this.#options, this.#again);
    this.element.addEventListener("input", () => this.#setChanged(true));
    // These options can rename the columns, and a kind for an unknown column is refused.
    this.#options.addEventListener("input", ({ target }) => {
      const renames = ["format", "encoding", "delimiter", "header", "sheet"];
      if (renames.includes(/** @type {HTMLInputElement} */ (target).name)) this.#kinds.clear();
    });
  }

  /** The fields of the upload. */
  options() {
    const columns = JSON.stringify(Object.fromEntries(this.#kinds));
    return { ...valuesOf(this.element), columns, start_early: "true" };
  }

  /** @param {Wire<"Column">[]} columns @param {Wire<"Item">[]} examples */
  show(columns, examples) {
    const list = h("ul", { class: "columns" });
    const more = h("div");
    const showMatching = (/** @type {string} */ part) => {
      const matching = columns.filter(({ name }) =>
        name.toLowerCase().includes(part.toLowerCase()),
      );
      fill(list);
      fill(
        more,
        unfold(list, matching, (column) => this.#row(column, examples), FIRST_COLUMNS),
      );
    };
    const finder = h("input", {
      type: "search",
      placeholder: "Find a column",
      "aria-label": "Find a column",
    });
    finder.addEventListener("input", (event) => {
      event.stopPropagation(); // it changes nothing about the reading
      showMatching(finder.value);
    });
    finder.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
    showMatching("");
    fill(this.#remedy);
    fill(this.#columns, columns.length > FIRST_COLUMNS && finder, list, more);
    this.#setChanged(false);
  }

  /** A file that was refused for one column has no list of columns to correct it in. @param {string} refusal */
  offerRemedy(refusal) {
    const [, , name] = /(?:column|id in) (['"])(.+?)\1.* in `columns`/i.exec(refusal) ?? [];
    if (!name) return fill(this.#remedy);
    const numbering = refusal.includes("number the rows");
    const choice = select({}, KINDS, numbering ? "ignored" : "text");
    const retry = submit(numbering ? "Number the rows instead" : "Read it so");
    retry.addEventListener("click", () => this.#kinds.set(name, choice.value));
    fill(
      this.#remedy,
      h("div", { class: "actions bottom" }, field(`Kind of ${name}`, choice), retry),
    );
  }

  /** For a file that could not be read at all. */
  showOptions() {
    this.#options.open = true;
    this.#setChanged(true);
  }

  /** @param {Wire<"Column">} column @param {Wire<"Item">[]} examples */
  #row(column, examples) {
    const { name, kind } = column;
    const choice = select(
      { "aria-label": `Kind of ${name}` },
      KINDS,
      this.#kinds.get(name) ?? kind,
    );
    choice.addEventListener("input", () => this.#kinds.set(name, choice.value));
    const cells = examples.map(({ id, data }) =>
      kind === "id" ? id : cellText(data[name], column).slice(0, EXAMPLE_CHARACTERS),
    );
    const hidden = kind !== "id" && !Object.hasOwn(examples[0].data, name);
    return h(
      "li",
      {},
      h("b", {}, h("bdi", {}, name)),
      h(
        "span",
        { class: "examples", dir: "auto" },
        hidden ? "Kept from labelers and from the model" : cells.join("  ·  "),
      ),
      choice,
    );
  }

  /** @param {boolean} changed */
  #setChanged(changed) {
    this.changed = changed;
    this.#again.hidden = !changed;
  }
}

function optionFields() {
  const choose = (/** @type {string} */ name, /** @type {Record<string, string>} */ choices) =>
    select({ name }, { "": "Automatic", ...choices }, "");
  const type = (/** @type {string} */ name) =>
    h("input", { name, placeholder: "Automatic", autocapitalize: "none" });
  return h(
    "div",
    { class: "fields" },
    field("Format", choose("format", FORMATS)),
    field("Encoding", type("encoding"), "Such as utf-8 or cp1252."),
    field("Delimiter", type("delimiter"), "One character, or “tab”."),
    field(
      "Header",
      countInput({ name: "header", min: 0, placeholder: "Automatic" }),
      "Its line number; 0 for none.",
    ),
    field(
      "Quotes",
      choose("quotes", { true: "Enclose cells (true)", false: "Are plain text (false)" }),
    ),
    field("Decimal", choose("decimal", { ".": "Point: 1.5", ",": "Comma: 1,5" })),
    field("Date order", choose("date_order", { dmy: "Day first (dmy)", mdy: "Month first (mdy)" })),
    field("Sheet", type("sheet"), "Of an Excel workbook."),
    field("First index", choose("first_index", { 0: "0", 1: "1" }), "Of an SVMlight file."),
    field(
      "Repeated references",
      select({ name: "merge_references" }, { "": "Merge", false: "Keep apart" }),
      "By DOI, or by title and year.",
    ),
    field(
      "Sentence embeddings",
      select({ name: "embeddings" }, { "": "Off", true: "On" }),
      "Slower to import. The server needs the embeddings extra.",
    ),
    field(
      "Pictures",
      select({ name: "pixels" }, { "": "Pretrained network", true: "Coarse pixels" }),
      "Pixels need no PyTorch, but give a far weaker model.",
    ),
  );
}
