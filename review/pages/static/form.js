// Builds the form of an item. item.js fills it, and gives it life.

import { el } from "./web.js";

/** @typedef {import("./document.js").Evidence & {text: string, value: string}} Rival */
/**
 * @typedef {import("./document.js").Evidence & {path: string, label: string, type: string, text: string, choices?: string[],
 *   fields?: Field[], open?: string, detail?: string, decided?: string, rivals?: Rival[]}} Field
 */

export const words = /** @type {Record<string, string>} */ ({ ...document.getElementById("words")?.dataset });

/** @param {Field} field */
export const isGroup = (field) => field.type === "object" || field.type === "list";

/**
 * Returns a field and all within it, in the order of the form: a group stands behind its members.
 * @param {Field} field
 * @returns {Field[]}
 */
export const flatten = (field) => [...(field.fields ?? []).flatMap(flatten), field];

/** @param {string} path */
export const idOf = (path) => `f${encodeURIComponent(path)}`;

/**
 * @param {Field} field
 * @param {string} [name] for screen readers, where no label stands beside it
 */
function cell(field, name) {
  const id = idOf(field.path);
  const attributes = { id, "data-path": field.path, "aria-label": name, "aria-describedby": `${id}-about`, autocomplete: "off", spellcheck: "false" };
  const choices = field.type === "boolean" ? [["true", words.yes], ["false", words.no]] : field.choices?.map((c) => [c, c]);
  let control;
  if (isGroup(field)) control = el("button", { ...attributes, "aria-label": `${field.label}: ${words.confirm}`, "data-do": "confirm", class: "small" }, words.confirm);
  else if (choices) control = el("select", attributes, el("option", { value: "" }, words.none), ...choices.map(([value, label]) => el("option", { value }, label)));
  else if (field.type === "string" || field.type === "json") control = el("textarea", { ...attributes, rows: 1, placeholder: words.none });
  else control = el("input", { ...attributes, placeholder: words.none });
  return el("div", { class: "cell" }, control, el("div", { id: `${id}-about`, class: "about" }));
}

/** @param {Field} list */
function table(list) {
  const rows = list.fields ?? [];
  const columns = rows[0]?.type === "object" ? (rows[0].fields ?? []) : [];
  const body = rows.map((row) => {
    const cells = (row.type === "object" ? (row.fields ?? []) : [row]).map((f) =>
      el("td", {}, isGroup(f) ? build(f) : cell(f, f === row ? f.label : `${row.label}, ${f.label}`)));
    const remove = el("button", { class: "small quiet danger", "data-do": "remove", "aria-label": `${words.remove}: ${row.label}`, title: words.remove }, "✕");
    return el("tr", { "data-row": row.path }, ...cells, el("td", {}, remove, row.type === "object" && cell(row)));
  });
  const head = columns.length > 0 && el("thead", {}, el("tr", {}, ...columns.map((c) => el("th", { scope: "col" }, c.label)), el("td")));
  return el("div", { class: "rows" }, el("table", { "aria-label": list.label }, head, el("tbody", {}, ...body)));
}

/**
 * @param {Field} field
 * @returns {HTMLElement}
 */
export function build(field) {
  if (!isGroup(field)) return el("div", { class: "line" }, el("label", { for: idOf(field.path) }, field.label), cell(field));
  const legend = field.path !== "" && el("legend", {}, field.label);
  if (field.type === "object") return el("fieldset", {}, legend, ...(field.fields ?? []).map(build), cell(field));
  const add = el("button", { class: "small", "data-do": "add", "aria-label": `${words.add}: ${field.label}` }, words.add);
  return el("fieldset", { "data-list": field.path }, legend, table(field), el("div", {}, add), cell(field));
}
