// The tiles: as many as fit without scrolling, in their groups, and which of them are marked.

import { isFile, picture, picturesOf } from "../files/item.js";
import { toneOf } from "../ui/classes.js";
import { fill, h } from "../ui/dom.js";
import { cellText, directionOf } from "../ui/item.js";
import { nameOf, sortKey } from "./answers.js";
import { MOST_TILES } from "./screenful.js";

/**
 * @import { Scope } from "../session/screen.js"
 * @import { Setting } from "./answers.js"
 * @import { Screenful, Tile } from "./screenful.js"
 */

/** All letters but those for skip, undo, the instructions and the other view. */
export const TILE_KEYS = [..."abcdefghjklmnopqrtwx"];
const SIDE_PX = { least: 84, most: 240, step: 4 };
const AROUND_PX = { across: 14, down: 38 }; // a tile's edge, caption and gap

export class Board extends EventTarget {
  element = h("div", { class: "board", role: "group", "aria-label": "Rows", tabindex: -1 });
  /** Those that fit. @type {Map<Tile, HTMLElement>} */
  shown = new Map();
  /** @type {Set<Tile>} */
  marked = new Set();
  #scope;
  #screenful;
  #side = 0;

  /** @param {Scope} scope @param {Screenful} screenful */
  constructor(scope, screenful) {
    super();
    this.#scope = scope;
    this.#screenful = screenful;
    if (scope.columns.some(({ kind }) => kind === "image")) this.element.classList.add("pictured");
    screenful.addEventListener("dealt", () => this.#layOut());
    screenful.addEventListener("change", () => this.#arrange());
    const sizes = new ResizeObserver(() => this.#arrange());
    sizes.observe(this.element);
    scope.signal.addEventListener("abort", () => sizes.disconnect());
  }

  /** Whether a picture has yet to arrive. */
  get isLoading() {
    return Boolean(this.element.querySelector("[aria-busy]"));
  }

  /** Those that are wholly in the window now, with all their pictures. */
  seen() {
    const { offsetTop = 0, offsetLeft = 0, width = 0, height = 0 } = visualViewport ?? {};
    const isSeen = (/** @type {Tile} */ { item }, /** @type {HTMLElement} */ element) => {
      const { top, bottom, left, right } = element.getBoundingClientRect();
      const inside = [top - offsetTop, left - offsetLeft];
      inside.push(offsetTop + height - bottom, offsetLeft + width - right);
      const loaded = element.querySelectorAll("img:not([aria-busy])").length;
      return Math.min(...inside) > -1 && loaded === picturesOf(item, this.#scope.columns).length;
    };
    return [...this.shown].filter((pair) => isSeen(...pair)).map(([tile]) => tile);
  }

  /** @param {string} key */
  toggle(key) {
    const [tile] = [...this.shown].find(([, element]) => element.dataset.key === key) ?? [];
    if (tile && !this.marked.delete(tile)) this.marked.add(tile);
    this.#showMarks();
  }

  unmark() {
    this.marked.clear();
    this.#showMarks();
  }

  /** Moves the marked tiles. @param {(settings: Setting[]) => Setting[]} change */
  move(change) {
    const tiles = [...this.marked];
    const settings = change(tiles.map((tile) => this.#screenful.settingOf(tile)));
    tiles.forEach(({ item }, place) => this.#screenful.move(item, settings[place]));
    this.marked.clear();
    this.#arrange();
  }

  /** A row that does not fit is passed over, and waits for the next screenful. */
  #layOut() {
    this.marked.clear();
    this.shown.clear();
    fill(this.element);
    this.#sizePictures();
    for (const tile of this.#screenful.tiles) {
      const element = this.#tileOf(tile);
      this.#caption(tile, element);
      this.element.append(element);
      if (this.#overflows()) element.remove();
      else this.shown.set(tile, element);
    }
    this.#inOrder().forEach(([, element], place) => {
      element.dataset.key = element.ariaKeyShortcuts = TILE_KEYS[place];
      element.querySelector("kbd")?.append(TILE_KEYS[place].toUpperCase());
    });
    this.dispatchEvent(new Event("fresh"));
    this.#draw();
  }

  /** Keeps the tiles in their groups, and lets go of those that no longer fit. */
  #arrange() {
    for (const tile of this.shown.keys())
      if (!this.#screenful.tiles.includes(tile)) this.shown.delete(tile);
    if (this.shown.size) this.#draw();
    else this.#layOut();
  }

  #draw() {
    for (const pair of this.shown) this.#caption(...pair);
    const groups = Map.groupBy(this.#inOrder(), ([tile]) => this.#sortKey(tile));
    fill(
      this.element,
      [...groups.values()].map((pairs) => {
        const setting = this.#screenful.settingOf(pairs[0][0]);
        const name = setting === "unsorted" ? "Not sorted" : nameOf(setting);
        const group = { class: "group", role: "group", "aria-label": name };
        return h("div", group, ...pairs.map(([, element]) => element));
      }),
    );
    // Where a note or a longer caption takes room, pictures shrink before any tile has to go.
    while (this.#overflows() && this.#side > SIDE_PX.least)
      this.#setSide(this.#side - SIDE_PX.step);
    for (const [tile, element] of [...this.shown].reverse()) {
      if (!this.#overflows()) break;
      element.remove();
      this.shown.delete(tile);
    }
    this.#showMarks();
  }

  #showMarks() {
    for (const tile of this.marked) if (!this.shown.has(tile)) this.marked.delete(tile);
    for (const [tile, element] of this.shown) element.ariaPressed = `${this.marked.has(tile)}`;
    this.dispatchEvent(new Event("change"));
  }

  #inOrder() {
    const keys = new Map([...this.shown.keys()].map((tile) => [tile, this.#sortKey(tile)]));
    const order = (a = "", b = "") => Number(a > b) - Number(a < b);
    return [...this.shown].sort(([a], [b]) => order(keys.get(a), keys.get(b)));
  }

  /** @param {Tile} tile */
  #sortKey(tile) {
    return sortKey(this.#scope.session, this.#screenful.settingOf(tile));
  }

  #overflows() {
    return this.element.scrollHeight > this.element.clientHeight;
  }

  /** As large as lets a full screenful fit. */
  #sizePictures() {
    const { clientWidth, clientHeight } = this.element;
    const sides = Array.from({ length: MOST_TILES }, (_, more) =>
      Math.min(
        clientWidth / (1 + more) - AROUND_PX.across,
        clientHeight / Math.ceil(MOST_TILES / (1 + more)) - AROUND_PX.down,
      ),
    );
    this.#setSide(Math.min(Math.max(...sides), SIDE_PX.most));
  }

  /** @param {number} pixels */
  #setSide(pixels) {
    this.#side = Math.max(Math.floor(pixels), SIDE_PX.least);
    this.element.style.setProperty("--side", `${this.#side}px`);
  }

  /** @param {Tile} tile @param {HTMLElement} element */
  #caption(tile, element) {
    const setting = this.#screenful.settingOf(tile);
    const tone = toneOf(this.#scope.session.classes, Array.isArray(setting) ? setting[0] : null);
    element.className = `tile ${tone}${this.#screenful.isMoved(tile) ? " moved" : ""}`;
    element.querySelector(".setting")?.replaceChildren(nameOf(setting));
  }

  /** A file's path is not shown, since it often gives a class away. @param {Tile} tile */
  #tileOf(tile) {
    const { item } = tile;
    const { columns } = this.#scope;
    const filled = columns.filter(
      (column) => column.kind !== "id" && !isFile(column) && item.data[column.name] != null,
    );
    const cells = filled.map((column) => {
      const text = cellText(item.data[column.name], column);
      return column.kind === "text"
        ? h("span", { class: "text", dir: directionOf(text) }, text)
        : h("small", {}, h("bdi", {}, column.name), ": ", h("bdi", {}, text));
    });
    const drag = (/** @type {DragEvent} */ event) => {
      event.dataTransfer?.setData("application/x-tile", "");
      if (!this.marked.has(tile)) this.marked = new Set([tile]);
      this.#showMarks();
    };
    const drop = () => {
      const setting = this.#screenful.settingOf(tile);
      if (!this.marked.has(tile)) this.move((settings) => settings.map(() => setting));
    };
    const element = h(
      "div",
      { role: "button", tabindex: 0, draggable: "true", "data-item": item.id, ondragstart: drag },
      h("kbd", { "aria-hidden": "true" }),
      h(
        "span",
        { class: "cells" },
        picturesOf(item, columns).map((digest) => picture(digest, "small")),
        cells,
      ),
      h("bdi", { class: "setting" }),
    );
    const toggle = () => this.toggle(element.dataset.key ?? "");
    element.addEventListener("click", toggle);
    element.addEventListener("keydown", (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      toggle();
    });
    return takingDrops(element, drop);
  }
}

/** @param {HTMLElement} element @param {() => unknown} action For tiles that are dropped on it. */
export function takingDrops(element, action) {
  const accept = (/** @type {DragEvent} */ event) => {
    const isTile = event.dataTransfer?.types.includes("application/x-tile");
    if (isTile) event.preventDefault();
    return isTile;
  };
  element.addEventListener("dragover", accept);
  element.addEventListener("drop", (event) => accept(event) && action());
  return element;
}
