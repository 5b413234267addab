// The list of workflows.
import { startCurrent } from "./start.js";
import {
  ask, badge, begin, button, call, empty, href, labelled, moment, page, query, t, table, workflowPath,
} from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

/** @param {{name: string} | Blob} blueprint */
async function create(blueprint) {
  const headers = blueprint instanceof Blob ? { "Content-Type": "application/yaml" } : undefined;
  const draft = await call("POST", "workflows", blueprint, headers);
  location.assign(href(workflowPath(draft.blueprint.name)));
}

function askName() {
  const name = el("input", { name: "name", required: true, autocomplete: "off" });
  return ask(t("New workflow"), [labelled(t("Name"), name, t("Letters, digits, _, - and . without spaces"))],
    { [t("Create")]: () => create({ name: name.value.trim() }) });
}

function askFile() {
  const file = el("input", { name: "file", type: "file", required: true, accept: ".json,.yaml,.yml" });
  return ask(t("Import a blueprint"),
    [labelled(t("File"), file, t("JSON or YAML. It becomes the draft of a new workflow."))],
    { [t("Import")]: () => create(file.files?.[0] ?? new Blob()) });
}

/** @param {Schemas["Workflow"]} workflow */
const row = ({ name, current, draft, experiment, updated, archived }) => [
  el("a", { href: href(workflowPath(name)) }, el("b", {}, name)),
  el("div", { class: "row" }, current > 0 && badge(t("version %s", current), archived ? "" : "ok"),
    draft && badge(t("draft"), "warn"), experiment && badge(t("A/B test"), "info")),
  moment(updated),
  el("div", { class: "actions" }, el("a", { href: href(`${workflowPath(name)}/versions`) }, t("Versions")),
    el("a", { href: href(`runs${query({ workflow: name })}`) }, t("Runs")),
    archived ? button(t("Restore"), () => call("DELETE", `${workflowPath(name)}/archive`).then(load),
      { class: "small restore" })
      : button(t("Start"), () => startCurrent(name),
        { class: "small", disabled: !current, "aria-label": t("Start %s", name) })),
];

/** @param {Schemas["Workflow"][]} items */
const list = (items) => el("div", { class: "card flush" }, items.length
  ? table([t("Name"), t("State"), t("Changed"), ""], items.map(row))
  : empty(t("No workflows yet"), t("Create one and add nodes to it, or import a blueprint.")));

async function load() {
  /** @type {Schemas["Workflows"]} */
  const { items } = await call("GET", "workflows"), archived = items.filter((workflow) => workflow.archived);
  const active = items.filter((workflow) => !workflow.archived);
  page.replaceChildren(
    el("div", { class: "head" }, el("h1", {}, t("Workflows")), el("div", { class: "row" },
      button(t("Import"), askFile, { id: "import" }),
        button(t("New workflow"), askName, { class: "primary", id: "new" }))),
    el("div", { hidden: archived.length > 0 && !active.length }, list(active)),
    el("details", { id: "archived", hidden: !archived.length }, el("summary", {}, t("Archived (%s)", archived.length)),
      list(archived)));
}

begin(load);
