// Builds a form from a JSON Schema. What the schema does not describe is edited as
// JSON, and a value that nobody has touched is read back as it came.
import { clashNote, same } from "./save.js";
import { button, labelled, parse, pretty, select, t } from "./ui.js";
import { el, isObject } from "./web.js";

/** @typedef {Record<string, any>} Schema */
/**
 * @typedef {object} Part
 * @property {HTMLElement} element
 * @property {() => any} read returns undefined for an empty one
 * @property {(value: any) => boolean} [adopt] shows another value in the same element, if it can
 */
/** @typedef {{element: HTMLElement, read: () => any, write: (value: unknown) => void}} Field */
/**
 * A remark on a field. With decide, it offers the choice between the field's value and theirs.
 * @typedef {object} Note
 * @property {string} [field]
 * @property {string} message
 * @property {string} [tone]
 * @property {unknown} [theirs]
 * @property {(side: "mine" | "theirs") => void} [decide]
 */
/**
 * @typedef {object} Place
 * @property {string} path as problems name it, such as "settings/window"
 * @property {string} label
 * @property {boolean} [required]
 * @property {boolean} [expressions] whether a ${…} may stand for any value
 * @property {Record<string, string>} [examples] by path, with * for the position in a list
 * @property {Schema} [root] what a $ref points into
 */

const maxDepth = 8;

// A field reads as its text behind one of these marks while it is being typed in, and if that is no value.
const typingMark = "\0t", invalidMark = "\0x";

/**
 * @param {unknown} value
 * @returns {value is string}
 */
const isText = (value) => typeof value === "string" && [typingMark, invalidMark].includes(value.slice(0, 2));

/**
 * Returns the fields of a form's value that hold only text so far.
 * @param {unknown} value
 * @returns {{path: string, typing: boolean}[]}
 */
export function texts(value, path = "") {
  if (isText(value)) return [{ path, typing: value.startsWith(typingMark) }];
  return Object.entries(value instanceof Object ? value : {}).flatMap(([key, inner]) => texts(inner, `${path}/${key}`));
}

/**
 * Reads the field of a dialog, and throws if it holds no value.
 * @param {Field} field
 */
export function valueOf({ element, read }) {
  for (const control of element.querySelectorAll("[name]")) control.dispatchEvent(new Event("change"));
  const value = read(), [{ path } = { path: "" }] = texts(value, element.dataset.path);
  if (path) throw new Error(`${path}: ${notJSON()}`);
  return value;
}

export const notJSON = () => t("this is not valid JSON. Text that starts like JSON needs double quotes around it.");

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
  if ($ref) return { ...resolve(String($ref).split("/").slice(1).reduce((inner, name) => inner?.[name], root), root,
    depth + 1), ...schema };
  const types = [schema.type ?? []].flat(), others = types.filter((type) => type !== "null");
  return { ...schema, type: others.length === 1 ? others[0] : undefined,
    nullable: schema.nullable || types.includes("null") };
}

/** @param {string} text */
const opensJSON = (text) => /^\s*[[{"]/.test(text);

/**
 * Reads text as JSON if it is that, and else as a string.
 * @param {string} text
 */
function readAny(text) {
  try {
    return parse(text);
  } catch {
    return opensJSON(text) ? invalidMark + text : text;
  }
}

/**
 * The inverse of readAny.
 * @param {unknown} value
 */
const writeAny = (value) => (typeof value === "string" && value && readAny(value) === value ? value : pretty(value));

/**
 * Returns a field's description and its example.
 * @param {Schema} schema
 * @param {Place} place
 */
function about({ description, examples }, place) {
  const example = place.examples?.[place.path.replace(/\/\d+/g, "/*")] ?? writeAny(examples?.[0]);
  return [description && el("small", {}, t(description)),
    example && el("small", { class: "example" }, t("Example: "), el("code", {}, example))];
}

/** @type {(schema: Schema, value: unknown, place: Place) => Part} */
function single(schema, value, place) {
  const hint = schema.default === undefined ? "" : writeAny(schema.default);
  const options = schema.enum ?? (schema.type === "boolean" ? [true, false] : undefined);
  const plain = schema.type === "string" && (value === undefined || typeof value === "string");
  const write = (/** @type {unknown} */ v) => (plain ? String(v ?? "") : writeAny(v));
  const shown = isText(value) ? value.slice(2) : write(value);
  /** @type {HTMLSelectElement | HTMLTextAreaElement | HTMLInputElement} */
  let control;
  let typing = false;
  if (options && !place.expressions) {
    const choices = [...new Set([...options.map(write), shown])].filter(Boolean).map((text) => [text]);
    control = select(place.path, [["", hint ? t("default (%s)", hint) : "–"], ...choices], shown);
  } else {
    const example = place.expressions
      && (options ? t("%s or ${…}", options.join(", ")) : schema.type && !plain && t("${…} or a JSON %s", schema.type));
    const attributes = {
      name: place.path, placeholder: hint || example, class: (!plain || place.expressions) && "mono",
      spellcheck: "false", autocomplete: "off",
    };
    const line = schema.line || ["number", "integer"].includes(schema.type);
    control = line ? el("input", attributes) : el("textarea", { ...attributes, rows: 1 });
    control.value = shown;
    control.oninput = () => (typing = true);
    control.onchange = () => (typing = false);
    // A browser reports no change for text that was typed and taken back.
    control.onblur = () => typing && control.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const initial = isText(value) ? undefined : control.value;
  const element = labelled(place.label + (place.required && !schema.nullable ? " *" : ""), control);
  element.append(...about(schema, place).filter(Boolean));
  return { element, read() {
    if (typing) return typingMark + control.value;
    if (control.value === initial) return value;
    if (plain) return control.value || undefined;
    return control.value.trim() ? readAny(control.value) : undefined;
  } };
}

/**
 * @param {Place} place
 * @param {Schema} schema
 * @param {...HTMLElement} content
 */
const group = (place, schema, ...content) =>
  el("fieldset", { class: "group" }, place.label && el("legend", {}, place.label), ...about(schema, place), ...content);

/** @type {(schema: Schema, value: Record<string, unknown> | undefined, place: Place) => Part} */
function object(schema, value, place) {
  const names = [...new Set([...Object.keys(schema.properties), ...Object.keys(value ?? {})])];
  const fields = names.map((name) => {
    const inner = resolve(schema.properties[name], place.root ?? {}), required = schema.required?.includes(name);
    const label = inner.title ?? t(name[0]?.toUpperCase() + name.slice(1).replaceAll("_", " "));
    const path = place.path ? `${place.path}/${name}` : name;
    const list = inner.type === "array" && !place.expressions;
    const none = !required ? undefined : inner.nullable ? null : list ? [] : undefined;
    const made = field(inner, value?.[name], { ...place, path, label, required });
    const holds = (/** @type {unknown} */ v) => same(made.read(), v) || (made.read() === undefined && same(none, v));
    return { name, none, made, holds };
  });
  return {
    element: group(place, schema, ...fields.map((f) => f.made.element)),
    read() {
      if (fields.every((f) => f.holds(value?.[f.name]))) return value;
      const values = fields.map((f) => f.made.read());
      if (values.every((v) => v === undefined)) return undefined;
      return Object.fromEntries(fields.map((f, i) => [f.name, values[i] === undefined ? f.none : values[i]]));
    },
    adopt(next) {
      if (next !== undefined
        && !(isObject(next) && Object.keys(next).every((name) => names.includes(name)))) return false;
      value = next;
      for (const f of fields) if (!f.holds(next?.[f.name])) f.made.write(next?.[f.name]);
      return true;
    },
  };
}

/** @type {(schema: Schema, value: unknown[] | undefined, place: Place) => Part} */
function list(schema, value, place) {
  /** @type {Field[]} */
  const items = [];
  const rows = el("div", { class: "items" });
  const more = button(t("Add"), () => focus(add(undefined)), { class: "small", "data-add": place.path });
  const element = group(place, schema, rows, more);
  /** @param {unknown} item */
  const add = (item) => {
    const made = field(schema.items, item,
      { ...place, path: `${place.path}/${items.length}`, label: "", required: false });
    const row = el("div", { class: "item" }, made.element, button("×", () => {
      made.read = () => undefined;
      row.remove();
      more.focus();
      element.dispatchEvent(new Event("change", { bubbles: true }));
    }, { class: "small quiet", "aria-label": t("Remove from %s", place.label) }));
    made.element.querySelector(":scope > [name]")?.setAttribute("aria-label", place.label);
    items.push(made);
    return rows.appendChild(row);
  };
  value?.forEach(add);
  return {
    element,
    read() {
      const values = [];
      for (const item of items) {
        // Problems name an item by its position among those that are filled.
        const v = item.read(), old = item.element.dataset.path ?? "";
        const path = `${place.path}/${v === undefined ? "-" : values.length}`;
        for (const part of [item.element, ...item.element.querySelectorAll("[data-path]")]) {
          part.setAttribute("data-path", path + part.getAttribute("data-path")?.slice(old.length));
        }
        if (v !== undefined) values.push(v);
      }
      return same(values, value ?? []) ? value : values.length ? values : undefined;
    },
    adopt(next) {
      const filled = items.filter((item) => item.read() !== undefined);
      if (!Array.isArray(next) || next.length !== filled.length) return false;
      value = next;
      filled.forEach((item, i) => item.write(next[i]));
      return true;
    },
  };
}

/** @param {Element} element whose first control takes the focus */
const focus = (element) => /** @type {HTMLElement | null} */ (element.querySelector("[name], button"))?.focus();

/**
 * Returns the form of a value. Writing another value touches only the controls that differ.
 * @param {unknown} given its schema
 * @param {unknown} value
 * @param {Place} place
 * @returns {Field}
 */
export function field(given, value, place) {
  const root = place.root ?? (isObject(given) ? given : {}), schema = resolve(given, root);
  const inner = { ...place, root }, roomy = place.path.split("/").length < maxDepth;
  /** @param {unknown} v */
  const build = (v) => {
    let part;
    if (roomy && schema.properties && (v === undefined || isObject(v))) part = object(schema, v, inner);
    else if (roomy && isObject(schema.items) && !place.expressions && (v === undefined || Array.isArray(v))) {
      part = list(schema, v, inner);
    } else part = single(schema, v, inner);
    part.element.dataset.path = place.path;
    return part;
  };
  let made = build(value);
  return {
    get element() {
      return made.element;
    },
    read: () => made.read(),
    write(next) {
      if (same(next, made.read()) || made.adopt?.(next)) return;
      const old = made.element, focused = old.contains(document.activeElement);
      old.replaceWith((made = build(next)).element);
      if (focused) focus(made.element);
    },
  };
}

/**
 * Shows each note at the field that is nearest to it, or else at the top of the form. Notes that
 * are there already stay, and with them a click under way.
 * @param {HTMLElement} form
 * @param {Note[]} notes
 */
export function showNotes(form, notes) {
  const old = new Set(form.querySelectorAll("[data-note]")), parts = [...form.querySelectorAll("[data-path]")];
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
  for (const note of notes) {
    const { field: path = "", message, tone = "bad", theirs, decide } = note, key = JSON.stringify(note);
    const nearest = parts.findLast((part) => `${path}/`.startsWith(`${part.getAttribute("data-path")}/`));
    if (tone === "bad") nearest?.querySelector(":scope > [name]")?.setAttribute("aria-invalid", "true");
    const shown = [...old].find((node) => node.getAttribute("data-note") === key);
    if (shown && old.delete(shown)) continue;
    const rest = path.slice(nearest?.getAttribute("data-path")?.length ?? 0).replace(/^\/|^edges.*/, "");
    const node = decide ? clashNote(theirs, decide) : el("p", { class: `fault ${tone}`, role: "alert" }, message);
    node.dataset.note = key;
    if (rest) node.prepend(`${rest}: `);
    if (!nearest) node.classList.add("notice");
    const legend = nearest?.querySelector(":scope > legend"); // At a group's end it would seem to mean the last field.
    if (legend) legend.after(node);
    else if (nearest) nearest.append(node);
    else form.prepend(node);
    nearest?.closest("details")?.setAttribute("open", "");
  }
  for (const node of old) node.remove();
}
