// Lays a blueprint out from top to bottom. A node with block ports, such as a loop,
// is a box around one frame for each, and each frame is laid out like the whole.

/** @import { Schemas } from "./ui.js" */
/** @typedef {{x: number, y: number, w: number, h: number}} Rect */
/** @typedef {{name: string, x: number, w: number}} Port its x is its middle, from the middle of the node */
/** @typedef {Rect & {node: Schemas["Node"], ports: Port[], frames: Frame[]}} Box */
/** @typedef {Rect & {port: string, entry: number, boxes: Box[], lanes: Lane[]}} Frame its port lies entry from its left side */
/** @typedef {Rect & {edge: Schemas["Edge"]}} Lane the room for an edge to leave or pass a row */
/** @typedef {{edge: Schemas["Edge"], points: number[][]}} Route */

export const headHeight = 58;
const nodeWidth = 200, gapX = 24, gapY = 44, padding = 16, inset = 8;

/** @param {string} name */
export const portWidth = (name) => (name ? Math.min(name.length, 18) * 6.7 + 16 : 18);

/** @param {number[]} values */
const sum = (values) => values.reduce((a, b) => a + b, 0);

/**
 * Keeps the plain port in the middle, so that a simple chain runs straight down.
 * @param {string[]} branches
 * @returns {Port[]}
 */
function placePorts(branches) {
  const named = branches.filter(Boolean), half = Math.ceil(named.length / 2);
  const [left, middle, right] = branches.includes("") ? [named.slice(0, half), [""], named.slice(half)] : [[], named, []];
  const width = (/** @type {string[]} */ names) => sum(names.map((name) => portWidth(name) + 6));
  let x = -width(left) - width(middle) / 2;
  return [...left, ...middle, ...right, "error"].map((name) => {
    x += width([name]);
    return { name, x: x - width([name]) / 2, w: portWidth(name) };
  });
}

/**
 * Puts items side by side, each as near to its wish as the others allow (the
 * pool-adjacent-violators algorithm).
 * @param {{rect: Rect, wish: number}[]} items
 */
function spread(items) {
  /** @type {{rects: Rect[], x: number, w: number}[]} */
  const pools = [];
  for (const { rect, wish } of items.sort((a, b) => a.wish - b.wish)) {
    let pool = { rects: [rect], x: wish - rect.w / 2, w: rect.w + gapX };
    for (let last; (last = pools.at(-1)) && last.x + last.w > pool.x; pools.pop()) {
      const rects = [...last.rects, ...pool.rects];
      pool = { rects, x: (last.x * last.rects.length + (pool.x - last.w) * pool.rects.length) / rects.length, w: last.w + pool.w };
    }
    pools.push(pool);
  }
  for (const pool of pools) {
    for (const rect of pool.rects) [rect.x, pool.x] = [pool.x, pool.x + rect.w + gapX];
  }
}

/**
 * @param {Box} box
 * @param {string} [port]
 */
const portX = (box, port = "") => box.x + box.w / 2 + (box.ports.find((p) => p.name === port)?.x ?? 0);

/**
 * Places boxes in rows, each below all that lead to it, and returns the size of the whole.
 * @param {Box[]} boxes in an order in which only the edges that close a cycle lead back
 * @param {Map<string, Schemas["Edge"][]>} leaving
 */
function arrange(boxes, leaving) {
  const order = new Map(boxes.map((box, i) => [box.node.id, i]));
  const ranks = boxes.map(() => 0);
  const onward = boxes.map((box, i) => (leaving.get(box.node.id ?? "") ?? []).flatMap((edge) => {
    const to = order.get(edge.to) ?? -1;
    if (to > i) ranks[to] = Math.max(ranks[to], ranks[i] + 1);
    return to > i ? [{ edge, to }] : [];
  }));
  /** @type {Lane[]} */
  const lanes = [];
  /** @type {{edge: Schemas["Edge"], to: number, x: number}[]} */
  let open = [];
  let y = 0;
  /** @type {number[][]} */
  const rows = [];
  ranks.forEach((rank, i) => (rows[rank] ??= []).unshift(i));
  for (const [rank, row] of rows.entries()) {
    const h = Math.max(...row.map((i) => boxes[i].h));
    const passing = open.filter(({ to }) => ranks[to] > rank).map((line) => ({ ...line, rect: { edge: line.edge, x: 0, y, w: 0, h } }));
    spread([...passing.map(({ rect, x }) => ({ rect, wish: x })), ...row.map((i) => {
      const arriving = open.filter(({ to }) => to === i).map(({ x }) => x);
      return { rect: boxes[i], wish: sum(arriving) / (arriving.length || 1) };
    })]);
    lanes.push(...passing.map(({ rect }) => rect));
    open = passing.map((line) => ({ ...line, x: line.rect.x }));
    for (const i of row) {
      boxes[i].y = y;
      for (const line of onward[i]) {
        const x = portX(boxes[i], line.edge.on);
        open.push({ ...line, x });
        lanes.push({ edge: line.edge, x, y: y + boxes[i].h, w: 0, h: h - boxes[i].h });
      }
    }
    y += h + gapY;
  }
  const rects = [...boxes, ...lanes], left = rects.reduce((x, r) => Math.min(x, r.x), Infinity);
  for (const rect of rects) rect.x -= left;
  return { boxes, lanes, w: rects.reduce((w, r) => Math.max(w, r.x + r.w), 0), h: Math.max(0, y - gapY) };
}

/**
 * Returns the boxes, outer ones first, and the edges of any blueprint, faulty or not.
 * @param {Schemas["Blueprint"]} blueprint
 * @param {Record<string, Schemas["Ports"]>} ports by node
 */
export function layout(blueprint, ports) {
  const nodes = new Map((blueprint.nodes ?? []).map((node) => [node.id ?? "", node]));
  const edges = (blueprint.edges ?? []).filter((edge) => nodes.has(edge.from) && nodes.has(edge.to));
  const leaving = new Map([...nodes.keys()].map((id) => [id, /** @type {Schemas["Edge"][]} */ ([])]));
  for (const edge of edges) leaving.get(edge.from)?.push(edge);
  const placed = new Set();

  /**
   * Returns the boxes of what lies behind the starts, outside blocks, and is not yet placed.
   * @param {string[]} starts
   */
  function scope(starts) {
    /** @type {Box[]} */
    const found = [];
    // A search in depth. The stack has the ids to enter and the nodes to leave.
    /** @type {(string | Schemas["Node"])[]} */
    const stack = starts.filter(Boolean).reverse();
    for (let next; (next = stack.pop()); ) {
      if (typeof next !== "string") found.push(boxOf(next));
      else if (nodes.has(next) && !placed.has(next)) {
        const blocks = ports[next]?.blocks ?? [], onward = leaving.get(next)?.filter(({ on = "" }) => !blocks.includes(on)) ?? [];
        placed.add(next);
        stack.push(nodes.get(next) ?? {}, ...onward.map(({ to }) => to).reverse());
      }
    }
    return found.reverse();
  }

  /**
   * @param {Schemas["Node"]} node
   * @returns {Box}
   */
  function boxOf(node) {
    const id = node.id ?? "", { branches = [""], blocks = [] } = ports[id] ?? {}, out = leaving.get(id) ?? [];
    const stray = out.map((edge) => edge.on ?? "").filter((on) => on !== "error" && !blocks.includes(on));
    const own = placePorts([...new Set([...branches, ...stray])]);
    const frames = blocks.map((port) => {
      const inner = arrange(scope(out.filter((edge) => edge.on === port).map((edge) => edge.to)), leaving);
      const w = Math.max(inner.w, nodeWidth) + 2 * padding;
      for (const rect of [...inner.boxes, ...inner.lanes]) shift(rect, (w - inner.w) / 2, gapY + 4);
      const first = inner.boxes.filter((box) => box.y === gapY + 4), entry = sum(first.map((box) => box.x + box.w / 2)) / first.length || w / 2;
      return { ...inner, port, entry, x: 0, y: headHeight + 8, w, h: inner.h + gapY + 8 + padding };
    });
    const framed = sum(frames.map((frame) => frame.w + inset)) + inset;
    const w = Math.max(nodeWidth, framed, ...own.map((port) => 2 * Math.abs(port.x) + port.w + 8));
    const h = Math.max(headHeight, ...frames.map((frame) => frame.y + frame.h + padding));
    frames.reduce((x, frame) => (frame.x = x) + frame.w + inset, (w - framed) / 2 + inset);
    return { node, ports: own, frames, x: 0, y: 0, w, h };
  }

  const ids = [...nodes.keys()], reached = new Set(edges.map((edge) => edge.to));
  // What the start does not lead to is drawn beside it, from the nodes without an edge into them.
  const whole = arrange(scope([blueprint.start || ids[0], ...ids.filter((id) => !reached.has(id)), ...ids]), leaving);

  /** @type {Box[]} */
  const boxes = [];
  /** @type {Map<Schemas["Edge"], number[][]>} */
  const passes = new Map(edges.map((edge) => [edge, []]));
  /** @type {(inner: {boxes: Box[], lanes: Lane[]}, x: number, y: number) => void} */
  const flatten = (inner, x, y) => {
    for (const lane of inner.lanes) passes.get(lane.edge)?.push([x + lane.x, y + lane.y], [x + lane.x, y + lane.y + lane.h]);
    for (const box of inner.boxes) {
      boxes.push(shift(box, x, y));
      for (const frame of box.frames) flatten(shift(frame, box.x, box.y), frame.x, frame.y);
    }
  };
  flatten(whole, 2 * padding, 2 * padding);
  const byId = new Map(boxes.map((box) => [box.node.id, box]));
  /** @type {Route[]} */
  const routes = edges.map((edge) => {
    const from = /** @type {Box} */ (byId.get(edge.from)), to = /** @type {Box} */ (byId.get(edge.to));
    const frame = from.frames.find(({ port }) => port === edge.on);
    const first = frame ? [frame.x + frame.entry, frame.y] : [portX(from, edge.on), from.y + from.h];
    return { edge, points: [first, ...(passes.get(edge) ?? []), [to.x + to.w / 2, to.y]] };
  });
  return { boxes, routes, w: whole.w + 4 * padding, h: whole.h + 4 * padding };
}

/**
 * @template {Rect} R
 * @param {R} rect
 * @param {number} x
 * @param {number} y
 */
function shift(rect, x, y) {
  rect.x += x;
  rect.y += y;
  return rect;
}
