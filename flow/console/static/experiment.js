// Sets up an A/B test and compares its versions.
import {
  amount, ask, badge, button, call, count, counted, duration, labelled, lang, moment, notice, subject, t, table,
  workflowPath,
} from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const path = `${workflowPath(subject)}/experiment`;

/** @param {number} share */
const percent = (share) =>
  share.toLocaleString(lang, { style: "percent", maximumFractionDigits: share > 0.99 && share < 1 ? 1 : 0 });

const metrics = /** @type {const} */ ([
  { name: "success", label: t("Success rate"), format: percent, top: 1 },
  { name: "latency", label: t("Mean latency"), format: duration, top: 0 },
  { name: "cost", label: t("Mean cost"), format: amount, top: 0 },
  { name: "audits", label: t("Audited without a bad mark"), format: percent, top: 1 },
]);

/**
 * @param {Schemas["Experiment"]} experiment
 * @param {Schemas["ArmResult"]} arm
 * @param {typeof metrics[number]} metric
 */
function estimate({ arms, leaders }, arm, { name, format, top }) {
  const { n, value, interval } = arm[name];
  if (!n) return el("div", { class: "estimate muted" }, t("No data yet"));
  const scale = top || Math.max(...arms.map((a) => a[name].interval?.high ?? a[name].value)) || 1;
  const range = el("div", { class: "range", "aria-hidden": "true" });
  for (const [part, at] of Object.entries({ low: value, high: value, ...interval,
    value })) range.style.setProperty(`--${part}`, `${(100 * at) / scale}%`);
  return el("div", { class: "estimate", "data-metric": `${name} ${arm.version}` },
    el("div", { class: "row" }, el("b", {}, format(value)), leaders[name] === arm.version && badge(t("leads"), "ok")),
      range,
    el("small", {}, interval && `${t("%s to %s", format(interval.low), format(interval.high))}, `, `n = ${count(n)}`),
    name === "audits" && el("small", {}, t("%s good, %s bad", count(arm.good_marks), count(arm.bad_marks))),
    name === "success" && partial(arm) && el("small", { class: "danger" }, partial(arm)));
}

/** @param {Schemas["ArmResult"]} arm */
const partial = ({ with_failed_items: n }) =>
  (n ? counted(n, "%s run with failed items", "%s runs with failed items") : "");

/**
 * Returns what speaks against a version. Speed and cost count only if it is clearly worse, but any
 * loss of success does.
 * @param {Schemas["Experiment"]} experiment
 * @param {number} version
 */
export function drawbacks({ arms, leaders }, version) {
  const own = arms.find((arm) => arm.version === version);
  if (!own) return [];
  const found = metrics.flatMap(({ name, label, format, top }) => {
    const sign = top ? 1 : -1, mine = own[name];
    const [best] = arms.filter((arm) => arm[name].n).toSorted((a, b) => sign * (b[name].value - a[name].value));
    if (!mine.n || best[name].value === mine.value) return [];
    const { value, interval } = best[name], [low, high] = top ? [mine.interval, interval] : [interval, mine.interval];
    const clear = low && high && low.high < high.low,
      figures = [label, format(mine.value), format(value), best.version];
    if (clear) return [notice(top ? "bad" : "warn",
      t("%s is clearly worse: %s, against %s for version %s.", ...figures))];
    return top ? [notice("warn", t("%s is worse so far: %s, against %s for version %s.", ...figures))] : [];
  });
  if (own.success.n && own.success.value < 1 && arms.every((arm) => arm === own || !arm.success.n)) {
    found.push(notice("warn",
      t("%s of its runs succeeded, and no other version has any to compare.", percent(own.success.value))));
  }
  if (partial(own)) found.push(notice("warn", t("Its successes include %s.", partial(own))));
  if (!Object.values(leaders).includes(version)) found.push(notice("warn",
    t("It does not clearly lead in any measure.")));
  return found;
}

/**
 * @param {Schemas["Experiment"] | undefined} experiment
 * @param {Schemas["Version"][]} versions newest first
 * @param {() => Promise<void>} reload
 */
function askWeights(experiment, versions, reload) {
  const inputs = versions.map(({ number }, i) => el("input", { name: `weight-${number}`, type: "number", min: 0,
    value: experiment ? experiment.arms.find((arm) => arm.version === number)?.weight : i < 2 && 50 }));
  const arms = () => inputs.flatMap((input, i) => (input.value
    ? [{ version: versions[i].number, weight: input.valueAsNumber }] : []));
  return ask(t("Split the starts"), [
    el("p", { class: "muted" },
      t("Each version gets starts by its weight, and a key always gets the same version. An empty weight leaves a version out."),
      experiment && ` ${t("Adding or leaving out a version begins the comparison anew.")}`),
    el("div", { class: "grid" }, ...inputs.map((input, i) => labelled(t("Version %s", versions[i].number), input))),
  ], { [t("Save")]: () => call("PUT", path, { arms: arms() }).then(reload) });
}

/** @type {(...args: Parameters<typeof askWeights>) => HTMLElement} */
export function experimentCard(experiment, versions, reload) {
  const weights = () => askWeights(experiment, versions, reload);
  if (!experiment) {
    return el("section", { class: "card head" }, el("div", {}, el("h2", {}, t("A/B test")),
      el("p", { class: "muted" }, versions.length < 2 ? t("Publish a second version to compare the two.")
        : t("Split the starts between versions and compare how they do."))),
    button(t("Start an A/B test"), weights, { class: "primary", id: "split", disabled: versions.length < 2 }));
  }
  const total = experiment.arms.reduce((sum, arm) => sum + arm.weight, 0);
  /** @param {number} version */
  const promote = async (version) => ask(t("Promote version %s?", version), [
    ...drawbacks(await call("GET", path), version), el("p", {}, t("The test ends, and all starts go to this version.")),
  ], { [t("Promote")]: () => call("POST", `${path}/promote`, { version }).then(reload) });
  const end = () => ask(t("End the A/B test?"), [el("p", {}, t("All starts go to the current version again."))],
    { [t("End it")]: () => call("DELETE", path).then(reload) });
  return el("section", { class: "card flush" },
    el("div", { class: "head" }, el("div", {}, el("h2", {}, t("A/B test")),
      el("p", { class: "muted small" }, t("Since "), moment(experiment.started))),
      el("div", { class: "row" }, button(t("Refresh"), reload, { id: "refresh" }), button(t("Weights"), weights),
        button(t("End"), end, { class: "danger" }))),
    table([t("Version"), ...metrics.map(({ label }) => label), ""], experiment.arms.map((arm) => [
      el("div", { class: "estimate" }, el("b", {}, t("Version %s", arm.version)),
        el("small", {}, t("%s of starts", percent(arm.weight / total))),
        el("small", {}, arm.truncated && t("the newest "),
          counted(Object.values(arm.runs).reduce((a, b) => a + b, 0), "%s run", "%s runs"),
          Boolean(arm.runs.running) && `, ${t("%s running", count(arm.runs.running))}`)),
      ...metrics.map((metric) => estimate(experiment, arm, metric)),
      button(t("Promote"), () => promote(arm.version), { class: "small", "data-promote": arm.version }),
    ])),
    el("p", { class: "footnote muted small" },
      t("Ranges are 95% confidence intervals. A version leads when its whole range is better than the others.")));
}
