// The editor's side panel for the whole workflow: problems, variables and secrets.
import { field } from "./form.js";
import { ask, badge, button, call, complain, href, labelled, pretty, select, update } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @import { Draft } from "./draft.js" */

/**
 * @param {Draft} draft
 * @param {Schemas["Variable"]} [old]
 * @param {boolean} [secret]
 */
function editVariable(draft, old, secret = old?.secret) {
  const name = el("input", { name: "name", required: true, value: old?.name, readonly: Boolean(old), autocomplete: "off" });
  const description = el("input", { name: "description", value: old?.description, autocomplete: "off" });
  const hidden = el("input", { name: "value", type: "password", autocomplete: "new-password" });
  const value = secret
    ? { read: () => hidden.value || undefined,
      element: labelled("Value", hidden, "It applies at once, to all versions, and is never shown again. Empty keeps the one that is set.") }
    : field({ description: "Text or JSON. A start may replace it." }, old?.value, { path: "value", label: "Default" });
  const path = () => `/variables/${encodeURIComponent(name.value)}`;
  /** @type {Record<string, () => unknown>} */
  const actions = { Save() {
    if (!old && draft.state.blueprint.variables?.some((v) => v.name === name.value)) throw new Error(`There already is a variable ${name.value}.`);
    const variable = { description: description.value, value: value.read(), secret };
    return draft.edit((send) => send("PUT", path(), variable));
  } };
  if (old) actions.Remove = () => draft.edit((send) => send("DELETE", path()));
  if (draft.state.secrets.includes(name.value)) {
    actions["Erase the value"] = () => draft.after(() => call("DELETE", `${draft.path}/secrets/${encodeURIComponent(name.value)}`).then(() => draft.reload()));
  }
  return ask(secret ? "Secret" : "Variable", [labelled("Name", name, "Expressions read it as vars.NAME"), value.element, labelled("Description", description)], actions);
}

/** @param {Draft} draft */
function discard(draft) {
  const { current } = draft.state;
  return ask("Discard the draft?", [el("p", {}, current ? `The editor goes back to version ${current}.` : "The workflow was never published, so it is deleted.")], {
    Discard: () => draft.after(async () => {
      await call("DELETE", `${draft.path}/draft`, undefined, draft.guard);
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
 * @param {Draft} draft
 * @param {(id: string) => void} choose selects a node
 * @returns {import("./inspector.js").Panel}
 */
export function workflowPanel(draft, choose) {
  const { blueprint } = draft.state;
  const description = el("textarea", { name: "description", rows: 1 }, blueprint.description);
  const start = select("start", []), lists = el("div", { class: "stack" });
  /** @param {Partial<Schemas["Blueprint"]>} change */
  const save = (change) => draft.edit((send) => send("PUT", "", { ...draft.state.blueprint, ...change })).catch(complain);
  description.onchange = () => save({ description: description.value });
  start.onchange = () => save({ start: start.value });

  const refresh = () => {
    const { blueprint, problems, secrets, edited } = draft.state;
    update(start, ...draft.nodes.map(({ id }) => el("option", {}, id)));
    if (!draft.pending) start.value = blueprint.start || (draft.nodes[0]?.id ?? "");
    const listed = draft.nodes.length ? problems : [];
    update(lists,
      el("h3", {}, "Variables"),
      el("div", { class: "entries" }, ...(blueprint.variables ?? []).map((variable) => {
        const entry = button("", () => editVariable(draft, variable), { "data-variable": variable.name, title: variable.description });
        const set = secrets.includes(variable.name ?? "");
        entry.append(el("b", {}, variable.name), variable.secret ? badge(set ? "secret" : "secret, not set", set ? "ok" : "warn") : el("code", {}, JSON.stringify(variable.value)));
        return entry;
      })),
      el("div", { class: "row" }, button("Add a variable", () => editVariable(draft), { class: "small", id: "add-variable" }),
        button("Add a secret", () => editVariable(draft, undefined, true), { class: "small", id: "add-secret" })),
      listed.length > 0 && el("h3", {}, "Problems"),
      ...listed.map(({ node, field: path, message }) => {
        const text = [node, path, message].filter(Boolean).join(": ");
        return node ? button(text, () => choose(node), { class: "notice bad problem" }) : el("p", { class: "notice bad problem" }, text);
      }),
      el("h3", {}, "Draft"),
      el("div", { class: "row" }, button("Download", () => download(blueprint), { class: "small" }),
        edited && button("Discard", () => discard(draft), { class: "small danger", id: "discard" })));
  };
  return { refresh, element: el("div", { class: "stack" }, el("h2", {}, "Workflow"), labelled("Description", description), labelled("First node", start), lists) };
}
