// What the model means by each class, in pictures.

import { request } from "../api/http.js";
import { panel } from "../ui/blocks.js";
import { chip } from "../ui/classes.js";
import { fill, h, unfold } from "../ui/dom.js";
import { errorLine, reporting } from "../ui/forms.js";
import { picture, picturesOf } from "./item.js";

/** @import { Scope } from "../session/screen.js" */

const FIRST_CLASSES = 4;

/** @param {Scope} scope @param {Wire<"ModelInfo">} model */
export function typicalPictures({ api, columns, session, signal }, model) {
  const strip = (/** @type {string} */ caption, /** @type {Wire<"Item">[]} */ items) =>
    items.length > 0 &&
    h(
      "div",
      { role: "group", "aria-label": caption },
      h("div", { class: "caption" }, caption),
      h("div", { class: "pictures" }, items.map(thumbnail)),
    );
  const thumbnail = (/** @type {Wire<"Item">} */ item) => {
    const [digest] = picturesOf(item, columns);
    return digest && Object.assign(picture(digest, "small"), { alt: item.id, title: item.id });
  };
  const entry = (/** @type {Wire<"ClassPictures">} */ { label, typical, least_sure }) =>
    h(
      "div",
      { class: "class-pictures" },
      h("div", {}, chip(session.classes, label)),
      strip("Most typical", typical),
      strip("Least sure", least_sure),
    );
  const [list, more, error] = [h("div", { class: "stack" }), h("div"), errorLine()];
  reporting(error, async () => {
    const options = { query: { model_id: model.id }, token: api.token, signal };
    const { classes } = await request("GET", `sessions/${session.id}/model/pictures`, options);
    fill(more, unfold(list, classes, entry, FIRST_CLASSES));
  });
  return panel("Pictures", "By the class that the model gives them.", list, more, error);
}
