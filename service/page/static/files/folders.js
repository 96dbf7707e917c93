// A folder that was dropped or chosen, as one tar archive. No file is read until it is sent.

/** @typedef {[path: string, file: File]} Member */

const BLOCK = 512;
const MOST_SEPARATE_FILES = 1000; // of a form
const encoder = new TextEncoder();

/** Call it during the event, after which the browser forgets the entries. @param {DataTransfer} transfer */
export async function droppedFiles(transfer) {
  const files = [...transfer.files];
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const folders = entries.filter(({ isDirectory }) => isDirectory);
  if (!folders.length) return chosenFiles(files);
  const members = await Promise.all(
    entries.map((entry) =>
      entry.isDirectory && folders.length === 1 ? inside(entry, "") : membersOf(entry, ""),
    ),
  );
  return [archive(folders.map(({ name }) => `${name}/`).join(", "), members.flat())];
}

/** Of a file input, be it one for a folder or not. @param {File[]} files */
export function chosenFiles(files) {
  const [folder] = /^[^/]+\//.exec(files[0]?.webkitRelativePath ?? "") ?? [""];
  if (!folder && files.length <= MOST_SEPARATE_FILES) return files;
  /** @type {Member[]} */
  const members = files.map((file) => [
    file.webkitRelativePath.slice(folder.length) || file.name,
    file,
  ]);
  return [archive(folder || "files/", members)];
}

/** @param {FileSystemEntry} entry @param {string} prefix @returns {Promise<Member[]>} */
async function membersOf(entry, prefix) {
  if (entry.isDirectory) return inside(entry, `${prefix}${entry.name}/`);
  /** One that cannot be opened goes in empty, so that it is counted and named. @type {File} */
  const file = await new Promise((resolve) =>
    /** @type {FileSystemFileEntry} */ (entry).file(resolve, () => resolve(new File([], ""))),
  );
  return [[prefix + entry.name, file]];
}

/** @param {FileSystemEntry} folder @param {string} prefix @returns {Promise<Member[]>} */
async function inside(folder, prefix) {
  const reader = /** @type {FileSystemDirectoryEntry} */ (folder).createReader();
  const members = [];
  for (;;) {
    /** A hundred at a time. @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return members.flat();
    const shown = entries.filter(({ name }) => !name.startsWith("."));
    members.push(...(await Promise.all(shown.map((entry) => membersOf(entry, prefix)))));
  }
}

/** In the pax format, whose paths may be of any length. @param {string} name @param {Member[]} members */
function archive(name, members) {
  const parts = members
    .filter(([path]) => !/(^|\/)\./.test(path)) // what is hidden stays on this machine
    .flatMap(([path, file]) => {
      const record = pathRecord(path);
      return [
        ...[header("x", record.length), record, padding(record.length)],
        ...[header("0", file.size), file, padding(file.size)],
      ];
    });
  return new File([...parts, new Uint8Array(2 * BLOCK)], name);
}

/** It starts with its own length, that number included. @param {string} path */
function pathRecord(path) {
  const rest = ` path=${path}\n`;
  const size = encoder.encode(rest).length;
  return encoder.encode(`${size + `${size + `${size}`.length}`.length}${rest}`);
}

/** @param {string} type @param {number} size */
function header(type, size) {
  const block = new Uint8Array(BLOCK);
  const write = (/** @type {number} */ at, /** @type {string} */ text) =>
    block.set(encoder.encode(text), at);
  write(0, "file");
  write(124, size.toString(8).padStart(11, "0"));
  write(148, " ".repeat(8)); // where the checksum goes
  write(156, type);
  write(257, "ustar\x0000");
  const checksum = block.reduce((sum, byte) => sum + byte);
  write(148, `${checksum.toString(8).padStart(6, "0")}\0`);
  return block;
}

const padding = (/** @type {number} */ size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);
