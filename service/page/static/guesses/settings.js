// Choosing a running session's guess columns, and whether labelers see the guesses.

import { onRenewed, renewSession } from "../session/watch.js";
import { panel } from "../ui/blocks.js";
import { fill, h } from "../ui/dom.js";
import { field, form, select, submit } from "../ui/forms.js";

/** @import { Scope } from "../session/screen.js" */

/** @param {Scope} scope */
export function guessesPanel(scope) {
  const { api, columns, session } = scope;
  const usable = columns.filter(({ kind }) => kind !== "id" && kind !== "vector");
  if (usable.length < 2 || !["adaptive", "random"].includes(session.strategy)) return null;

  /** Another admin may have changed the rest meanwhile. @param {string} name @param {boolean} wanted */
  const set = async (name, wanted) => {
    const others = (await api.info()).guess_columns.filter((other) => other !== name);
    await api.change({ guess_columns: wanted ? [...others, name] : others });
    await renewSession(scope);
  };
  const entry = (/** @type {string} */ name) => {
    const stop = submit("Stop using", "quiet");
    stop.ariaLabel = `Stop using ${name}`;
    return h(
      "li",
      {},
      h("bdi", {}, name),
      form("", () => set(name, false), stop),
    );
  };
  const list = h("ul", { class: "entries" });
  const [standing, toggle] = [h("span"), submit("", "quiet")];
  const showOrHide = async () => {
    await api.change({ show_guesses: !scope.session.show_guesses });
    await renewSession(scope);
  };
  const showing = h("li", {}, standing, form("", showOrHide, toggle));
  let drawn = "";
  const follow = () => {
    const { guess_columns, show_guesses } = scope.session;
    standing.textContent = show_guesses
      ? "Labelers see the guesses, except in an audit."
      : "Labelers do not see the guesses, which would sway them.";
    toggle.textContent = show_guesses ? "Hide them" : "Show them";
    if (drawn !== (drawn = JSON.stringify(guess_columns)))
      fill(list, guess_columns.map(entry), guess_columns.length > 0 && showing);
  };
  onRenewed(scope, follow);
  follow();
  const choices = [["", "Choose one"], ...usable.map(({ name }) => [name, name])];
  const column = select({ required: true }, choices, "");
  const add = async () => {
    await set(column.value, true);
    column.value = "";
  };
  return panel(
    "Guesses",
    "A column in which a language model, a rule or a crowd has named each row’s class. It is weighed against your labels, and is no feature.",
    list,
    form("inline", add, field("Column of guesses", column), submit("Use it", "")),
  );
}
