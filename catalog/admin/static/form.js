// Turns a form into a request to the API.
//
// The body starts as the form's data-body. An input's name is a path into it, such
// as "fields.3.label", or with a leading "?" a query parameter. data-type is
// "lines", "number" or "json", and an empty input removes its member. A fieldset
// with data-optional is dropped if its first input is empty. Inputs with data-raw
// are the body themselves: a chosen file, or else the text.
//
// A form with data-patch sends what the user did not touch exactly as it was, since
// even another spelling of a field's definition may make a run extract it again.
//
// An input with data-suggests fills the key of that name, until the user types there.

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
      return JSON.parse(input.value);
    default:
      return input.value;
  }
}

/** @param {Input} input */
function touched(input) {
  if (input instanceof HTMLSelectElement) return input.selectedIndex !== Math.max(0, [...input.options].findIndex((option) => option.defaultSelected));
  if (input instanceof HTMLInputElement && input.type === "checkbox") return input.checked !== input.defaultChecked;
  return input.value !== input.defaultValue;
}

/**
 * Reports whether the user has changed what a form would save.
 * @param {HTMLFormElement} form
 */
export function edited(form) {
  return [.../** @type {NodeListOf<Input>} */ (form.querySelectorAll("[name]:not([name^='?']), textarea"))].some(touched);
}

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
 * @returns {{method: string, path: string, body: unknown}}
 */
export function request(form, route) {
  const [method, address] = route.split(" ");
  const [path, given] = address.split("?");
  const query = new URLSearchParams(given);
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const input of /** @type {NodeListOf<Input>} */ (form.querySelectorAll("[name]"))) {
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

  const raw = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[data-raw]")]);
  const upload = raw.find((input) => input.files?.length)?.files?.[0] ?? raw[0]?.value;
  return {
    method,
    path: query.size ? `${path}?${query}` : path,
    body: upload !== undefined ? new Blob([upload], { type: "application/octet-stream" }) : method === "DELETE" ? undefined : body,
  };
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
