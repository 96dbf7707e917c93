// The question to ask of a pool: its classes, and the settings that most people leave alone.

import { guessOffer } from "../guesses/offer.js";
import { tagOffer } from "../tags/start.js";
import { folded } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import {
  checkbox,
  countInput,
  field,
  form,
  instructionsInput,
  nameInput,
  select,
  submit,
} from "../ui/forms.js";
import { areReferences } from "../ui/reference.js";
import { ClassList } from "./classes.js";
import { goalChoice } from "./goal.js";
import { classesFrom } from "./proposal.js";

const EXPORTED_LABELS = "sparseband_label";
const STRATEGIES = {
  adaptive: "Adaptive (fewest labels)",
  svm: "Support vector machine",
  zhang2018: "Zhang 2018 (two classes, fixed schedule)",
  random: "Random (a baseline)",
};
const KERNELS = { linear: "Linear", poly: "Polynomial", rbf: "RBF" };

/** @param {Wire<"SessionInfo">[]} sessions @param {(settings: object) => Promise<void>} start */
export function questionForm(sessions, start) {
  const classes = new ClassList();
  const seeding = h("div");
  const guesses = guessOffer(classes);
  const tags = tagOffer(classes, guesses.leaveOut);
  /** Its tags are looked for only once they are wanted. @type {Wire<"Pool"> | undefined} */
  let shown;
  const strategy = select({ name: "strategy" }, STRATEGIES);
  const sparsity = countInput({ name: "sparsity", placeholder: "Automatic" });
  const kernel = field("Kernel", select({ name: "kernel" }, KERNELS));
  const followStrategy = () => {
    kernel.hidden = strategy.value !== "svm";
    sparsity.required = strategy.value === "zhang2018";
    sparsity.placeholder = sparsity.required ? "Needed for this strategy" : "Automatic";
  };
  strategy.addEventListener("change", followStrategy);
  followStrategy();

  const plain = checkbox(
    "A plain model",
    { name: "plain" },
    "A scorecard of whole words and values, which you can add up by hand.",
  );
  const learning = h("fieldset", { class: "contents" }, field("Strategy", strategy), kernel, plain);
  const goal = goalChoice((chosen) => {
    classes.setGoal(chosen);
    learning.hidden = learning.disabled = chosen === "find"; // it ranks in a way of its own
    tags.element.hidden = !(seeding.hidden = chosen === "tag");
    if (seeding.hidden && shown) tags.show(shown);
  });

  const earlier = Object.fromEntries(
    sessions.map(({ id, name, labeled }) => [id, `${name} (${count(labeled, "label")})`]),
  );
  const reused = select({ name: "labels_session" }, { "": "No session", ...earlier }, "");
  reused.addEventListener("change", () => {
    const source = sessions.find(({ id }) => id === reused.value);
    if (source) classes.propose(source.classes, source.descriptions);
  });
  const element = form(
    "stack",
    (values) => {
      const settings = { ...settingsOf(classes.values(), values), guess_columns: guesses.values() };
      const asTags = { goal: undefined, classes: undefined, tags: settings.classes };
      return start(
        values.goal === "tag" ? { ...settings, ...asTags, labels_column: tags.column() } : settings,
      );
    },
    goal.element,
    classes.element,
    h("div", { class: "fields" }, goal.recall),
    seeding,
    tags.element,
    guesses.element,
    folded(
      "More settings",
      field("Instructions for labelers", instructionsInput()),
      h(
        "div",
        { class: "fields" },
        field(
          "Session name",
          nameInput({ name: "name", required: false, placeholder: "The file’s name" }),
        ),
        field(
          "Budget",
          countInput({ name: "budget", placeholder: "No limit" }),
          "Labeling ends at this many labels.",
        ),
        field(
          "Votes",
          countInput({ name: "votes", max: 25, placeholder: 1 }),
          "How many people label each item.",
        ),
        field("Most weights", sparsity, "Fewer are easier to read."),
        learning,
        sessions.length > 0 &&
          field("Reuse labels of", reused, "Each label follows its row, wherever that is now."),
      ),
    ),
    h("div", { class: "actions" }, submit("Start labeling")),
  );

  /** @param {Wire<"Pool">} pool @param {Wire<"Item">[]} items Its first ones. */
  const show = (pool, items) => {
    guesses.show((shown = pool), items);
    const answers = pool.columns
      .filter(({ kind }) => kind === "answer")
      .map(({ name }) => name)
      .filter((name) => name !== "folder" || pool.answers[name]?.length); // without subfolders
    const choices = Object.fromEntries(
      answers.map((name) => [name, `Start from the labels in “${name}”`]),
    );
    const chosen = seeding.querySelector("select")?.value; // before the file was read again
    const usual = answers.includes(EXPORTED_LABELS) ? EXPORTED_LABELS : "";
    const seeds = select(
      { name: "labels_column" },
      { "": "Start with no labels", ...choices },
      chosen ?? usual,
    );
    const hint = "If you start from them, you are asked only about rows that have none.";
    const propose = () => {
      const columns = seeds.value ? [seeds.value] : Object.keys(pool.answers);
      const proposals = columns.map((name) => classesFrom(pool.answers[name] ?? []));
      const names = proposals.find(({ length }) => length >= 2);
      if (names) classes.propose(names);
      guesses.leaveOut(seeds.value);
    };
    seeds.addEventListener("change", propose);
    propose();
    if (seeding.hidden) tags.show(pool);
    else if (areReferences(pool.columns)) goal.proposeFinding();
    fill(seeding, answers.length > 0 && field("This file has answers already", seeds, hint));
  };
  return { element, show, focus: () => classes.focus() };
}

/** @param {ReturnType<ClassList["values"]>} named @param {Record<string, string>} values */
function settingsOf(
  named,
  { kernel, labels_column, budget, votes, sparsity, recall, plain, ...texts },
) {
  const twice = named.classes.find((name, place) => named.classes.indexOf(name) < place);
  if (twice)
    throw new Error(
      `Two ${texts.goal === "tag" ? "tags" : "classes"} are named “${twice}”. Give each its own name.`,
    );
  if (texts.goal === "find" && named.classes.length > 2)
    throw new Error("Finding takes two classes: the usual one, and the one to find.");
  const counts = Object.entries({ budget, votes, sparsity }).filter(([, value]) => value);
  return {
    ...named,
    ...texts,
    ...Object.fromEntries(counts.map(([setting, value]) => [setting, Number(value)])),
    recall: recall ? Number(recall) / 100 : undefined,
    plain: Boolean(plain),
    kernel: texts.strategy === "svm" ? kernel : undefined,
    labels_column: labels_column ?? null,
  };
}
