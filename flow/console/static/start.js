// The dialog that starts a run, or tries a draft.
import { field, valueOf } from "./form.js";
import { ask, call, href, labelled, notice, parse, refused, t, workflowPath } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

/**
 * Asks for the input, which it remembers for this tab, and goes to the run.
 * @param {Pick<Schemas["Blueprint"], "name" | "variables">} blueprint
 * @param {Record<string, string>} [guard] of the draft to try
 * @param {HTMLElement} [warning]
 */
export function startRun(blueprint, guard, warning) {
  const path = workflowPath(blueprint.name), memory = `sample ${href(path)}`, sample = sessionStorage.getItem(memory);
  const input = field({ description: t("JSON or text. Expressions read it as input.") }, sample ? parse(sample)
    : undefined,
    { path: "input", label: t("Input") });
  const open = (blueprint.variables ?? []).filter((variable) => !variable.secret);
  const properties = Object.fromEntries(open.map(({ name, value, description }) => [name,
    { title: name, default: value, description }]));
  const variables = field({ properties }, undefined, { path: "variables", label: t("Variables") });
  const key = el("input", { name: "key", autocomplete: "off" });
  input.element.classList.add("tall");
  return ask(guard ? t("Try the draft") : t("Start %s", blueprint.name), [
    warning, guard && notice("warn", t("Its nodes really run: requests are sent and models are asked.")),
    input.element, open.length > 0 && variables.element,
    !guard && labelled(t("Key"), key,
      t("A second start with this key gives the first run. In an A/B test it picks the version.")),
  ], {
    async [t("Start")]() {
      const start = { input: valueOf(input), variables: valueOf(variables), key: key.value.trim() || undefined };
      const run = await call("POST", guard ? `${path}/draft/runs` : `${path}/runs`, start, guard);
      const text = JSON.stringify(start.input) ?? "";
      sessionStorage.setItem(memory, text.length < 100_000 ? text : "");
      location.assign(href(`runs/${run.id}`));
    },
  });
}

/**
 * @param {string} name
 * @returns {Promise<Schemas["Experiment"] | undefined>}
 */
export const experimentOf = (name) =>
  call("GET", `${workflowPath(name)}/experiment`).catch((error) => (refused(error, 404) ? undefined
    : Promise.reject(error)));

/**
 * Offers the variables of every version that may get the start.
 * @param {string} name
 */
export async function startCurrent(name) {
  const arms = (await experimentOf(name))?.arms ?? [{ version: 0 }];
  /** @type {Schemas["Blueprint"][]} */
  const all = await Promise.all(arms.map(({ version }) => call("GET", `${workflowPath(name)}/versions/${version}`)));
  return startRun({ name, variables: all.flatMap(({ variables = [] }) => variables) });
}
