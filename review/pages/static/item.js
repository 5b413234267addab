// The page of one item. A decision shows at once, and is saved behind the person's back.

import { onSelect, reveal, scrollDocument, switchView } from "./document.js";
import { bodyOf, moved, rebase, within } from "./drafts.js";
import { build, flatten, idOf, isGroup, words } from "./form.js";
import { keeper, save, showError } from "./save.js";
import { api, el } from "./web.js";

/** @typedef {import("./form.js").Field} Field */
/** @typedef {import("./drafts.js").Draft} Draft */
/** @typedef {{key: string, state: string, revision: number, form: Field, changes?: import("./drafts.js").Change[]}} Item */

const byId = (/** @type {string} */ id) => /** @type {HTMLInputElement & HTMLDialogElement} */ (document.getElementById(id));
const [form, notice] = [byId("form"), byId("notice")];

/** @type {Item} */
let item = JSON.parse(form.dataset.item ?? "");
const query = `?key=${encodeURIComponent(item.key)}&lang=${document.documentElement.lang}`;
const kept = keeper(item.key);
/** @type {Map<string, Draft>} */
const drafts = new Map();
/** @type {Map<string, {message: string, readings?: import("./form.js").Rival[]}>} */
const errors = new Map();
/** @type {Map<string, Field>} */
let fields = new Map();
/** The path of the field in hand. */
let current = "";
let saving = Promise.resolve();

const rivalsOf = (/** @type {string} */ path) => errors.get(path)?.readings ?? fields.get(path)?.rivals ?? [];
const isOpen = (/** @type {Field} */ field) =>
  Boolean(field.open) && ![...drafts].some(([path, draft]) => draft.ready && within(field.path, path));

/** @param {Field} field */
function paint(field) {
  const [control, draft, error] = [byId(idOf(field.path)), drafts.get(field.path), errors.get(field.path)];
  const ended = item.state !== "waiting";
  control.parentElement?.classList.toggle("current", field.path === current);
  for (const [name, on] of Object.entries({ open: isOpen(field), decided: field.decided, unsaved: draft })) control.classList.toggle(name, Boolean(on));
  control.setAttribute("aria-invalid", String(Boolean(error)));
  control.toggleAttribute(control.matches("input, textarea") ? "readonly" : "disabled", ended);
  if (isGroup(field)) control.parentElement?.toggleAttribute("hidden", !field.open && !error);
  else if (control.value !== (draft?.text ?? field.text)) control.value = draft?.text ?? field.text;
  document.querySelector(`[data-row="${CSS.escape(field.path)}"]`)?.classList.toggle("removed", draft?.action === "remove");

  const say = (/** @type {string} */ tone, /** @type {string} */ text) => el("b", { class: tone }, text);
  const button = (/** @type {string} */ action, /** @type {string} */ label, /** @type {string} */ key, index = 0) =>
    el("button", { class: "small", tabindex: -1, "data-do": action, "data-index": index }, label, el("kbd", {}, key));
  const about = [
    error && say("bad", `${field.label} ${error.message}`),
    draft?.held && say("bad", `${words.theirs} ${field.text || words.none} (${field.decided ?? "–"})`),
    !error && isOpen(field) && say("warn", field.open ?? ""),
    field.decided && !draft && el("span", { class: "more" }, `${words.decided} ${field.decided}`),
    field.open && field.detail && el("span", { class: "more" }, field.detail),
    field.quote && el("span", { class: "sr-only" }, `${words.quote} ${field.quote}`),
    field.path === current && !ended && !isGroup(field) && el("span", { class: "row more" },
      ...rivalsOf(field.path).map((rival, i) => button("rival", rival.text, `F${i + 1}`, i)),
      button("confirm", words.accept, "Enter"), button("absent", words.none, "Alt A")),
  ].filter((part) => part instanceof Node);
  const place = byId(`${idOf(field.path)}-about`);
  if (about.map((part) => part.textContent).join("") !== place.textContent) place.replaceChildren(...about);
}

function paintAll() {
  fields.forEach(paint);
  const open = [...fields.values()].filter(isOpen).length;
  const progress = byId("progress");
  const text = item.state !== "waiting" ? words[item.state] : open ? `${words.waiting}: ${open}` : words.unsaved;
  if (progress.textContent !== text) progress.textContent = text;
  progress.className = `badge ${{ finished: "ok", rejected: "bad" }[item.state] ?? "warn"}`;
  for (const button of document.querySelectorAll('#reject, [data-do="add"], [data-do="remove"]')) button.toggleAttribute("disabled", item.state !== "waiting");
  kept.write(drafts.size ? { revision: item.revision, drafts: [...drafts] } : undefined);
}

/** @param {string | undefined} path */
function takeInHand(path) {
  const field = path === undefined ? undefined : fields.get(path);
  if (!field) return;
  current = field.path;
  paintAll();
  reveal(field);
}

/** @param {string | undefined} path */
function goTo(path) {
  takeInHand(path); // A window in the background gets no focus event.
  const control = path === undefined ? null : byId(idOf(path));
  control?.focus();
  control?.select?.();
}

/**
 * Goes back to a field, unless the person is typing in another. Enter leads there in the end.
 * @param {string | undefined} path
 */
function callBack(path) {
  if (!drafts.has(current) || drafts.get(current)?.ready) goTo(path);
}

/** Goes to the next field that needs the person, and starts over at the top. */
function advance() {
  const all = [...fields.values()];
  const at = all.findIndex((field) => field.path === current) + 1;
  goTo([...all.slice(at), ...all.slice(0, at)].find((f) => isOpen(f) || errors.has(f.path) || drafts.get(f.path)?.held)?.path);
}

/**
 * Shows a newer state of the item, with the drafts on top.
 * @param {Item} next
 * @param {number} seen
 * @param {number} own how many of the last changes came from this page
 */
function adopt(next, seen, own) {
  const changes = (next.changes ?? []).slice(seen);
  const lost = rebase(drafts, changes, (change) => changes.indexOf(change) >= changes.length - own);
  if (lost.length) showError(notice, `${words.gone} ${lost.join(", ")}`, "warn");
  const before = [...fields.values()].map((f) => f.path + f.type).join();
  item = next;
  fields = new Map(flatten(item.form).map((field) => [field.path, field]));
  const rebuilt = before !== [...fields.values()].map((f) => f.path + f.type).join();
  if (rebuilt) form.replaceChildren(build(item.form));
  const was = changes.reduce((/** @type {string | null} */ path, change) => path && moved(path, change), current);
  paintAll();
  if (rebuilt && was && fields.has(was)) goTo(was);
  else if (rebuilt) advance();
}

/**
 * Saves the ready drafts, or else the one change that is given.
 * @param {{path: string, action: string, note?: string}} [change]
 */
async function send(change) {
  const held = [...drafts].find(([, draft]) => draft.held);
  const sent = change ? [] : [...drafts].filter(([, draft]) => draft.ready);
  if (held && !change) return goTo(held[0]); // Saving the rest might finish the item without it.
  if (!change && !sent.length) return;
  const seen = item.revision;
  const { value, failure } = await save(notice, () => api("POST", `api/item/decisions${query}`, bodyOf(seen, sent, change ? [change] : [])));
  if (!failure) {
    for (const [path, draft] of sent) if (drafts.get(path) === draft) drafts.delete(path);
    if (change?.action === "reject") drafts.clear();
    errors.clear();
    adopt(value, seen, change ? 1 : sent.length);
    if (item.state !== "waiting" && !drafts.size) byId("next").click();
  } else if (failure.kind === "conflict") {
    await api("GET", `api/item${query}`).then((next) => adopt(next, seen, 0), () => {});
    callBack([...drafts].find(([, draft]) => draft.held)?.[0]);
  } else {
    /** @type {{path: string, message: string}[]} */
    const problems = failure.problem.problems ?? [];
    const placed = problems.filter((p) => p.path !== "" && fields.has(p.path));
    errors.clear();
    for (const p of placed) errors.set(p.path, { message: p.message, readings: failure.problem.readings });
    const said = problems.map((p) => `${(p.path && fields.get(p.path)?.label) ?? p.path} ${p.message}`.trim());
    if (said.length) showError(notice, `${words.unsaved}: ${said.join("; ")}`);
    paintAll();
    callBack(placed[0]?.path);
  }
}

/**
 * Runs work after the saves before it.
 * @param {() => Promise<void>} work
 */
const inTurn = (work) => (saving = saving.then(work));

/**
 * Decides a field, as it stands or as given, together with whatever was typed elsewhere.
 * @param {string} path
 * @param {Draft} [draft]
 */
function decide(path, draft = drafts.get(path)) {
  if (item.state !== "waiting") return;
  if (draft || fields.get(path)?.open) drafts.set(path, { ...(draft ?? { action: "accept" }), held: false });
  for (const each of drafts.values()) each.ready = !each.held;
  errors.delete(path);
  paintAll();
  advance();
  inTurn(() => send());
}

/**
 * @param {string} text
 * @param {boolean} copied
 */
function type(text, copied) {
  const field = fields.get(current);
  if (!field || isGroup(field) || item.state !== "waiting") return;
  if (text === field.text) drafts.delete(current);
  else drafts.set(current, { action: "edit", text, copied, held: drafts.get(current)?.held });
  if (errors.delete(current) && !errors.size) showError(notice, "");
  paintAll();
}

/** @type {Record<string, (from: Element, index: number) => void>} */
const actions = {
  confirm: (from) => decide(from.getAttribute("data-path") ?? current),
  absent: () => decide(current, { action: "edit", text: "" }),
  rival(_, index) {
    const rival = rivalsOf(current)[index];
    if (rival) decide(current, { action: "edit", text: rival.text, value: rival.value });
  },
  remove(from) {
    const row = from.closest("[data-row]")?.getAttribute("data-row");
    if (row && drafts.get(row)?.action === "remove") (drafts.delete(row), paintAll());
    else if (row) decide(row, { action: "remove" });
  },
  add(from) {
    const path = from.closest("[data-list]")?.getAttribute("data-list");
    if (typeof path !== "string") return;
    inTurn(async () => {
      await send({ path, action: "add" });
      const row = fields.get(path)?.fields?.at(-1);
      goTo(row && flatten(row).find(isOpen)?.path);
    });
  },
};

form.addEventListener("focusin", ({ target }) => takeInHand(/** @type {HTMLElement} */ (target).dataset.path));
form.addEventListener("input", ({ target }) => {
  const control = /** @type {HTMLInputElement} */ (target);
  current = control.dataset.path ?? current;
  type(control.value, false);
});
form.addEventListener("keypress", (event) => {
  // The Enter that has left one field must not break a line in the next.
  if (event.key === "Enter" && !event.shiftKey && /** @type {Element} */ (event.target).matches("[data-path]")) event.preventDefault();
});
form.addEventListener("mousedown", (event) => /** @type {Element} */ (event.target).closest(".about button") && event.preventDefault());
form.addEventListener("click", ({ target }) => {
  const button = /** @type {Element} */ (target).closest("[data-do]");
  if (button) actions[button.getAttribute("data-do") ?? ""](button, Number(button.getAttribute("data-index")));
});
onSelect((text) => {
  const choices = fields.get(current)?.choices;
  if (!choices || choices.includes(text)) type(text, true);
  goTo(current);
});

byId("help").addEventListener("click", () => byId("keys").showModal());
byId("reject").addEventListener("click", () => ((byId("rejection").returnValue = ""), byId("rejection").showModal()));
byId("rejection").addEventListener("close", () => {
  if (byId("rejection").returnValue === "yes") inTurn(() => send({ path: "", action: "reject", note: byId("why").value }));
});
addEventListener("online", () => inTurn(() => send()));

document.addEventListener("keydown", (event) => {
  const from = /** @type {HTMLElement} */ (event.target);
  if (event.isComposing || event.ctrlKey || event.metaKey || event.shiftKey || document.querySelector("dialog[open]")) return;
  const inField = from.matches("[data-path]");
  const rival = (event.altKey ? /^Digit([1-9])$/.exec(event.code) : /^F([1-9])$/.exec(event.key))?.[1];
  /** @type {Record<string, (() => void) | false>} */
  const keys = event.altKey
    ? {
        KeyA: inField && !from.matches("button") && (() => actions.absent(from, 0)),
        KeyI: () => actions.add(from, 0),
        KeyX: () => actions.remove(from, 0),
        KeyT: () => switchView(),
        KeyN: () => byId("next").click(),
        KeyR: () => byId("reject").click(),
        KeyK: () => byId("help").click(),
      }
    : {
        // A key that is held down must not accept what nobody has read.
        Enter: inField && (() => event.repeat || decide(current)),
        Escape: inField && (() => (type(fields.get(current)?.text ?? "", false), goTo(current), inTurn(() => send()))),
        PageDown: inField && (() => scrollDocument(1)),
        PageUp: inField && (() => scrollDocument(-1)),
      };
  const takes = rival && rivalsOf(current)[Number(rival) - 1] && (() => event.repeat || actions.rival(from, Number(rival) - 1));
  const act = takes || keys[event.altKey ? event.code : event.key];
  if (act) (event.preventDefault(), act());
});

const earlier = kept.read();
for (const [path, draft] of earlier?.drafts ?? []) drafts.set(path, { ...draft, ready: false });
adopt(item, earlier?.revision ?? item.revision, 0);
for (const [path, draft] of drafts) if (!fields.has(path) || (draft.held && draft.text === fields.get(path)?.text)) drafts.delete(path);
paintAll();
