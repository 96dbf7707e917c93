// An item's pictures, and the files that it came from.

import { originalOf, thumbnailOf } from "../api/files.js";
import { h } from "../ui/dom.js";
import { errorLine, reporting } from "../ui/forms.js";

const BLOB_LIFE_MS = 60_000;

/** @param {{kind: string}} column */
export const isFile = ({ kind }) => kind === "image" || kind === "file";

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns @returns {string[]} */
const digestsOf = ({ data }, columns) =>
  columns.map(({ name }) => String(data[name] ?? "")).filter(Boolean);

/** The digests of its pictures. @param {Wire<"Item">} item @param {Wire<"Column">[]} columns */
export const picturesOf = (item, columns) =>
  digestsOf(
    item,
    columns.filter(({ kind }) => kind === "image"),
  );

/** It takes its room at once, and is busy until the picture is there. @param {string} digest @param {"large" | "small"} size */
export function picture(digest, size) {
  const image = h("img", { class: `picture ${size}`, alt: "Picture", "aria-busy": "true" });
  image.addEventListener("load", () => image.removeAttribute("aria-busy"));
  thumbnailOf(digest).then(
    (url) => (image.src = url),
    () => image.replaceWith(h("span", { class: "empty" }, "The picture could not be fetched.")),
  );
  return image;
}

/** So that they are there when their turn comes. @param {Wire<"Item">[]} items @param {Wire<"Column">[]} columns */
export function fetchAhead(items, columns) {
  for (const item of items) picturesOf(item, columns).forEach(thumbnailOf);
}

/** @param {Wire<"Item">} item @param {Wire<"Column">[]} columns */
export function originalButtons(item, columns) {
  const name = item.id.replace(/^.*\/|#\d+$/g, "");
  return digestsOf(item, columns.filter(isFile)).map((digest) => {
    const error = errorLine();
    const save = async () => {
      const href = URL.createObjectURL(await originalOf(digest));
      const isBlind = error.closest("[data-blind]"); // the name may give the class away
      h("a", { href, download: isBlind ? name.replace(/^.*(?=\.)/, "original") : name }).click();
      setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFE_MS);
    };
    const button = { type: "button", class: "link", onclick: () => reporting(error, save) };
    return h("div", { class: "original" }, h("button", button, "Download the original"), error);
  });
}
