// The editor: a palette, the graph of the draft, and a panel for what is selected.
import { showChanges } from "./changes.js";
import { Draft } from "./draft.js";
import { glyph, Graph } from "./graph.js";
import { connect, disconnect, nodePanel, portName, removeNode } from "./inspector.js";
import { workflowPanel } from "./overview.js";
import { startCurrent, startRun } from "./start.js";
import { ask, badge, begin, button, call, complain, counted, isObject, page, refused, subject, update, workflowHeading, workflowPath } from "./ui.js";
import { el, toast } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @typedef {{from: string, on: string}} Port */

const graph = new Graph(), bar = el("div", { class: "head" }), hint = el("p", { class: "hint", role: "status" });
const side = el("aside", { class: "panel", "aria-label": "Selection" });
/** @type {Draft} */
let draft;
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
  const usual = [...(ports.blocks ?? []), ...ports.branches].map((on) => ({ from, on })).filter(({ on }) => on !== "timeout");
  return usual.find((port) => !used(port)) ?? usual.at(-1);
}

function exists() {
  const { node, edge } = chosen;
  return node ? draft.nodes.some(({ id }) => id === node.id) : !edge || draft.edges.some((e) => edgeKey(e) === edgeKey(edge));
}

function openPanel() {
  if (!exists()) chosen = {};
  const { node, edge } = chosen;
  if (node) panel = nodePanel(draft, node, types);
  else if (!edge) panel = workflowPanel(draft, (id) => choose({ node: { id } }));
  else {
    panel = { refresh() {}, element: el("div", { class: "stack" }, el("div", { class: "head" }, el("h2", {}, "Connection"),
      button("Delete", removeChosen, { class: "small danger", id: "delete" })), el("p", {}, `From ${edge.from} (${portName(edge.on)}) to ${edge.to}`)) };
  }
  side.replaceChildren(panel.element);
}

/**
 * Selects once the edits under way are saved, so that the panel shows them.
 * @param {typeof chosen} next
 */
const choose = (next) => draft.after(() => {
  [chosen, armed] = [next, undefined];
  openPanel();
  side.scrollTop = 0;
}).then(() => next.node && graph.reveal(next.node.id));

const removeChosen = async () => (chosen.node ? removeNode(draft, chosen.node) : chosen.edge && disconnect(draft, chosen.edge));

/** @param {string} type */
async function add(type) {
  let id = "";
  await draft.edit(async (send) => {
    const port = anchor(), stem = type.replace(/[^\p{L}0-9_]/gu, "_").replace(/^\d/, "_$&").slice(0, 60);
    id = stem;
    for (let n = 2; draft.nodes.some((node) => node.id === id); n++) id = stem + n;
    await send("POST", "/nodes", { id, type });
    if (port) await send("POST", "/edges", { ...port, to: id });
    [chosen, armed] = [{ node: { id } }, undefined];
    openPanel();
  });
  graph.reveal(id);
}

/** @param {string} to */
function finishConnection(to) {
  const port = armed;
  armed = undefined;
  return port && port.from !== to ? connect(draft, { ...port, to }) : draw();
}

async function publish() {
  const { items } = await draft.after(() => call("GET", `${draft.path}/diff`));
  const { problems, base, current, secrets, blueprint, revision } = draft.state;
  /** @type {Schemas["Workflows"]} */
  const all = await call("GET", "workflows");
  const unset = (blueprint.variables ?? []).filter(({ secret, name = "" }) => secret && !secrets.includes(name)).map(({ name }) => name);
  const Publish = () => draft.after(async () => {
    if (draft.state.revision !== revision) throw new Error("The draft has changed. Close this and review again.");
    try {
      toast(`Published version ${(await call("POST", `${draft.path}/versions`, undefined, draft.guard)).number}`);
    } catch (error) {
      throw refused(error, 412) ? new Error(`Not published: ${error.message}. Close this and review again.`) : error;
    } finally {
      await draft.reload();
    }
  });
  await ask(current ? `Changes since version ${current}` : "The first version", [
    problems.length > 0 && el("p", { class: "notice bad" }, `Fix ${counted(problems.length, "problem")} before you publish.`),
    base !== current && el("p", { class: "notice warn" }, `Version ${current} became the current one after this draft was begun. Publishing replaces it.`),
    all.items.some(({ name, experiment }) => name === subject && experiment) &&
      el("p", { class: "notice warn" }, "An A/B test is running. The new version gets no starts until it joins the test or the test ends."),
    unset.length > 0 && el("p", { class: "notice warn" }, `These secrets have no value yet: ${unset.join(", ")}.`),
    showChanges(items),
  ], problems.length ? {} : { Publish });
}

function drawBar() {
  const { current, changed, problems } = draft.state, faults = draft.nodes.length ? problems.length : 0;
  update(bar,
    workflowHeading("Editor", badge(changed || !current ? (current ? `draft of version ${current}` : "draft") : `version ${current}`, changed || !current ? "warn" : "ok"),
      faults > 0 && button(counted(faults, "problem"), () => choose({}), { class: "badge bad", id: "problems" })),
    el("div", { class: "row" }, el("span", { id: "saved", class: "muted small" }, draft.pending ? "Saving…" : "Saved"),
      button("Undo", () => draft.travel("past"), { id: "undo", disabled: !draft.past.length, title: "Ctrl+Z" }),
      button("Redo", () => draft.travel("future"), { id: "redo", disabled: !draft.future.length, title: "Ctrl+Shift+Z" }),
      button("Try", () => draft.after(() => {}).then(() => startRun(draft.state.blueprint, draft.guard)), { id: "try", disabled: !draft.nodes.length }),
      changed || !current
        ? button("Review and publish", publish, { id: "publish", class: "primary", disabled: !draft.nodes.length })
        : button("Start a run", () => startCurrent(subject), { id: "start", class: "primary" })));
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function brief(value) {
  if (Array.isArray(value)) return value.map(brief).join(", ");
  if (isObject(value)) return Object.entries(value).map(([name, inner]) => (name === "name" ? brief(inner) : `${name}: ${brief(inner)}`)).join(", ");
  return typeof value === "string" ? value : JSON.stringify(value) ?? "";
}

function draw() {
  if (!exists()) openPanel();
  const { blueprint, ports, problems } = draft.state, next = anchor();
  drawBar();
  panel.refresh();
  hint.classList.toggle("info", Boolean(armed));
  hint.textContent = armed ? `Click a node or a type to connect ${armed.from} (${portName(armed.on)}). Esc cancels.`
    : next ? `A new node follows ${next.from} (${portName(next.on)}). Click a port to choose another.`
      : draft.nodes.length ? "Click a node to set it up, or a port to connect it." : "Choose the first node from the list of types.";
  graph.draw(blueprint, ports, {
    node({ id, type, input, settings, description }) {
      const own = problems.filter((problem) => problem.node === id), summary = description ?? brief(typeof input === "string" ? input : settings ?? input);
      return {
        classes: `${id === chosen.node?.id ? "chosen" : ""} ${own.length ? "bad" : ""}`,
        badge: own.length > 0 && badge(String(own.length), "bad"),
        line: own[0] ? [own[0].field?.replace(/^edges.*|^settings\//, ""), own[0].message].filter(Boolean).join(": ") : [type, summary].filter(Boolean).join(" · "),
      };
    },
    edge: (edge) => (edgeKey(edge) === edgeKey(chosen.edge) ? "chosen" : ""),
    port: (from, on) => (next?.from === from && next.on === on ? "armed" : used({ from, on }) || from === chosen.node?.id ? "" : "unused"),
    onNode: (id) => (armed ? finishConnection(id) : choose({ node: { id } })),
    onEdge: (edge) => choose({ edge }),
    onPort(from, on) {
      armed = armed?.from === from && armed.on === on ? undefined : { from, on };
      draw();
    },
  });
}

function palette() {
  const search = el("input", { type: "search", placeholder: "Find a type", "aria-label": "Find a node type" });
  const entries = types.map(({ name, description }) => {
    const entry = button("", () => add(name), { class: "quiet", "data-type": name, title: description });
    entry.append(glyph(name), el("span", {}, name));
    return entry;
  });
  search.oninput = () => entries.forEach((entry, i) => {
    entry.hidden = !`${types[i].name} ${entry.title}`.toLowerCase().includes(search.value.trim().toLowerCase());
  });
  return el("section", { class: "palette", "aria-label": "Node types" }, search, ...entries);
}

function listen() {
  /** @type {(event: Event, selector: string) => DOMStringMap | undefined} */
  const hit = ({ target }, selector) => /** @type {HTMLElement | null} */ (/** @type {Element} */ (target).closest(selector))?.dataset;
  /** @type {DOMStringMap | undefined} the port that a drag began on */
  let dragged;
  graph.scroller.onpointerdown = (event) => void (dragged = hit(event, ".port"));
  graph.scroller.onpointerup = (event) => {
    const to = hit(event, ".node")?.node;
    if (dragged?.from && to && to !== dragged.from) connect(draft, { from: dragged.from, on: dragged.port, to }).catch(complain);
  };
  graph.scroller.onclick = (event) => dragged || hit(event, "button, .edge") || choose({});
  document.onkeydown = (event) => {
    if (hit(event, "input, textarea, select, dialog")) return;
    const key = event.key.toLowerCase(), command = event.ctrlKey || event.metaKey;
    const action = command && key === "z" ? draft.travel(event.shiftKey ? "future" : "past")
      : command && key === "y" ? draft.travel("future")
        : key === "escape" ? choose(armed ? chosen : {})
          : (key === "delete" || key === "backspace") && removeChosen();
    if (!action) return;
    event.preventDefault();
    action.catch(complain);
  };
  window.onbeforeunload = (event) => {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // That saves a field.
    if (draft.pending) event.preventDefault();
  };
  window.onpagehide = () => draft.remember();
}

begin(async () => {
  const [state, all] = await Promise.all([call("GET", `${workflowPath(subject)}/draft`), call("GET", "types")]);
  [draft, types] = [new Draft(state), all.items];
  draft.addEventListener("replace", openPanel);
  draft.addEventListener("change", draw);
  graph.element.append(hint);
  page.replaceChildren(bar, el("div", { class: "studio editing" }, palette(), graph.element, side));
  openPanel();
  draw();
  graph.fit(0.7);
  listen();
});
