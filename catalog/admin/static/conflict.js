// Settles a conflict for a form with data-patch or data-fresh. The form takes the server's new
// state, what the user changed is put on top, and an input that both have changed gets a note.
import { clashNote, merge } from "./save.js";
import { current, initial, inputsOf } from "./form.js";
import { load } from "./live.js";

/** @typedef {import("./form.js").Input} Input */

/**
 * Returns a form's inputs by a key that outlasts a move of the field that they define.
 * @param {HTMLFormElement} form
 */
function byKey(form) {
  return new Map(inputsOf(form).map((input, i) => [input.name.replace(/^fields\.\d+\./, "") || `#${i}`, input]));
}

/**
 * @param {Map<string, Input>} inputs
 * @param {(input: Input) => string | boolean} read
 */
const valuesOf = (inputs, read) => Object.fromEntries([...inputs].map(([key, input]) => [key, read(input)]));

/**
 * @param {Input} input
 * @param {string | boolean} value
 */
function put(input, value) {
  if (typeof value === "string") input.value = value;
  else if (input instanceof HTMLInputElement) input.checked = value;
}

/**
 * @param {HTMLFormElement} form
 * @param {() => void} settled is called once no note is left
 * @returns {Promise<boolean>} false if the form cannot follow, and is as it was
 */
export async function rebase(form, settled) {
  if (!("patch" in form.dataset || "fresh" in form.dataset)) return false;
  const page = await load("GET", form.dataset.fresh || location.href).catch(() => null);
  /** @param {HTMLFormElement} f */
  const route = (f) => f.dataset.api?.split("?")[0];
  const fresh = [...(page?.forms ?? [])].find((f) => route(f) === route(form) && f.querySelector("textarea, select"));
  if (!fresh || (fresh.dataset.api === form.dataset.api && fresh.dataset.body === form.dataset.body)) return false;

  const mine = byKey(form), theirs = byKey(fresh);
  /** @type {import("./save.js").Edit[]} */
  const edits = [];
  merge(valuesOf(mine, initial), valuesOf(mine, current), valuesOf(theirs, initial), (edit) => edits.push(edit));
  if (edits.some((edit) => !theirs.has(edit.path))) return false;
  const first = mine.get("text");
  if (first && !edits.some((edit) => edit.path === "text" && edit.clash)) {
    // A decision on a value is never overruled unseen, even one that left it as it was.
    edits.push({ path: "text", base: "", mine: current(first), theirs: initial(theirs.get("text") ?? first), clash: true });
  }

  const [focused] = [...mine].find(([, input]) => input === document.activeElement) ?? [];
  const wasOpen = [...form.querySelectorAll("details")].map((details) => details.open);
  form.replaceChildren(...fresh.childNodes);
  for (const name of ["api", "body"]) if (name in fresh.dataset) form.dataset[name] = fresh.dataset[name];
  form.querySelectorAll("details").forEach((details, i) => (details.open = wasOpen[i]));
  for (const edit of edits) {
    const input = /** @type {Input} */ (theirs.get(edit.path));
    put(input, edit.mine);
    if (!edit.clash) continue;
    const note = clashNote(edit.theirs, (side) => {
      if (side === "theirs") put(input, edit.theirs);
      note.remove();
      input.focus();
      if (!form.querySelector(".clash")) settled();
    });
    (input.closest("label") ?? input).after(note);
    input.closest("details")?.setAttribute("open", "");
  }
  theirs.get(focused ?? "")?.focus();
  const note = form.querySelector(".clash");
  if (note) note.scrollIntoView({ block: "nearest" });
  else settled();
  return true;
}
