// The list of workflows.
import { startCurrent } from "./start.js";
import { ask, badge, begin, button, call, empty, href, labelled, moment, page, query, table, workflowPath } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

/** @param {{name: string} | Blob} blueprint */
async function create(blueprint) {
  const draft = await call("POST", "workflows", blueprint, blueprint instanceof Blob ? { "Content-Type": "application/yaml" } : {});
  location.assign(href(workflowPath(draft.blueprint.name)));
}

function askName() {
  const name = el("input", { name: "name", required: true, autocomplete: "off" });
  return ask("New workflow", [labelled("Name", name, "Letters, digits, _, - and .")], { Create: () => create({ name: name.value.trim() }) });
}

function askFile() {
  const file = el("input", { name: "file", type: "file", required: true, accept: ".json,.yaml,.yml" });
  return ask("Import a blueprint", [labelled("File", file, "JSON or YAML. It becomes the draft of a new workflow.")],
    { Import: () => create(file.files?.[0] ?? new Blob()) });
}

/** @param {Schemas["Workflow"]} workflow */
const row = ({ name, current, draft, experiment, updated }) => [
  el("a", { href: href(workflowPath(name)) }, el("b", {}, name)),
  el("div", { class: "row" }, current > 0 && badge(`version ${current}`, "ok"), draft && badge("draft", "warn"), experiment && badge("A/B test", "info")),
  moment(updated),
  el("div", { class: "actions" }, el("a", { href: href(`${workflowPath(name)}/versions`) }, "Versions"), el("a", { href: href(`runs${query({ workflow: name })}`) }, "Runs"),
    button("Start", () => startCurrent(name), { class: "small", disabled: !current, "aria-label": `Start ${name}` })),
];

begin(async () => {
  const { items } = await call("GET", "workflows");
  page.replaceChildren(
    el("div", { class: "head" }, el("h1", {}, "Workflows"),
      el("div", { class: "row" }, button("Import", askFile, { id: "import" }), button("New workflow", askName, { class: "primary", id: "new" }))),
    el("div", { class: "card flush" }, items.length
      ? table(["Name", "State", "Changed", ""], items.map(row))
      : empty("No workflows yet", "Create one and add nodes to it, or import a blueprint.")));
});
