// The versions of a workflow, and its A/B test.
import { showChanges } from "./changes.js";
import { drawbacks, experimentCard } from "./experiment.js";
import { retireButtons } from "./retire.js";
import { experimentOf } from "./start.js";
import {
  ask, badge, begin, button, call, empty, href, moment, page, query, subject, t, table, update, workflowHeading,
  workflowPath,
} from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const path = workflowPath(subject);

/**
 * @param {number} from
 * @param {number} to
 */
const changes = async (from, to) => showChanges((await call("GET", `${path}/diff${query({ from, to })}`)).items);

/**
 * @param {number} current
 * @param {number} version
 */
async function activate(current, version) {
  const experiment = await experimentOf(subject);
  return ask(t("Make version %s the current one?", version), [
    ...(experiment ? drawbacks(experiment, version) : []),
    el("p", {}, t("New runs start on it, and those under way keep their version."),
      experiment && ` ${t("The A/B test ends.")}`),
    await changes(current, version),
  ], { [t("Make it current")]: () => call("PUT", `${path}/current`, { version }).then(load) });
}

async function load() {
  /** @type {[Schemas["Versions"], Schemas["Draft"], Schemas["Experiment"] | undefined]} */
  const [{ items }, { current, archived }, experiment] = await Promise.all([
    call("GET", `${path}/versions`), call("GET", `${path}/draft`), experimentOf(subject),
  ]);
  const rows = items.map(({ number, published }, i) => [
    el("div", { class: "row" }, el("b", {}, t("Version %s", number)), number === current && badge(t("current"), "ok")),
    moment(published),
    el("div", { class: "actions" },
      el("a", { href: href(`runs${query({ workflow: subject, version: number })}`) }, t("Runs")),
      button(t("Changes"),
        async () => ask(t("From version %s to %s", number - 1, number), [await changes(number - 1, number)]),
        { class: "small", disabled: i === items.length - 1 }),
      button(number < current ? t("Roll back") : t("Make current"), () => activate(current, number),
        { class: "small", disabled: number === current, "data-activate": number })),
  ]);
  update(page,
    el("div", { class: "head" }, workflowHeading("versions", archived && badge(t("archived"))),
      current > 0 && retireButtons(archived, load)),
    experimentCard(experiment, items, load),
    el("section", { class: "card flush" }, el("div", { class: "head" }, el("h2", {}, t("Versions"))), items.length
      ? table([t("Version"), t("Published"), ""], rows)
        : empty(t("Nothing is published"), t("Publish the draft in the editor."))));
}

begin(load);
