// The versions of a workflow, and its A/B test.
import { showChanges } from "./changes.js";
import { experimentCard } from "./experiment.js";
import { ask, badge, begin, button, call, empty, href, moment, page, query, refused, subject, table, update, workflowHeading, workflowPath } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const path = workflowPath(subject);

/**
 * @param {number} from
 * @param {number} to
 */
const changes = async (from, to) => showChanges((await call("GET", `${path}/diff${query({ from, to })}`)).items);

async function load() {
  /** @type {[Schemas["Versions"], Schemas["Draft"], Schemas["Experiment"] | undefined]} */
  const [{ items }, { current }, experiment] = await Promise.all([
    call("GET", `${path}/versions`), call("GET", `${path}/draft`),
    call("GET", `${path}/experiment`).catch((error) => (refused(error, 404) ? undefined : Promise.reject(error))),
  ]);
  /** @param {number} version */
  const activate = async (version) => ask(`Make version ${version} the current one?`, [
    el("p", {}, `New runs start on it, and those under way keep their version.${experiment ? " The A/B test ends." : ""}`), await changes(current, version),
  ], { "Make it current": () => call("PUT", `${path}/current`, { version }).then(load) });
  const rows = items.map(({ number, published }) => [
    el("div", { class: "row" }, el("b", {}, `Version ${number}`), number === current && badge("current", "ok")), moment(published),
    el("div", { class: "actions" }, el("a", { href: href(`runs${query({ workflow: subject, version: number })}`) }, "Runs"),
      button("Changes", async () => ask(`From version ${number - 1} to ${number}`, [await changes(number - 1, number)]), { class: "small", disabled: number === 1 }),
      button(number < current ? "Roll back" : "Make current", () => activate(number), { class: "small", disabled: number === current, "data-activate": number })),
  ]);
  update(page, workflowHeading("Versions and A/B test"), experimentCard(experiment, items, load),
    el("section", { class: "card flush" }, el("div", { class: "head" }, el("h2", {}, "Versions")),
      items.length ? table(["Version", "Published", ""], rows) : empty("Nothing is published", "Publish the draft in the editor.")));
}

begin(load);
