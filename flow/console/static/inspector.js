// The editor's side panel for one node. Each field is saved when it is left.
import { field } from "./form.js";
import { glyph } from "./graph.js";
import { same } from "./save.js";
import { button, complain, query, select, t, update } from "./ui.js";
import { el, isObject } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Unsaved } from "./unsaved.js" */
/** @typedef {{element: HTMLElement, refresh: () => void}} Panel refresh follows each change of the draft */

const line = { type: "string", line: true };
const about = { properties: { id: { ...line, title: "Id",
  description: t("Expressions read its output as nodes.ID") } } };
const extras = { properties: {
  description: { ...line, title: t("Description") },
  timeout: { ...line, title: t("Timeout"), description: t("For one attempt, such as 90s, 1h30m or 7d") },
  retry: { title: t("Retries"), properties: {
    attempts: { type: "integer", title: t("Attempts"), default: 1 },
    delay: { ...line, title: t("Delay"), default: "1s" },
    max_delay: { ...line, title: t("Max delay"), default: "5m" },
    on: {
      title: t("Also retry"), description: t("Kinds of error besides the transient ones, such as unknown"), items: line,
    },
  } },
} };

const schemaExample = '{"type": "object", "properties": {"day": {"type": "string"}}}';
/** @type {Record<string, Record<string, string>>} for the fields that take JSON, by node type and path */
const examples = {
  extract: {
    "settings/fields": '[{"name": "customer"}, {"name": "total", "type": "decimal", "extract": "the sum with tax"}]',
    "settings/schema": schemaExample,
  },
  http: { "input/query": '{"q": "${input.name}"}', "input/headers": '{"Authorization": "Bearer ${vars.token}"}' },
  agent: { "settings/tools/*/schema": schemaExample },
  session: { "settings/tools/*/schema": schemaExample },
};

/** @param {string} [port] */
export const portName = (port) => port || t("next");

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
 * Deletes a node, unless somebody else has just changed it.
 * @param {Unsaved} unsaved
 * @param {{id: string}} chosen
 */
export function removeNode(unsaved, chosen) {
  const { draft } = unsaved;
  /** @type {Schemas["Node"] | undefined} */
  let seen;
  return draft.edit(async (send) => {
    const { id } = chosen, node = draft.node(id);
    if (node && !same(node, (seen ??= node))) throw new Error(t("Somebody else has just changed %s, so it stays.", id));
    if (node) await send("DELETE", `/nodes/${encodeURIComponent(id)}`);
    unsaved.discard(id);
  });
}

/**
 * The input follows its schema, or is written as a whole, such as one expression.
 * @param {unknown} schema
 * @param {unknown} value
 * @param {Record<string, string>} examples
 * @returns {import("./form.js").Field}
 */
function inputField(schema, value, examples) {
  const place = { path: "input", label: t("Input"), expressions: true, examples };
  const structured = isObject(schema) && Boolean(schema.properties);
  let whole = !structured || (value !== undefined && !isObject(value));
  const make = (/** @type {unknown} */ v) => field(whole && structured ? {} : schema, v, place);
  let current = make(value);
  const toggle = button("", () => {
    const old = current, v = old.read();
    if (whole && v !== undefined && !isObject(v)) {
      throw new Error(t("Only an object can be edited as fields. Clear the input first."));
    }
    whole = !whole;
    old.element.replaceWith((current = make(v)).element);
    name();
  }, { class: "small quiet link" });
  const name = () => (toggle.textContent = whole ? t("Edit as fields") : t("Edit as JSON or one expression"));
  name();
  const hint =
    t("Empty means the output of the node before. ${…} reads input, prev, nodes.ID, vars.NAME and, in a loop, item.");
  return {
    read: () => current.read(), write: (v) => current.write(v),
    element: el("div", { class: "field" }, current.element, el("small", {}, hint), structured && toggle),
  };
}

/**
 * @param {Draft} draft
 * @param {string} from
 */
function connections(draft, from) {
  const { blocks = [], branches } = draft.state.ports[from], own = draft.edges.filter((edge) => edge.from === from);
  const others = draft.nodes.map((node) => node.id ?? "").filter((id) => id !== from);
  return [...new Set([...blocks, ...branches, "error", ...own.map((edge) => edge.on ?? "")])].map((port) => {
    const edges = own.filter((edge) => (edge.on ?? "") === port);
    const free = others.filter((id) => !edges.some((edge) => edge.to === id));
    const choice = select("", [["", t("Connect…")], ...free.map((id) => [id])]);
    choice.dataset.connect = port;
    choice.ariaLabel = t("Connect %s to", portName(port));
    const cuts = edges.map((edge) =>
      button(`${edge.to} ×`, () => disconnect(draft, edge),
        { class: "small", "aria-label": t("Disconnect %s", edge.to) }));
    return el("div", { class: "connection" }, el("code", {}, portName(port)),
      el("div", { class: "row" }, ...cuts, choice));
  });
}

/**
 * Enter saves one line of text, and Shift+Enter begins a second.
 * @param {HTMLElement} form
 */
export function saveOnEnter(form) {
  let shifted = false;
  form.onkeydown = (event) => void (shifted = event.shiftKey);
  form.onbeforeinput = (event) => {
    const area = event.target;
    if (event.inputType !== "insertLineBreak" || shifted || !(area instanceof HTMLTextAreaElement)) return;
    if (/\n|^\s*[[{]/.test(area.value)) return;
    event.preventDefault();
    area.dispatchEvent(new Event("change", { bubbles: true }));
  };
}

/**
 * @param {Unsaved} unsaved
 * @param {{id: string}} chosen its id follows a renaming
 * @param {Schemas["NodeType"][]} types
 * @returns {Panel}
 */
export function nodePanel(unsaved, chosen, types) {
  const { draft } = unsaved, { id, type: typeName, input, settings, ...rest } = unsaved.shown(chosen.id);
  const type = types.find(({ name }) => name === typeName), schema = type?.settings;
  const settable = settings !== undefined || !isObject(schema) || schema.additionalProperties !== false
    || Object.keys(schema.properties ?? {}).length > 0;
  const fields = {
    about: field(about, { id }, { path: "", label: "" }),
    input: inputField(type?.input, input, examples[typeName]),
    settings: field(schema, settings, { path: "settings", label: t("Settings"), examples: examples[typeName] }),
    extras: field(extras, rest, { path: "", label: "" }),
  };
  const main = [fields.input.element, settable && fields.settings.element];
  const form = el("form", { class: "stack" },
    fields.about.element, ...(isObject(schema) && schema.required?.length ? main.reverse() : main),
    el("details", { open: Object.keys(rest).length > 0 },
      el("summary", {}, t("Description, timeout and retry")), fields.extras.element));
  saveOnEnter(form);
  const show = unsaved.bind(form, chosen, {
    read: () => ({
      ...fields.about.read(), ...fields.extras.read(),
      type: draft.node(chosen.id)?.type ?? typeName, input: fields.input.read(), settings: fields.settings.read(),
    }),
    write(node) {
      const { id, input, settings, description, timeout, retry } = /** @type {Schemas["Node"]} */ (node);
      fields.about.write({ id });
      fields.input.write(input);
      fields.settings.write(settings);
      fields.extras.write({ description, timeout, retry });
    },
  });
  const links = el("div", { class: "connections" });
  links.onchange = ({ target }) => {
    const choice = /** @type {HTMLSelectElement} */ (target);
    if (choice.value) connect(draft, { from: chosen.id, to: choice.value, on: choice.dataset.connect }).catch(complain);
    choice.value = "";
  };
  return {
    refresh() {
      show(draft.remarks.filter(({ node }) => node === chosen.id));
      update(links, ...connections(draft, chosen.id));
    },
    element: el("div", { class: "stack" },
      el("div", { class: "head" }, el("h2", { class: "row" }, glyph(typeName), typeName),
        button(t("Delete"), () => removeNode(unsaved, chosen), { class: "small danger", id: "delete" })),
      type?.description && el("p", { class: "muted small" }, t(type.description)),
      form, el("h3", {}, t("Connections")), links),
  };
}
