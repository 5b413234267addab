// Turns a form into a request to the API.
//
// The body starts as the form's data-body. An input's name is a path into it, such
// as "fields.3.label", or with a leading "?" a query parameter. data-type is
// "lines", "number" or "json", and an empty input removes its member. A fieldset
// with data-optional is dropped if its first input is empty. Inputs with data-raw
// are bodies themselves: the text and a chosen file make a request each. data-with is
// the id of an element whose inputs count as the form's own.
//
// A form with data-patch sends what the user did not touch exactly as it was, since
// even another spelling of a field's definition may make a run extract it again.
//
// An input with data-suggests fills the key of that name, until the user types there.

import { word } from "./results.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Input */

/**
 * @param {Input} input
 * @returns {unknown} undefined if it is empty
 */
function valueOf(input) {
  if (input instanceof HTMLInputElement && input.type === "checkbox") return input.checked || undefined;
  if (input.value.trim() === "") return undefined;
  switch (input.dataset.type) {
    case "lines":
      return input.value.split("\n").map((line) => line.trim()).filter(Boolean);
    case "number":
      return Number(input.value);
    case "json":
      try {
        return JSON.parse(input.value);
      } catch {
        throw new Error(`${input.closest("label")?.querySelector("span")?.textContent}: ${word("json")}`);
      }
    default:
      return input.value;
  }
}

/**
 * @param {Input} input
 * @returns {input is HTMLInputElement & {type: "checkbox"}}
 */
const isCheckbox = (input) => input.type === "checkbox";

/** @param {Input} input */
export const current = (input) => (isCheckbox(input) ? input.checked : input.value);

/** @param {Input} input what the server put there */
export function initial(input) {
  if (input instanceof HTMLSelectElement) {
    return ([...input.options].find((option) => option.defaultSelected) ?? input.options[0])?.value ?? "";
  }
  return isCheckbox(input) ? input.defaultChecked : input.defaultValue;
}

/** @param {Input} input */
const touched = (input) => current(input) !== initial(input);

/** @param {Element | null} root */
export const inputsOf = (root) => [.../** @type {NodeListOf<Input>} */ (root?.querySelectorAll("[name], textarea") ?? [])];

/**
 * Reports whether the user has changed what a form would save.
 * @param {HTMLFormElement} form
 */
export const edited = (form) => inputsOf(form).some((input) => !input.name.startsWith("?") && touched(input));

/**
 * @param {Record<string, any>} body
 * @param {string} path
 * @param {unknown} value
 */
function set(body, path, value) {
  const keys = path.split(".");
  const last = keys.pop() ?? "";
  const parent = keys.reduce((node, key, i) => (node[key] ??= /^\d+$/.test(keys[i + 1] ?? last) ? [] : {}), body);
  parent[last] = value;
}

/**
 * @param {HTMLFormElement} form
 * @param {string} route as in "POST api/runs"
 * @returns {{method: string, path: string, body: unknown, label?: string}[]}
 */
export function requests(form, route) {
  const [method, address] = route.split(" ");
  const [path, given] = address.split("?");
  const query = new URLSearchParams(given);
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const input of [...inputsOf(form), ...inputsOf(document.getElementById(form.dataset.with ?? ""))]) {
    if (!input.name) continue;
    if ("patch" in form.dataset && !input.name.startsWith("?") && !touched(input)) continue;
    const value = valueOf(input);
    if (!input.name.startsWith("?")) set(body, input.name, value);
    else if (value !== undefined) query.set(input.name.slice(1), String(value));
  }
  for (const fieldset of form.querySelectorAll("fieldset")) {
    if (fieldset.dataset.optional && !fieldset.querySelector("input")?.value.trim()) set(body, fieldset.dataset.optional, undefined);
  }
  for (const [key, value] of Object.entries(body)) {
    if (value === null) delete body[key];
    else if (Array.isArray(value) && key !== "value") body[key] = value.filter((item) => item !== undefined);
  }

  const to = { method, path: query.size ? `${path}?${query}` : path };
  const raw = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[data-raw]")]);
  if (raw.length === 0) return [{ ...to, body: method === "DELETE" ? undefined : body }];
  const filled = raw.filter((input) => input.value.trim());
  return (filled.length ? filled : [raw[0]]).map((input) => ({
    ...to,
    body: new Blob([input.files?.[0] ?? input.value], { type: "application/octet-stream" }),
    label: filled.length > 1 ? (input.files?.[0].name ?? input.closest("label")?.querySelector("span")?.textContent) : "",
  }));
}

/** @type {Record<string, string>} */
const spelled = { "ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss" };

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  target.dataset.typed = target.value;
  const key = target.form?.elements.namedItem(target.dataset.suggests ?? "");
  if (!(key instanceof HTMLInputElement) || key.dataset.typed) return;
  const plain = target.value.toLowerCase().replace(/[äöüß]/g, (letter) => spelled[letter]).normalize("NFKD").replace(/\p{M}/gu, "");
  key.value = plain.match(/[a-z0-9]+/g)?.join("_").slice(0, 60) ?? "";
});
