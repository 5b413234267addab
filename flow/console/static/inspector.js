// The editor's side panel for one node. Each field is saved when it is left.
import { field, showProblems } from "./form.js";
import { glyph } from "./graph.js";
import { button, complain, isObject, query, select, update } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @import { Draft } from "./draft.js" */
/** @typedef {{element: HTMLElement, refresh: () => void}} Panel refresh follows each change of the draft */

const line = { type: "string", line: true };
const about = { properties: { id: { ...line, description: "Expressions read its output as nodes.ID" } } };
const extras = { properties: {
  description: line,
  timeout: { ...line, description: "For one attempt, such as 90s, 1h30m or 7d" },
  retry: { properties: {
    attempts: { type: "integer", default: 1 }, delay: { ...line, default: "1s" }, max_delay: { ...line, default: "5m" },
    on: { title: "Also retry", description: "Kinds of error besides the transient ones, such as unknown", items: line },
  } },
} };

/** @param {string} [port] */
export const portName = (port) => port || "next";

/**
 * @param {Draft} draft
 * @param {Schemas["Edge"]} edge
 */
export const connect = (draft, edge) => draft.edit((send) => send("POST", "/edges", edge));

/**
 * @param {Draft} draft
 * @param {Schemas["Edge"]} edge
 */
export const disconnect = (draft, edge) => draft.edit((send) => send("DELETE", `/edges${query(edge)}`));

/**
 * @param {Draft} draft
 * @param {{id: string}} chosen
 */
export const removeNode = (draft, chosen) => draft.edit((send) => send("DELETE", `/nodes/${encodeURIComponent(chosen.id)}`));

/**
 * The input follows its schema, or is written as a whole, such as one expression.
 * @param {unknown} schema
 * @param {unknown} value
 */
function inputField(schema, value) {
  const place = { path: "input", label: "Input", expressions: true }, structured = isObject(schema) && Boolean(schema.properties);
  let whole = !structured || (value !== undefined && !isObject(value));
  const make = (/** @type {unknown} */ v) => field(whole && structured ? {} : schema, v, place);
  let current = make(value);
  const toggle = button("", () => {
    const old = current, v = old.read();
    if (whole && v !== undefined && !isObject(v)) throw new Error("Only an object can be edited as fields. Clear the input first.");
    whole = !whole;
    old.element.replaceWith((current = make(v)).element);
    name();
  }, { class: "small quiet link" });
  const name = () => (toggle.textContent = whole ? "Edit as fields" : "Edit as JSON or one expression");
  name();
  return { read: () => current.read(), element: el("div", { class: "field" }, current.element,
    el("small", {}, "Empty means the output of the node before. ${…} reads input, prev, nodes.ID, vars.NAME and, in a loop, item."), structured && toggle) };
}

/**
 * @param {Draft} draft
 * @param {{id: string}} chosen
 */
function connections(draft, chosen) {
  const ports = draft.state.ports[chosen.id], own = draft.edges.filter((edge) => edge.from === chosen.id);
  const others = draft.nodes.map((node) => node.id ?? "").filter((id) => id !== chosen.id);
  return [...new Set([...(ports.blocks ?? []), ...ports.branches, "error", ...own.map((edge) => edge.on ?? "")])].map((port) => {
    const edges = own.filter((edge) => (edge.on ?? "") === port);
    const choice = select("", [["", "Connect…"], ...others.filter((id) => !edges.some((edge) => edge.to === id)).map((id) => [id])]);
    choice.dataset.connect = port;
    choice.ariaLabel = `Connect ${portName(port)} to`;
    return el("div", { class: "connection" }, el("code", {}, portName(port)), el("div", { class: "row" },
      ...edges.map((edge) => button(`${edge.to} ×`, () => disconnect(draft, edge), { class: "small", "aria-label": `Disconnect ${edge.to}` })), choice));
  });
}

/**
 * @param {Draft} draft
 * @param {{id: string}} chosen its id follows a renaming
 * @param {Schemas["NodeType"][]} types
 * @returns {Panel}
 */
export function nodePanel(draft, chosen, types) {
  const { id, type: typeName, input, settings, ...rest } = draft.nodes.find((node) => node.id === chosen.id) ?? {};
  const type = types.find((t) => t.name === typeName), schema = type?.settings;
  const settable = settings !== undefined || !isObject(schema) || schema.additionalProperties !== false || Object.keys(schema.properties ?? {}).length > 0;
  const fields = {
    about: field(about, { id }, { path: "", label: "" }),
    input: inputField(type?.input, input),
    settings: field(schema, settings, { path: "settings", label: "Settings" }),
    extras: field(extras, rest, { path: "", label: "" }),
  };
  const links = el("div", { class: "connections" });
  const main = [fields.input.element, settable && fields.settings.element];
  const form = el("form", { class: "stack" }, fields.about.element, ...(isObject(schema) && schema.required?.length ? main.reverse() : main),
    el("details", { open: Object.keys(rest).length > 0 }, el("summary", {}, "Description, timeout and retry"), fields.extras.element));
  /** @type {Schemas["Fault"][]} what keeps the form from being saved */
  let unsaved = [];
  let shown = "";
  const refresh = () => {
    const problems = [...unsaved, ...draft.state.problems.filter((problem) => problem.node === chosen.id)];
    if (shown !== (shown = JSON.stringify(problems))) showProblems(form, problems);
    update(links, ...connections(draft, chosen));
  };
  form.onsubmit = (event) => event.preventDefault();
  let shifted = false;
  form.onkeydown = (event) => void (shifted = event.shiftKey);
  form.onbeforeinput = (event) => {
    // Enter saves one line of text, and Shift+Enter begins a second.
    const area = event.target;
    if (event.inputType !== "insertLineBreak" || shifted || !(area instanceof HTMLTextAreaElement) || /\n|^\s*[[{]/.test(area.value)) return;
    event.preventDefault();
    area.blur();
    area.focus();
  };
  form.onchange = async () => {
    try {
      const node = { ...fields.about.read(), ...fields.extras.read(), type: typeName, input: fields.input.read(), settings: fields.settings.read() };
      unsaved = [];
      await draft.edit(async (send) => {
        await send("PUT", `/nodes/${encodeURIComponent(chosen.id)}`, node);
        chosen.id = node.id ?? chosen.id;
      });
    } catch (error) {
      const { problem, message } = /** @type {{problem?: Partial<Schemas["Problem"]>, message: string}} */ (error);
      unsaved = (problem?.problems ?? [{ message }]).map((fault) => ({ ...fault, message: `Not saved: ${fault.message}` }));
      complain(error);
      if (form.isConnected) refresh();
    }
  };
  links.onchange = ({ target }) => {
    const choice = /** @type {HTMLSelectElement} */ (target);
    if (choice.value) connect(draft, { from: chosen.id, to: choice.value, on: choice.dataset.connect }).catch(complain);
    choice.value = "";
  };
  return { refresh, element: el("div", { class: "stack" },
    el("div", { class: "head" }, el("h2", { class: "row" }, glyph(typeName), typeName), button("Delete", () => removeNode(draft, chosen), { class: "small danger", id: "delete" })),
    type?.description && el("p", { class: "muted small" }, type.description), form, el("h3", {}, "Connections"), links) };
}
