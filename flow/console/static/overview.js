// The editor's side panel for the whole workflow: unsaved work, problems, variables and secrets.
import { field, valueOf } from "./form.js";
import { saveOnEnter } from "./inspector.js";
import { retireButtons } from "./retire.js";
import { clashNote, merge } from "./save.js";
import { ask, badge, button, call, href, labelled, pretty, select, t, update } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @import { Draft } from "./draft.js" */
/** @import { Unsaved } from "./unsaved.js" */

/**
 * @param {Draft} draft
 * @param {Schemas["Variable"]} [old]
 * @param {boolean} [secret]
 */
function editVariable(draft, old, secret = old?.secret) {
  const name = el("input",
    { name: "name", required: true, value: old?.name, readonly: Boolean(old), autocomplete: "off" });
  const description = el("input", { name: "description", value: old?.description, autocomplete: "off" });
  const hidden = el("input", { name: "value", type: "password", autocomplete: "new-password" });
  const open = field({ description: t("Text or JSON. A start may replace it.") }, old?.value,
    { path: "value", label: t("Default") });
  const path = (/** @type {string} */ kind) => `/${kind}/${encodeURIComponent(name.value.trim())}`,
    notes = el("div", { class: "stack" });
  /** @type {Map<string, {side: "mine" | "theirs", theirs: unknown}>} the clashes that the user has decided, by field */
  const decided = new Map();

  /** @param {import("./save.js").Edit} edit */
  function choose(edit) {
    const { side, theirs } = decided.get(edit.path) ?? {};
    if (side && pretty(theirs) === pretty(edit.theirs)) return edit[side];
    if (!edit.clash) return edit.mine;
    notes.appendChild(clashNote(edit.theirs, (side) => {
      decided.set(edit.path, { side, theirs: edit.theirs });
      name.form?.requestSubmit(name.form.querySelector("button.primary"));
    })).prepend(`${edit.path}: `);
    return edit.theirs;
  }

  /** @type {Record<string, () => unknown>} */
  const actions = { [t("Save")]: () => draft.edit((send) => {
    const theirs = draft.state.blueprint.variables?.find((variable) => variable.name === name.value.trim());
    if (theirs && !old) throw new Error(t("There already is a variable %s.", theirs.name));
    const value = secret ? hidden.value || undefined : valueOf(open);
    notes.replaceChildren();
    const merged = merge(old, { ...old, description: description.value || undefined, value, secret }, theirs ?? old,
      choose);
    if (notes.hasChildNodes()) throw new Error(t("Choose which value to keep."));
    return send("PUT", path("variables"), merged ?? {});
  }) };
  if (old) actions[t("Remove")] = () => draft.edit((send) => send("DELETE", path("variables")));
  if (draft.state.secrets.includes(name.value)) {
    actions[t("Erase the value")] = () =>
      draft.after(() => call("DELETE", draft.path + path("secrets")).then(() => draft.reload()));
  }
  const hint = t("It applies at once, to all versions, and is never shown again. Empty keeps the one that is set.");
  return ask(secret ? t("Secret") : t("Variable"), [
    labelled(t("Name"), name, t("Expressions read it as vars.NAME")),
    secret ? labelled(t("Value"), hidden, hint) : open.element, labelled(t("Description"), description), notes,
  ], actions);
}

/** @param {Unsaved} unsaved */
function discard(unsaved) {
  const { draft } = unsaved, { current } = draft.state;
  const result = current ? t("The editor goes back to version %s.", current)
    : t("The workflow was never published, so it is deleted.");
  return ask(t("Discard the draft?"), [el("p", {}, result)], {
    [t("Discard")]: () => draft.after(async () => {
      await call("DELETE", `${draft.path}/draft`, undefined, draft.guard).catch(async (error) => {
        await draft.reload();
        throw error;
      });
      unsaved.discard();
      if (current) await draft.reload();
    }).then(() => current || location.assign(href(""))),
  });
}

/** @param {Schemas["Blueprint"]} blueprint */
function download(blueprint) {
  const url = URL.createObjectURL(new Blob([`${pretty(blueprint)}\n`], { type: "application/json" }));
  el("a", { href: url, download: `${blueprint.name}.json` }).click();
  URL.revokeObjectURL(url);
}

/**
 * @param {Unsaved} unsaved
 * @param {(id: string) => void} choose
 */
const unsavedNodes = (unsaved, choose) => unsaved.parts.filter(({ part }) => part).map(({ part, paths, gone }) =>
  el("div", { class: "notice bad row small", "data-unsaved": part },
    gone ? t("The node %s has been deleted, but you had changed %s.", part, paths.join(", "))
      : t("Not saved: %s", `${part}: ${paths.join(", ")}`),
    gone ? button(t("Restore"), () => unsaved.restore(part), { class: "small restore" })
      : button(t("Open"), () => choose(part), { class: "small" }),
    button(t("Discard"), () => unsaved.discard(part), { class: "small discard" })));

/**
 * @param {Draft} draft
 * @param {Schemas["Variable"]} variable
 */
function variableEntry(draft, variable) {
  const { name = "", description, secret, value } = variable, set = draft.state.secrets.includes(name);
  const entry = button("", () => editVariable(draft, variable), { "data-variable": name, title: description });
  entry.append(el("b", {}, name),
    secret ? badge(set ? t("secret") : t("secret, not set"), set ? "ok" : "warn")
      : el("code", {}, JSON.stringify(value)));
  return entry;
}

/**
 * @param {Unsaved} unsaved
 * @param {(id: string) => void} choose selects a node
 * @returns {import("./inspector.js").Panel}
 */
export function workflowPanel(unsaved, choose) {
  const { draft } = unsaved, place = { path: "description", label: t("Description") };
  const description = field({ type: "string" }, unsaved.shown("").description, place);
  const start = select("start", []), stuck = el("div", { class: "stack" }), lists = el("div", { class: "stack" });
  const form = el("form", { class: "stack" }, description.element,
    el("div", { "data-path": "start" }, labelled(t("First node"), start)));
  let first = unsaved.shown("").start;
  start.oninput = start.onchange = () => (first = start.value);
  saveOnEnter(form);
  const show = unsaved.bind(form, { id: "" }, {
    read: () => ({ description: description.read(), start: first }),
    write(/** @type {any} */ own) {
      description.write(own.description);
      update(start, ...draft.nodes.map(({ id }) => el("option", {}, id)));
      start.value = (first = own.start) || (draft.nodes[0]?.id ?? "");
    },
  });

  const refresh = () => {
    const { blueprint, edited, current, archived } = draft.state, remarks = draft.nodes.length ? draft.remarks : [];
    show();
    update(stuck, ...unsavedNodes(unsaved, choose));
    update(lists,
      el("h3", {}, t("Variables")),
      el("div", { class: "entries" }, ...(blueprint.variables ?? []).map((variable) => variableEntry(draft, variable))),
      el("div", { class: "row" },
        button(t("Add a variable"), () => editVariable(draft), { class: "small", id: "add-variable" }),
        button(t("Add a secret"), () => editVariable(draft, undefined, true), { class: "small", id: "add-secret" })),
      remarks.length > 0 && el("h3", {}, t("Problems and warnings")),
      ...remarks.map(({ node, field: path, message, tone }) => {
        const text = [node, path, message].filter(Boolean).join(": "), look = { class: `notice ${tone} problem` };
        return node ? button(text, () => choose(node), look) : el("p", look, text);
      }),
      el("h3", {}, t("Draft")),
      el("div", { class: "row" }, button(t("Download"), () => download(blueprint), { class: "small" }),
        edited && button(t("Discard"), () => discard(unsaved), { class: "small danger", id: "discard" })),
      current > 0 && el("h3", {}, t("No longer needed?")),
      current > 0 && retireButtons(archived, () => draft.after(() => draft.reload()), () => unsaved.discard()));
  };
  return { refresh, element: el("div", { class: "stack" }, el("h2", {}, t("Workflow")), stuck, form, lists) };
}
