// Sets up an A/B test and compares its versions.
import { amount, ask, badge, button, call, count, counted, duration, labelled, moment, subject, table, workflowPath } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const path = `${workflowPath(subject)}/experiment`;

/** @param {number} share */
const percent = (share) => `${(100 * share).toFixed(share > 0.99 && share < 1 ? 1 : 0)}%`;

const metrics = /** @type {const} */ ([
  { name: "success", label: "Success rate", format: percent, top: 1 },
  { name: "latency", label: "Mean latency", format: duration, top: 0 },
  { name: "cost", label: "Mean cost", format: amount, top: 0 },
  { name: "audits", label: "Audited without a bad mark", format: percent, top: 1 },
]);

/**
 * @param {Schemas["Experiment"]} experiment
 * @param {Schemas["ArmResult"]} arm
 * @param {typeof metrics[number]} metric
 */
function estimate({ arms, leaders }, arm, { name, format, top }) {
  const { n, value, interval } = arm[name];
  if (!n) return el("div", { class: "estimate muted" }, "No data yet");
  const scale = top || Math.max(...arms.map((a) => a[name].interval?.high ?? a[name].value)) || 1;
  const range = el("div", { class: "range", "aria-hidden": "true" });
  for (const [part, at] of Object.entries({ low: value, high: value, ...interval, value })) range.style.setProperty(`--${part}`, `${(100 * at) / scale}%`);
  return el("div", { class: "estimate", "data-metric": `${name} ${arm.version}` },
    el("div", { class: "row" }, el("b", {}, format(value)), leaders[name] === arm.version && badge("leads", "ok")), range,
    el("small", {}, interval && `${format(interval.low)} to ${format(interval.high)}, `, `n = ${count(n)}`),
    name === "audits" && el("small", {}, `${count(arm.good_marks)} good, ${count(arm.bad_marks)} bad`));
}

/**
 * @param {Schemas["Experiment"] | undefined} experiment
 * @param {Schemas["Version"][]} versions newest first
 * @param {() => Promise<void>} reload
 */
function askWeights(experiment, versions, reload) {
  const inputs = versions.map(({ number }, i) => el("input", { name: `weight-${number}`, type: "number", min: 0,
    value: experiment ? experiment.arms.find((arm) => arm.version === number)?.weight : i < 2 && 50 }));
  const arms = () => inputs.flatMap((input, i) => (input.value ? [{ version: versions[i].number, weight: input.valueAsNumber }] : []));
  return ask("Split the starts", [
    el("p", { class: "muted" }, "Each version gets starts by its weight, and a key always gets the same version. An empty weight leaves a version out.",
      experiment && " Adding or leaving out a version begins the comparison anew."),
    el("div", { class: "grid" }, ...inputs.map((input, i) => labelled(`Version ${versions[i].number}`, input))),
  ], { Save: () => call("PUT", path, { arms: arms() }).then(reload) });
}

/** @type {(...args: Parameters<typeof askWeights>) => HTMLElement} */
export function experimentCard(experiment, versions, reload) {
  const weights = () => askWeights(experiment, versions, reload);
  if (!experiment) {
    return el("section", { class: "card head" }, el("div", {}, el("h2", {}, "A/B test"),
      el("p", { class: "muted" }, versions.length < 2 ? "Publish a second version to compare the two." : "Split the starts between versions and compare how they do.")),
    button("Start an A/B test", weights, { class: "primary", id: "split", disabled: versions.length < 2 }));
  }
  const total = experiment.arms.reduce((sum, arm) => sum + arm.weight, 0);
  /** @param {number} version */
  const promote = (version) => ask(`Promote version ${version}?`, [
    !Object.values(experiment.leaders).includes(version) && el("p", { class: "notice warn" }, "It does not clearly lead in any measure."),
    el("p", {}, "The test ends, and all starts go to this version."),
  ], { Promote: () => call("POST", `${path}/promote`, { version }).then(reload) });
  const end = () => ask("End the A/B test?", [el("p", {}, "All starts go to the current version again.")], { "End it": () => call("DELETE", path).then(reload) });
  return el("section", { class: "card flush" },
    el("div", { class: "head" }, el("div", {}, el("h2", {}, "A/B test"), el("p", { class: "muted small" }, "Since ", moment(experiment.started))),
      el("div", { class: "row" }, button("Refresh", reload, { id: "refresh" }), button("Weights", weights), button("End", end, { class: "danger" }))),
    table(["Version", ...metrics.map(({ label }) => label), ""], experiment.arms.map((arm) => [
      el("div", { class: "estimate" }, el("b", {}, `Version ${arm.version}`), el("small", {}, `${percent(arm.weight / total)} of starts`),
        el("small", {}, arm.truncated && "the newest ", counted(Object.values(arm.runs).reduce((a, b) => a + b, 0), "run"), Boolean(arm.runs.running) && `, ${count(arm.runs.running)} running`)),
      ...metrics.map((metric) => estimate(experiment, arm, metric)),
      button("Promote", () => promote(arm.version), { class: "small", "data-promote": arm.version }),
    ])),
    el("p", { class: "footnote muted small" }, "Ranges are 95% confidence intervals. A version leads when its whole range is better than the others."));
}
