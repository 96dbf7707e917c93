// The field in which a picture is chosen, to try the model on.

import { h } from "../ui/dom.js";
import { field } from "../ui/forms.js";

/** @param {string} name Of the column. */
export function pictureField(name) {
  const input = h("input", { type: "file", accept: "image/*", required: true });
  const read = () =>
    new Promise((resolve, reject) => {
      const [file, reader] = [input.files?.[0], new FileReader()];
      reader.onload = () => resolve(reader.result);
      reader.onerror = () => reject(new Error("The file cannot be read. Choose it again."));
      if (file) reader.readAsDataURL(file);
      else resolve(null);
    });
  return { name, element: field(name, input), read, warning: () => null };
}
