// Builds a form from a JSON Schema. What the schema does not describe is edited as
// JSON, and a value that nobody has touched is read back as it came.
import { button, isObject, labelled, parse, pretty, select } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @typedef {Record<string, any>} Schema */
/** @typedef {{element: HTMLElement, read: () => any}} Field read returns undefined for an empty one */
/**
 * @typedef {object} Place
 * @property {string} path as problems name it, such as "settings/window"
 * @property {string} label
 * @property {boolean} [required]
 * @property {boolean} [expressions] whether a ${…} may stand for any value
 * @property {Schema} [root] what a $ref points into
 */

const maxDepth = 8;

/** Text in a field that is no value. */
export class FieldError extends Error {
  /**
   * @param {Place} place
   * @param {string} message
   */
  constructor({ path, label }, message) {
    super(`${label}: ${message}`);
    this.problem = { problems: [{ field: path, message }] };
  }
}

/**
 * Follows a local reference, and takes null out of the choices.
 * @param {unknown} given
 * @param {Schema} root
 * @returns {Schema}
 */
function resolve(given, root, depth = 0) {
  if (!isObject(given) || depth > maxDepth) return {};
  const { $ref, anyOf, oneOf, ...schema } = given;
  /** @type {Schema[]} */
  const choices = anyOf ?? oneOf ?? [], real = choices.filter((choice) => choice.type !== "null");
  if (real.length === 1) return { ...resolve(real[0], root, depth + 1), ...schema, nullable: choices.length > 1 };
  if ($ref) return { ...resolve(String($ref).split("/").slice(1).reduce((inner, name) => inner?.[name], root), root, depth + 1), ...schema };
  const types = [schema.type ?? []].flat(), others = types.filter((type) => type !== "null");
  return { ...schema, type: others.length === 1 ? others[0] : undefined, nullable: schema.nullable || types.includes("null") };
}

/** @param {string} text */
const opensJSON = (text) => /^\s*[[{"]/.test(text);

/**
 * Reads text as JSON if it is that, and else as a string.
 * @param {string} text
 * @param {Place} place
 */
function readAny(text, place) {
  try {
    return parse(text);
  } catch {
    if (opensJSON(text)) throw new FieldError(place, "this is not valid JSON; text that starts like JSON needs double quotes around it");
    return text;
  }
}

/**
 * The inverse of readAny.
 * @param {unknown} value
 * @param {Place} place
 */
const writeAny = (value, place) => (typeof value === "string" && value && !opensJSON(value) && readAny(value, place) === value ? value : pretty(value));

/** @type {(schema: Schema, value: unknown, place: Place) => Field} */
function single(schema, value, place) {
  const hint = schema.default === undefined ? "" : writeAny(schema.default, place);
  const options = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  const plain = schema.type === "string" && (value === undefined || typeof value === "string");
  const shown = plain ? (value ?? "") : writeAny(value, place);
  /** @type {HTMLSelectElement | HTMLTextAreaElement | HTMLInputElement} */
  let control;
  if (options && !place.expressions) {
    const texts = new Set([...options.map((/** @type {unknown} */ option) => (plain ? String(option) : writeAny(option, place))), shown]);
    control = select(place.path, [["", hint ? `default (${hint})` : "–"], ...[...texts].filter(Boolean).map((text) => [text])], String(shown));
  } else {
    const example = place.expressions && (options ? `${options.join(", ")} or \${…}` : schema.type && !plain && `\${…} or a JSON ${schema.type}`);
    const attributes = { name: place.path, placeholder: hint || example, class: (!plain || place.expressions) && "mono", spellcheck: "false", autocomplete: "off" };
    control = schema.line || ["number", "integer"].includes(schema.type) ? el("input", attributes) : el("textarea", { ...attributes, rows: 1 });
    control.value = String(shown);
  }
  const initial = control.value;
  const element = labelled(place.label + (place.required && !schema.nullable ? " *" : ""), control, schema.description);
  return { element, read() {
    if (control.value === initial) return value;
    if (plain) return control.value || undefined;
    return control.value.trim() ? readAny(control.value, place) : undefined;
  } };
}

/**
 * @param {string} label
 * @param {Schema} schema
 * @param {...HTMLElement} content
 */
const group = (label, schema, ...content) => el("fieldset", { class: "group" }, label && el("legend", {}, label),
  schema.description && el("small", {}, schema.description), ...content);

/** @type {(schema: Schema, value: Record<string, unknown> | undefined, place: Place) => Field} */
function object(schema, value, place) {
  const names = [...new Set([...Object.keys(schema.properties), ...Object.keys(value ?? {})])];
  const fields = names.map((name) => {
    const inner = resolve(schema.properties[name], place.root ?? {}), required = schema.required?.includes(name);
    const label = inner.title ?? name[0]?.toUpperCase() + name.slice(1).replaceAll("_", " ");
    const path = place.path ? `${place.path}/${name}` : name;
    const none = !required ? undefined : inner.nullable ? null : inner.type === "array" && !place.expressions ? [] : undefined;
    return { name, none, ...field(inner, value?.[name], { ...place, path, label, required }) };
  });
  return { element: group(place.label, schema, ...fields.map((f) => f.element)), read() {
    const values = fields.map((f) => f.read());
    if (fields.every((f, i) => values[i] === value?.[f.name])) return value;
    if (values.every((v) => v === undefined)) return undefined;
    return Object.fromEntries(fields.map((f, i) => [f.name, values[i] === undefined ? f.none : values[i]]));
  } };
}

/** @type {(schema: Schema, value: unknown[] | undefined, place: Place) => Field} */
function list(schema, value, place) {
  /** @type {Field[]} */
  const items = [];
  const rows = el("div", { class: "items" });
  const element = group(place.label, schema, rows, button("Add", () => add(undefined).querySelector("[name]")?.focus(), { class: "small", "data-add": place.path }));
  /** @type {(item: unknown) => {querySelector(selector: string): HTMLElement | null}} */
  const add = (item) => {
    const made = field(schema.items, item, { ...place, path: `${place.path}/${items.length}`, label: "", required: false });
    const row = el("div", { class: "item" }, made.element, button("×", () => {
      made.read = () => undefined;
      row.remove();
      element.dispatchEvent(new Event("change", { bubbles: true }));
    }, { class: "small quiet", "aria-label": `Remove from ${place.label}` }));
    made.element.querySelector(":scope > [name]")?.setAttribute("aria-label", place.label);
    items.push(made);
    return rows.appendChild(row);
  };
  value?.forEach(add);
  return { element, read() {
    const values = [];
    for (const item of items) {
      // Problems name an item by its position among those that are filled.
      const v = item.read(), old = item.element.dataset.path ?? "", path = `${place.path}/${v === undefined ? "-" : values.length}`;
      for (const part of [item.element, ...item.element.querySelectorAll("[data-path]")]) {
        part.setAttribute("data-path", path + part.getAttribute("data-path")?.slice(old.length));
      }
      if (v !== undefined) values.push(v);
    }
    if (values.length === (value?.length ?? 0) && values.every((v, i) => v === value?.[i])) return value;
    return values.length ? values : undefined;
  } };
}

/**
 * Returns the form of a value.
 * @param {unknown} given its schema
 * @param {unknown} value
 * @param {Place} place
 * @returns {Field}
 */
export function field(given, value, place) {
  const root = place.root ?? (isObject(given) ? given : {}), schema = resolve(given, root);
  const inner = { ...place, root }, roomy = place.path.split("/").length < maxDepth;
  let made;
  if (roomy && schema.properties && (value === undefined || isObject(value))) made = object(schema, value, inner);
  else if (roomy && isObject(schema.items) && !place.expressions && (value === undefined || Array.isArray(value))) made = list(schema, value, inner);
  else made = single(schema, value, inner);
  made.element.dataset.path = place.path;
  return made;
}

/**
 * Shows each problem at the field that is nearest to it, or else at the top of the form.
 * @param {HTMLElement} form
 * @param {Schemas["Fault"][]} problems
 */
export function showProblems(form, problems) {
  for (const old of form.querySelectorAll(".fault")) old.remove();
  for (const old of form.querySelectorAll("[aria-invalid]")) old.removeAttribute("aria-invalid");
  for (const { field: path = "", message } of problems) {
    const nearest = [...form.querySelectorAll("[data-path]")].findLast((part) => `${path}/`.startsWith(`${part.getAttribute("data-path")}/`));
    const rest = path.slice(nearest?.getAttribute("data-path")?.length ?? 0).replace(/^\/|^edges.*/, "");
    const note = el("p", { class: nearest ? "fault" : "fault notice bad", role: "alert" }, rest && `${rest}: `, message);
    if (nearest) nearest.append(note);
    else form.prepend(note);
    nearest?.querySelector(":scope > [name]")?.setAttribute("aria-invalid", "true");
    nearest?.closest("details")?.setAttribute("open", "");
  }
}
