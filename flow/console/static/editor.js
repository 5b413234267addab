// The editor: a palette, the graph of the draft, and a panel for what is selected.
import { Draft } from "./draft.js";
import { glyph, Graph } from "./graph.js";
import { connect, disconnect, nodePanel, portName, removeNode } from "./inspector.js";
import { workflowPanel } from "./overview.js";
import { publish, unsavedNotice } from "./publish.js";
import { startCurrent, startRun } from "./start.js";
import {
  badge, begin, bringUp, button, call, complain, counted, href, page, subject, t, update, workflowHeading, workflowPath,
} from "./ui.js";
import { Unsaved } from "./unsaved.js";
import { el, isObject } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @typedef {{from: string, on: string}} Port */

const graph = new Graph(), bar = el("div", { class: "head" }), hint = el("p", { class: "hint", role: "status" });
const side = el("aside", { class: "panel", "aria-label": t("Selection") });
/** @type {Draft} */
let draft;
/** @type {Unsaved} */
let unsaved;
/** @type {Schemas["NodeType"][]} */
let types;
/** @type {import("./inspector.js").Panel} */
let panel;
/** @type {{node?: {id: string}, edge?: Schemas["Edge"]}} */
let chosen = {};
/** @type {Port | undefined} the port that the next click connects */
let armed;

/** @param {Partial<Schemas["Edge"]>} [edge] */
const edgeKey = (edge) => edge && JSON.stringify([edge.from, edge.on ?? "", edge.to]);

/** @param {Port} port */
const used = ({ from, on }) => draft.edges.some((edge) => edge.from === from && (edge.on ?? "") === on);

/** @returns {Port | undefined} where a new node is attached */
function anchor() {
  const from = chosen.node?.id, ports = from && draft.state.ports[from];
  if (armed || !ports) return armed;
  const usual = [...(ports.blocks ?? []),
    ...ports.branches].map((on) => ({ from, on })).filter(({ on }) => on !== "timeout");
  return usual.find((port) => !used(port)) ?? usual.at(-1);
}

function exists() {
  const { node, edge } = chosen;
  return node ? draft.nodes.some(({ id }) => id === node.id)
    : !edge || draft.edges.some((e) => edgeKey(e) === edgeKey(edge));
}

function openPanel() {
  if (!exists()) chosen = {};
  const { node, edge } = chosen;
  if (node) panel = nodePanel(unsaved, node, types);
  else if (!edge) panel = workflowPanel(unsaved, (id) => choose({ node: { id } }));
  else {
    const remove = button(t("Delete"), removeChosen, { class: "small danger", id: "delete" });
    panel = { refresh() {}, element: el("div", { class: "stack" },
      el("div", { class: "head" }, el("h2", {}, t("Connection")), remove),
      el("p", {}, t("From %s (%s) to %s", edge.from, portName(edge.on), edge.to))) };
  }
  side.replaceChildren(panel.element);
}

/** @param {typeof chosen} next */
function choose(next) {
  [chosen, armed] = [next, undefined];
  openPanel();
  draw();
  side.scrollTop = 0;
  if (next.node) graph.reveal(next.node.id);
}

async function removeChosen() {
  if (chosen.node) await removeNode(unsaved, chosen.node);
  else if (chosen.edge) await disconnect(draft, chosen.edge);
}

/** @param {string} type */
async function add(type) {
  const stem = type.replace(/[^\p{L}0-9_]/gu, "_").replace(/^\d/, "_$&").slice(0, 60);
  let added = "";
  await draft.edit(async (send) => {
    const port = anchor();
    if (!added) {
      let id = stem;
      for (let n = 2; draft.node(id); n++) id = stem + n;
      await send("POST", "/nodes", { id, type });
      added = id;
    }
    if (port) await send("POST", "/edges", { ...port, to: added });
    choose({ node: { id: added } });
  });
}

/** @param {string} to */
function finishConnection(to) {
  const port = armed;
  armed = undefined;
  return port && port.from !== to ? connect(draft, { ...port, to }) : draw();
}

/** Shows what others have done meanwhile. */
const catchUp = () => draft.after(() => draft.reload());

async function tryDraft() {
  await unsaved.save();
  await catchUp();
  return startRun(draft.state.blueprint, draft.guard, unsavedNotice(unsaved));
}

/** Says "Saved" only if the draft holds all that has been typed. */
function saveState() {
  const fields = unsaved.parts.flatMap(({ paths }) => paths).length;
  const attributes = { id: "saved", "aria-busy": draft.pending > 0 && "true" };
  if (unsaved.stuck) {
    const label = counted(fields, "%s field not saved", "%s fields not saved");
    return button(label, () => choose({}), { ...attributes, class: "badge bad" });
  }
  const text = draft.pending ? t("Saving…") : fields ? t("Editing…") : t("Saved");
  return el("span", { ...attributes, class: "muted small" }, text);
}

function drawBar() {
  const { current, changed, problems, warnings = [], archived } = draft.state, empty = !draft.nodes.length;
  const edited = changed || !current;
  /** @type {(label: string, tone: string, id: string) => HTMLElement} */
  const listed = (label, tone, id) => button(label, () => choose({}), { class: `badge ${tone}`, id });
  const state = edited ? (current ? t("draft of version %s", current) : t("draft")) : t("version %s", current);
  update(bar,
    workflowHeading("editor", badge(state, edited ? "warn" : "ok"), archived && badge(t("archived")),
      !empty && problems.length > 0 && listed(counted(problems.length, "%s problem", "%s problems"), "bad", "problems"),
      warnings.length > 0 && listed(counted(warnings.length, "%s warning", "%s warnings"), "warn", "warnings")),
    el("div", { class: "row grow end" }, saveState(),
      button(t("Undo"), () => draft.travel("past"), { id: "undo", disabled: !draft.past.length, title: t("Ctrl+Z") }),
      button(t("Redo"), () => draft.travel("future"),
        { id: "redo", disabled: !draft.future.length, title: t("Ctrl+Shift+Z") }),
      button(t("Try"), tryDraft, { id: "try", disabled: empty }),
      edited || unsaved.parts.length
        ? button(t("Review and publish"), () => publish(unsaved), { id: "publish", class: "primary", disabled: empty })
        : button(t("Start a run"), () => startCurrent(subject),
          { id: "start", class: "primary", disabled: archived })));
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function brief(value) {
  if (Array.isArray(value)) return value.map(brief).join(", ");
  if (isObject(value)) return Object.entries(value).map(([name, inner]) => (name === "name" ? brief(inner)
    : `${name}: ${brief(inner)}`)).join(", ");
  return typeof value === "string" ? value : JSON.stringify(value) ?? "";
}

function draw() {
  if (!exists()) openPanel();
  const { blueprint, ports } = draft.state, { remarks } = draft, next = anchor();
  drawBar();
  panel.refresh();
  hint.classList.toggle("info", Boolean(armed));
  hint.textContent = armed
    ? t("Click a node or a type to connect %s (%s). Esc cancels.", armed.from, portName(armed.on))
    : next ? t("A new node follows %s (%s). Click a port to choose another.", next.from, portName(next.on))
      : draft.nodes.length ? t("Click a node to set it up, or a port to connect it.")
        : t("Choose the first node from the list of types.");
  graph.draw(blueprint, ports, {
    node({ id = "", type, input, settings, description }) {
      const own = remarks.filter(({ node }) => node === id), stuck = unsaved.notes(id).length > 0;
      const summary = description ?? brief(typeof input === "string" ? input : settings ?? input);
      const remark = own[0] && [own[0].field?.replace(/^edges.*|^settings\//, ""),
        own[0].message].filter(Boolean).join(": ");
      return {
        classes: `${id === chosen.node?.id ? "chosen" : ""} ${stuck ? "bad unsaved" : own[0]?.tone ?? ""}`,
        badge: own.length > 0 && badge(String(own.length), own[0].tone),
        line: stuck ? t("Fields not saved") : remark || [type, summary].filter(Boolean).join(" · "),
      };
    },
    edge: (edge) => (edgeKey(edge) === edgeKey(chosen.edge) ? "chosen" : ""),
    port: (from, on) => (next?.from === from && next.on === on ? "armed"
      : used({ from, on }) || from === chosen.node?.id ? "" : "unused"),
    onNode: (id) => (armed ? finishConnection(id) : (choose({ node: { id } }), bringUp(side))),
    onEdge: (edge) => choose({ edge }),
    onPort(from, on) {
      armed = armed?.from === from && armed.on === on ? undefined : { from, on };
      draw();
    },
  });
}

function palette() {
  const search = el("input", { type: "search", placeholder: t("Find a type"), "aria-label": t("Find a type") });
  const entries = types.map(({ name, description }) => {
    const entry = button("", () => add(name), { class: "quiet", "data-type": name, title: t(description ?? "") });
    entry.append(glyph(name), el("span", {}, name));
    return entry;
  });
  search.oninput = () => entries.forEach((entry, i) => {
    entry.hidden = !`${types[i].name} ${entry.title}`.toLowerCase().includes(search.value.trim().toLowerCase());
  });
  return el("section", { class: "palette", "aria-label": t("Node types") }, search, ...entries);
}

function listen() {
  /** @type {(event: Event, selector: string) => DOMStringMap | undefined} */
  const hit = ({ target }, selector) =>
    /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest(selector))?.dataset;
  /** @type {DOMStringMap | undefined} the port that a drag began on */
  let dragged;
  graph.scroller.onpointerdown = (event) => void (dragged = hit(event, ".port"));
  graph.scroller.onpointerup = (event) => {
    const to = hit(event, ".node")?.node;
    if (dragged?.from && to && to !== dragged.from) connect(draft,
      { from: dragged.from, on: dragged.port, to }).catch(complain);
  };
  graph.scroller.onclick = (event) => dragged || hit(event, "button, .edge") || choose({});
  document.onkeydown = (event) => {
    if (hit(event, "input, textarea, select, dialog")) return;
    const key = event.key.toLowerCase(), command = event.ctrlKey || event.metaKey;
    // Only the graph deletes: when a field loses the focus, typing must not go on as commands.
    const action = command && key === "z" ? () => draft.travel(event.shiftKey ? "future" : "past")
      : command && key === "y" ? () => draft.travel("future")
        : key === "escape" ? async () => choose(armed ? chosen : {})
          : (key === "delete" || key === "backspace") && hit(event, ".scroller") && removeChosen;
    if (!action) return;
    event.preventDefault();
    action().catch(complain);
  };
  // Unsaved work lasts as long as the tab, so a link within the console needs no question.
  let staying = false;
  const { navigation } = /** @type {{navigation?: EventTarget}} */ (/** @type {unknown} */ (window));
  navigation?.addEventListener("navigate",
    (/** @type {any} */ { destination }) => (staying = destination.url.startsWith(href(""))));
  window.onbeforeunload = (event) => {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // That saves a field.
    if (draft.pending || (unsaved.parts.length && !staying)) event.preventDefault();
    staying = false;
  };
  window.onpagehide = () => draft.remember();
  document.onvisibilitychange = () => document.hidden || catchUp().catch(() => {}); // A save would catch up too.
  window.ononline = () => unsaved.save();
}

begin(async () => {
  const [state, all] = await Promise.all([call("GET", `${workflowPath(subject)}/draft`), call("GET", "types")]);
  [draft, types] = [new Draft(state), all.items];
  unsaved = new Unsaved(draft);
  draft.addEventListener("rename", (event) => {
    const { from, to } = /** @type {CustomEvent} */ (event).detail;
    if (chosen.node && chosen.node.id === from) chosen.node.id = to;
  });
  draft.addEventListener("change", draw);
  graph.element.append(hint);
  page.replaceChildren(bar, el("div", { class: "studio editing" }, palette(), graph.element, side));
  openPanel();
  draw();
  graph.fit(0.7);
  listen();
  if (unsaved.parts.length) await unsaved.save();
});
