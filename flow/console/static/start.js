// The dialog that starts a run, or tries a draft.
import { field } from "./form.js";
import { ask, call, href, labelled, parse, workflowPath } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

/**
 * Asks for the input, which it remembers for this tab, and goes to the run.
 * @param {Schemas["Blueprint"]} blueprint
 * @param {Record<string, string>} [guard] of the draft to try
 */
export function startRun(blueprint, guard) {
  const path = workflowPath(blueprint.name), memory = `sample ${href(path)}`, sample = sessionStorage.getItem(memory);
  const input = field({ description: "JSON or text. Expressions read it as input." }, sample ? parse(sample) : undefined, { path: "input", label: "Input" });
  const open = (blueprint.variables ?? []).filter((variable) => !variable.secret);
  const properties = Object.fromEntries(open.map(({ name, value, description }) => [name, { title: name, default: value, description }]));
  const variables = field({ properties }, undefined, { path: "variables", label: "Variables" });
  const key = el("input", { name: "key", autocomplete: "off" });
  input.element.classList.add("tall");
  return ask(guard ? "Try the draft" : `Start ${blueprint.name}`, [
    guard && el("p", { class: "notice warn" }, "Its nodes really run: requests are sent and models are asked."),
    input.element, open.length > 0 && variables.element,
    !guard && labelled("Key", key, "A second start with this key gives the first run. In an A/B test it picks the version."),
  ], {
    async Start() {
      const start = { input: input.read(), variables: variables.read(), key: key.value || undefined }, text = JSON.stringify(start.input) ?? "";
      const run = await call("POST", guard ? `${path}/draft/runs` : `${path}/runs`, start, guard);
      sessionStorage.setItem(memory, text.length < 100_000 ? text : "");
      location.assign(href(`runs/${run.id}`));
    },
  });
}

/** @param {string} name */
export const startCurrent = async (name) => startRun(await call("GET", `${workflowPath(name)}/versions/0`));
