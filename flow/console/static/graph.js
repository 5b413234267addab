// Draws a blueprint, for the editor and for a run.
import { headHeight, layout, portWidth } from "./layout.js";
import { button, t, update } from "./ui.js";
import { el } from "./web.js";

/** @import { Child, Schemas } from "./ui.js" */
/** @import { Box, Rect } from "./layout.js" */

/**
 * How a page shows the parts of a graph, and what it does with them.
 * @typedef {object} View
 * @property {(node: Schemas["Node"]) => {classes: string, badge?: Child, line?: Child}} node
 * @property {(id: string) => void} onNode
 * @property {(edge: Schemas["Edge"]) => string} edge returns classes
 * @property {(id: string, port: string) => string} port returns classes
 * @property {(id: string, port: string) => string} [frame] returns a caption
 * @property {(edge: Schemas["Edge"]) => void} [onEdge]
 * @property {(id: string, port: string) => void} [onPort]
 */

/** @type {Record<string, string>} */
const glyphs = { loop: "↻", break: "■", condition: "◇", switch: "◇", classify: "◇", parallel: "∥", join: "∨", wait: "…",
  timer: "◷", set: "=", http: "↗", workflow: "▣" };

/** @param {string} [type] */
export const glyph = (type = "?") => el("span", { class: "glyph", "aria-hidden": "true" }, Object.hasOwn(glyphs, type)
  ? glyphs[type] : type.slice(0, 1).toUpperCase());

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Node} children
 */
function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * @param {HTMLElement} node
 * @param {Rect} rect
 */
function at(node, { x, y, w, h }) {
  Object.assign(node.style, { left: `${x}px`, top: `${y}px`, width: `${w}px`, height: `${h}px` });
  return node;
}

/** @param {number[][]} points */
const curve = (points) => points.map(([x, y], i) => {
  if (i === 0) return `M${x} ${y}`;
  const [fromX, fromY] = points[i - 1], bend = y < fromY ? 90 : (y - fromY) / 2;
  return `C${fromX} ${fromY + bend} ${x} ${y - bend} ${x} ${y}`;
}).join("");

/**
 * @param {Box} box
 * @param {View} view
 */
function drawPorts(box, view) {
  const id = box.node.id ?? "", { onPort } = view;
  return [
    ...box.frames.map((frame) => ({ name: frame.port, x: frame.x + frame.entry, y: frame.y, block: "block" })),
    ...box.ports.map(({ name, x }) => ({ name, x: box.x + box.w / 2 + x, y: box.y + box.h, block: "" })),
  ].map(({ name, x, y, block }) => {
    const attributes = { class: `port ${block} ${view.port(id, name)}`, "data-from": id, "data-port": name,
      title: name };
    const port = onPort
      ? button(name || "+", () => onPort(id, name),
        { ...attributes, "aria-label": t("Connect %s", `${id} ${name}`.trim()) })
      : el("span", attributes, name);
    return at(port, { x: x - portWidth(name) / 2, y: y - 9, w: portWidth(name), h: 18 });
  });
}

/** A scrolling, zoomable drawing. */
export class Graph {
  sheet = el("div", { class: "sheet" });
  scroller = el("div", { class: "scroller", tabindex: -1 }, this.sheet);
  element = el("section", { class: "canvas", "aria-label": t("Graph") }, this.scroller, el("div", { class: "zoom" },
    button("−", () => this.#zoom(this.#scale / 1.25), { class: "small", "aria-label": t("Zoom out") }),
    button("+", () => this.#zoom(this.#scale * 1.25), { class: "small", "aria-label": t("Zoom in") }),
    button(t("Fit"), () => this.fit(), { class: "small" })));
  #scale = 1;
  #size = { w: 0, h: 0 };

  /** @param {number} scale */
  #zoom(scale) {
    this.#scale = Math.min(1.5, Math.max(0.1, scale));
    this.sheet.style.zoom = String(this.#scale);
  }

  /** @param {number} [least] the smallest scale that may result */
  fit(least = 0) {
    this.#zoom(Math.max(least,
      Math.min(1, this.scroller.offsetWidth / this.#size.w, this.scroller.offsetHeight / this.#size.h) - 0.001));
  }

  /** @param {string} id of the node to scroll to */
  reveal(id) {
    const node = this.sheet.querySelector(`[data-node="${CSS.escape(id)}"]`)?.getBoundingClientRect();
    const view = this.scroller.getBoundingClientRect(), margin = 40;
    if (!node) return;
    this.scroller.scrollBy(Math.min(0, node.left - margin - view.left) || Math.max(0, node.right + margin - view.right),
      Math.min(0, node.top - margin - view.top) || Math.max(0, node.bottom + margin - view.bottom));
  }

  /**
   * @param {Schemas["Blueprint"]} blueprint
   * @param {Record<string, Schemas["Ports"]>} ports
   * @param {View} view
   */
  draw(blueprint, ports, view) {
    const { boxes, routes, w, h } = layout(blueprint, ports);
    const start = blueprint.start || blueprint.nodes?.[0]?.id;
    const frames = boxes.filter((box) => box.frames.length).flatMap((box) => [
      at(el("div", { class: "owner" }), box),
      ...box.frames.map((frame) => at(el("div", { class: "frame", "data-frame": `${box.node.id} ${frame.port}` },
        el("span", {}, view.frame?.(box.node.id ?? "", frame.port)
          || (box.node.type === "loop" && `↻ ${t("per item")}`))), frame)),
    ]);
    const lines = routes.map(({ edge, points }) => {
      const d = curve(points), [x, y] = points[points.length - 1];
      const line = svg("g",
        { class: `edge ${view.edge(edge)}`, "data-edge": `${edge.from} ${edge.to}`, "data-port": edge.on ?? "" },
        svg("path", { d, class: "reach" }), svg("path", { d, class: "line" }),
          svg("path", { d: `M${x} ${y}l-4.5 -8h9z`, class: "tip" }));
      line.onclick = () => view.onEdge?.(edge);
      return line;
    });
    const cards = boxes.flatMap((box) => {
      const { id = "", type, description } = box.node, { classes, badge, line } = view.node(box.node);
      const card = button("", () => view.onNode(id),
        { class: `node ${classes}`, "data-node": id, "data-start": id === start, title: description });
      card.append(glyph(type), el("span", { class: "name" }, el("b", {}, id), badge), el("small", {}, line || type));
      return [at(card, { ...box, h: headHeight }), ...drawPorts(box, view)];
    });
    this.#size = { w, h };
    Object.assign(this.sheet.style, { width: `${w}px`, height: `${h}px` });
    update(this.sheet, el("div", {}, ...frames), svg("svg", { width: w, height: h, "aria-hidden": "true" }, ...lines),
      el("div", {}, ...cards));
  }
}
