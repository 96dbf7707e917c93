// Whether a session is to sort every row, to tag it, or to find the few that matter.

import { h } from "../ui/dom.js";
import { checkbox, countInput, field } from "../ui/forms.js";

const GOALS = {
  classify: ["Sort rows into classes", "You get a model that labels the rest."],
  tag: ["Give each row tags", "A row may have several of them, or none."],
  find: ["Find every relevant row", "You read the likeliest first, and learn when to stop."],
};

/** @param {(goal: string) => void} onChange */
export function goalChoice(onChange) {
  let chosen = false;
  const options = Object.entries(GOALS).map(([value, [text, hint]]) =>
    checkbox(text, { type: "radio", name: "goal", value, checked: value === "classify" }, hint),
  );
  const radios = options.map((option) => /** @type {HTMLInputElement} */ (option.control));
  const finding = radios[2];
  const wanted = countInput({
    name: "recall",
    min: 50,
    max: 99.9,
    step: "any",
    value: 95,
    required: true,
  });
  const recall = field(
    "Percent of them to find",
    wanted,
    "Each further point takes more reading than the last.",
  );
  const follow = () => {
    recall.hidden = wanted.disabled = !finding.checked;
    onChange(radios.find(({ checked }) => checked)?.value ?? "");
  };
  const element = h("div", { class: "goals", role: "radiogroup", "aria-label": "Goal" }, options);
  element.addEventListener("change", () => {
    chosen = true;
    follow();
  });
  follow();
  const proposeFinding = () => {
    if (!chosen) finding.checked = true;
    follow();
  };
  return { element, recall, proposeFinding };
}
