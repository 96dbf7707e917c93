// Taking the labels and the model away.

import { isFile } from "../files/item.js";
import { panel } from "../ui/blocks.js";
import { h } from "../ui/dom.js";
import { errorLine, reporting } from "../ui/forms.js";
import { prose } from "../ui/prose.js";
import { areReferences } from "../ui/reference.js";

/**
 * @import { Query } from "../api/http.js"
 * @import { Scope } from "./screen.js"
 */

const FORMATS = { csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet" };
const BLOB_LIFE_MS = 60_000;

/** @param {Scope} scope */
export function downloads(scope) {
  const error = errorLine();
  const { columns, session } = scope;
  const formats = Object.entries({ ...(areReferences(columns) && { ris: "RIS" }), ...FORMATS });
  const tables = (/** @type {string | undefined} */ label) =>
    formats.map(([format, text]) =>
      downloadLink(scope, error, { text, path: "/export", query: { format, label } }),
    );
  const wanted = session.goal === "find" ? session.classes[1] : undefined;
  const only = `Only the “${wanted}” rows, each once`;
  const intro = `Every row with its label ${wanted ? "or else" : "and"} the model’s prediction, or the model itself for \`sparseband predict\`.`;
  const best = !wanted && session.guess_columns.length > 0;
  return panel(
    "Download",
    prose(best ? `${intro} The cleaned labels are in \`sparseband_best_label\`.` : intro),
    h("div", { class: "actions" }, tables(undefined), session.epoch > 0 && modelLink(scope, error)),
    columns.some(isFile) && [
      h("p", { class: "muted" }, "Copies of the files, in a folder for each class:"),
      h(
        "div",
        { class: "actions" },
        downloadLink(scope, error, { text: "Sorted files", path: "/export/files" }),
      ),
    ],
    wanted && [
      h("p", { class: "muted" }, `${only}:`),
      h("div", { class: "actions", role: "group", "aria-label": only }, tables(wanted)),
    ],
    error,
  );
}

/** @param {Scope} scope @param {HTMLElement} error @param {string | null} [modelId] */
export function modelLink(scope, error, modelId) {
  return downloadLink(scope, error, {
    text: "Model file",
    path: "/model/file",
    query: { model_id: modelId },
  });
}

/**
 * A plain link streams to disk. It cannot carry a token, so with one the file is fetched first.
 * @param {Scope} scope
 * @param {HTMLElement} error
 * @param {{text: string, path: string, query?: Query}} file
 */
export function downloadLink({ api }, error, { text, path, query = {} }) {
  if (!api.token)
    return h(
      "a",
      { class: "button download", href: api.fileAddress(path, query), download: true },
      text,
    );
  const fetchAndSave = async () => {
    if (button.hasAttribute("aria-busy")) return;
    button.setAttribute("aria-busy", "true");
    await reporting(error, async () => saveFile(await api.file(path, query)));
    button.removeAttribute("aria-busy");
  };
  const button = h("button", { class: "download", onclick: fetchAndSave }, text);
  return button;
}

/** @param {File} file */
export function saveFile(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFE_MS);
}
