// The classes of a new session: a name and a description for each.

import { MOST_KEYED } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { nameInput } from "../ui/forms.js";

/** @typedef {{name: HTMLInputElement, description: HTMLInputElement}} Entry */

/** Of two classes, the second is the one whose precision and recall lead. */
const PAIR = [
  { caption: "The usual class", example: "such as ham" },
  { caption: "The class to find", example: "such as spam" },
];

const SCREENING = ["excluded", "included"];

export class ClassList {
  /** Whether the user has changed the names, which a proposal must then leave alone. */
  edited = false;
  /** @type {Entry[]} */
  #entries = [];
  #goal = "classify";
  #list = h("ol", { class: "class-list" });
  #add = h(
    "button",
    { type: "button", onclick: () => this.#insert(this.#entries.length, [""]) },
    "Add a class",
  );
  #hint = h("small");
  element = h(
    "div",
    { class: "stack" },
    this.#list,
    h("div", { class: "actions" }, this.#add, this.#hint),
  );

  constructor() {
    this.propose(["", ""]);
  }

  /** @param {string[]} names @param {Record<string, string>} [descriptions] */
  propose(names, descriptions = this.values().descriptions) {
    if (this.edited) return;
    const known = new Map(Object.entries(descriptions));
    this.#entries = names.map((name) => this.#entry(name, known.get(name)));
    this.#draw();
  }

  /** Finding takes two classes, and starts from a description of the second. @param {string} goal */
  setGoal(goal) {
    this.#goal = goal;
    const finding = goal === "find";
    const { classes } = this.values();
    if (finding && !classes.some(Boolean)) this.propose(SCREENING);
    else if (!finding && String(classes) === String(SCREENING)) this.propose(["", ""]);
    this.#draw();
  }

  values() {
    const pairs = this.#entries.map(({ name, description }) => [
      name.value.trim(),
      description.value.trim(),
    ]);
    return {
      classes: pairs.map(([name]) => name),
      descriptions: Object.fromEntries(pairs.filter(([, text]) => text)),
    };
  }

  focus() {
    this.#entries[0].name.focus();
  }

  /** @param {string} value @returns {Entry} */
  #entry(value, about = "") {
    const name = nameInput({ value, oninput: () => (this.edited = true) });
    const description = h("input", {
      value: about,
      maxlength: 5000,
      dir: "auto",
    });
    const entry = { name, description };
    name.addEventListener("paste", (event) => {
      const lines = (event.clipboardData?.getData("text") ?? "")
        .split(/[\r\n]+/)
        .filter((line) => line.trim());
      if (lines.length < 2) return;
      event.preventDefault();
      const place = this.#entries.indexOf(entry);
      this.#entries = this.#entries.filter(
        (each, at) => at < place || (each !== entry && each.name.value),
      );
      this.#insert(place, lines);
    });
    return entry;
  }

  /** @param {number} place @param {string[]} lines Each a name, and after a tab its description, as a spreadsheet copies them. */
  #insert(place, lines) {
    const entries = lines
      .map((line) => line.split("\t"))
      .map(([name, about]) => this.#entry(name, about));
    this.#entries.splice(place, 0, ...entries);
    this.edited = true;
    this.#draw();
    entries.at(-1)?.name.focus();
  }

  /** @param {number} place */
  #remove(place) {
    this.#entries.splice(place, 1);
    this.edited = true;
    this.#draw();
    this.#add.focus();
  }

  #draw() {
    const [tagging, finding] = [this.#goal === "tag", this.#goal === "find"];
    const pair = !tagging && this.#entries.length <= PAIR.length;
    while (pair && this.#entries.length < PAIR.length) this.#entries.push(this.#entry(""));
    const rows = this.#entries.map(({ name, description }, place) => {
      const { caption, example } = pair
        ? PAIR[place]
        : { caption: `${tagging ? "Tag" : "Class"} ${place + 1}`, example: "Its name" };
      name.placeholder = example;
      description.placeholder =
        finding && place === 1
          ? "Describe what you are looking for"
          : "What belongs in it (optional)";
      description.ariaLabel = `Description ${place + 1}`;
      const remove = {
        type: "button",
        class: "quiet",
        "aria-label": `Remove number ${place + 1}`,
        onclick: () => this.#remove(place),
      };
      return h(
        "li",
        { class: `tone-${place % MOST_KEYED}` },
        h("label", { class: "field" }, h("span", {}, caption), name),
        description,
        !pair && this.#entries.length > 1 && h("button", remove, "✕"),
      );
    });
    fill(this.#list, rows);
    this.#hint.textContent = `${pair ? "" : `There are ${rows.length}. `}You can also paste a list, one name on each line.`;
    this.#add.textContent = tagging ? "Add a tag" : "Add a class";
    this.#add.hidden = this.#hint.hidden = finding;
  }
}
