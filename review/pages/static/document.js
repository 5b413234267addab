// The document beside the form: it shows where a value stands, and reports the words that a person selects.

import { api, el } from "./web.js";

/** @typedef {{page: number, x0: number, y0: number, x1: number, y1: number}} Box */
/** @typedef {{quote?: string, start?: number, end?: number, attachment?: string, page?: number, boxes?: Box[]}} Evidence */

const text = document.getElementById("text");
const sheets = document.getElementById("sheets");
const allSheets = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(".sheet")]);

// The server counts bytes.
let offset = 0;
const marks = [...(text?.children ?? [])].flatMap((segment) => {
  const [start, node] = [offset, segment.querySelector("mark")];
  offset += Number(segment.getAttribute("data-bytes"));
  return node ? [{ node, start, end: offset }] : [];
});

/** @type {Evidence} */
let shown = {};
/** Set once a person has chosen the text, or a page could not be drawn. */
let textOnly = false;

/** @param {boolean} pages */
function view(pages) {
  if (!sheets || !text) return;
  sheets.hidden = !pages;
  text.hidden = pages;
  document.getElementById("show-sheets")?.setAttribute("aria-current", String(pages));
  document.getElementById("show-text")?.setAttribute("aria-current", String(!pages));
  document.querySelector('.tabs [aria-current="false"]')?.removeAttribute("aria-current");
}

/** @param {boolean} [pages] */
export function switchView(pages = Boolean(sheets?.hidden)) {
  textOnly = !pages;
  view(pages);
  reveal(shown, false);
}

/** @param {number} direction */
export function scrollDocument(direction) {
  const pane = sheets && !sheets.hidden ? sheets : text;
  pane?.scrollBy(0, direction * pane.clientHeight * 0.8);
}

/**
 * @param {HTMLElement} node
 * @param {Omit<Box, "page">} box
 */
function place(node, box) {
  const percent = (/** @type {number} */ share) => `${100 * share}%`;
  Object.assign(node.style, { left: percent(box.x0), top: percent(box.y0), width: percent(box.x1 - box.x0), height: percent(box.y1 - box.y0) });
  return node;
}

/**
 * Scrolls a pane, and only that, unless the node is in plain view.
 * @param {HTMLElement | null} pane
 * @param {Element | null | undefined} node
 */
function bring(pane, node) {
  if (!pane || !node) return;
  const [outer, inner] = [pane.getBoundingClientRect(), node.getBoundingClientRect()];
  if (inner.top < outer.top + 20 || inner.bottom > outer.bottom - 20) pane.scrollTop += inner.top - outer.top - outer.height / 3;
  if (inner.left < outer.left || inner.right > outer.right) pane.scrollLeft += inner.right - outer.right + 30;
}

/**
 * Marks where a value stands.
 * @param {Evidence} at
 * @param {boolean} [choose] whether to go to the view that can show it
 */
export function reveal(at, choose = true) {
  shown = at;
  for (const old of document.querySelectorAll(".box")) old.remove();
  for (const box of at.boxes ?? []) {
    const sheet = allSheets.find((s) => s.dataset.attachment === (at.attachment ?? "") && s.dataset.page === String(box.page));
    sheet?.append(place(el("div", { class: "box" }), box));
  }
  for (const mark of marks) mark.node.classList.toggle("current", mark.start < (at.end ?? 0) && (at.start ?? 0) < mark.end);
  const box = document.querySelector(".box");
  if (choose && at.end) view(Boolean(box) && !textOnly);
  bring(sheets, box);
  bring(text, text?.querySelector(".current"));
}

/**
 * Reports the words of a page that a click or a dragged rectangle touches.
 * @param {HTMLElement} sheet
 * @param {(words: string) => void} picked
 */
function selectOn(sheet, picked) {
  /** @type {Promise<(Box & {text: string})[]> | undefined} */
  let words;
  const point = (/** @type {PointerEvent} */ event) => {
    const r = sheet.getBoundingClientRect();
    return [(event.clientX - r.left) / r.width, (event.clientY - r.top) / r.height];
  };
  sheet.addEventListener("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
  sheet.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const loading = (words ??= api("GET", sheet.dataset.words ?? "").then((page) => page.words, () => ((words = undefined), [])));
    const [x, y] = point(down);
    const band = el("div", { class: "box band" });
    const area = (/** @type {PointerEvent} */ event) => {
      const [u, v] = point(event);
      return { x0: Math.min(x, u), y0: Math.min(y, v), x1: Math.max(x, u), y1: Math.max(y, v) };
    };
    const drag = new AbortController();
    const end = () => (drag.abort(), band.remove());
    addEventListener("pointermove", (move) => sheet.append(place(band, area(move))), { signal: drag.signal });
    addEventListener("pointercancel", end, { signal: drag.signal });
    addEventListener("pointerup", async (up) => {
      const a = area(up);
      end();
      const hit = (await loading).filter((/** @type {Box} */ w) => w.x0 <= a.x1 && a.x0 <= w.x1 && w.y0 <= a.y1 && a.y0 <= w.y1);
      if (hit.length) picked(hit.map((/** @type {{text: string}} */ w) => w.text).join(" "));
    }, { signal: drag.signal });
  });
}

/** @param {(words: string) => void} picked */
export function onSelect(picked) {
  for (const sheet of allSheets) selectOn(sheet, picked);
  const selected = () => {
    const selection = getSelection();
    const words = selection?.toString().replace(/[\s|]+/g, " ").trim();
    if (words && text?.contains(selection?.anchorNode ?? null) && text.contains(selection?.focusNode ?? null)) picked(words);
  };
  document.addEventListener("pointerup", () => setTimeout(selected));
  text?.addEventListener("keydown", (event) => event.key === "Enter" && (event.stopPropagation(), event.preventDefault(), selected()));
}

document.getElementById("show-sheets")?.addEventListener("click", () => switchView(true));
document.getElementById("show-text")?.addEventListener("click", () => switchView(false));
for (const image of document.querySelectorAll(".sheet img")) {
  image.addEventListener("error", () => switchView(false));
  image.addEventListener("load", () => bring(sheets, image.parentElement?.querySelector(".box")));
}
view(true);
