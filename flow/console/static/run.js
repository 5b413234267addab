// The live view of one run. The graph shows the run's own nodes and those of one
// open block, such as an item of a loop, so its size does not grow with the run.
import { failure } from "./failure.js";
import { Graph } from "./graph.js";
import { runPath, Signals } from "./signals.js";
import { runPanel, standing, StepPanel } from "./step.js";
import {
  ask, badge, begin, bringUp, button, call, complain, count, counted, href, lang, page, query, quoted, runBadge,
  statuses, subject, t, tones, took, update, workflowPath,
} from "./ui.js";
import { el, follow } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const graph = new Graph(), bar = el("div", { class: "stack" }), crumbs = el("div", { class: "hint row" });
const side = el("aside", { class: "panel", "aria-label": t("Details") }), summary = el("div", { class: "stack" });
const signals = new Signals(choose, readSignals), signalsEvery = 1500;
/** @type {Map<string, Promise<Schemas["Graph"]>>} by block, with "" for the run's own */
const graphs = new Map();
/** @type {Schemas["Progress"]} */
let progress;
/** @type {StepPanel | undefined} */
let panel;
let chosen = "", open = "", drawn = /** @type {string | undefined} */ (undefined);
let connected = true, canceling = false, moved = false, signalsTimer = 0, stop = () => {};

/** @param {string} id */
const parentOf = (id) => id.split("/").slice(0, -1).join("/");

/** @param {string} id */
const isBlock = (id) => id.split("/").length % 2 === 0;

/** The stream does not tell what happens deep in a loop, so this asks for as long as the run is running. */
async function readSignals() {
  const { status } = progress.run, before = JSON.stringify(signals.waiting);
  const read = document.hidden ? false : await signals.load(status === "running").then(() => true, () => false);
  clearTimeout(signalsTimer);
  if (!read || progress.run.status === "running") signalsTimer = setTimeout(readSignals, signalsEvery);
  if (before !== JSON.stringify(signals.waiting)) await draw();
}

function listen() {
  stop();
  stop = follow(`api/${runPath}/events${query({ open, language: lang })}`, "progress", (value) => {
    const before = progress?.run.status;
    progress = value;
    if (progress.run.status !== before) readSignals();
    // The stream of a failed run ends at once, also while its cancellation is under way.
    if (canceling && progress.run.status === "failed") setTimeout(listen, 500);
    draw();
  }, (state) => {
    connected = state;
    if (progress) drawBar();
  });
}

/**
 * Selects a step, or with "" the run, and opens the block that it lies in.
 * @param {string} id
 * @param {boolean} [close] whether to close the blocks below it
 */
async function choose(id, close = false) {
  const block = id && isBlock(id) ? id : parentOf(id);
  const next = close || (block && !`${open}/`.startsWith(`${block}/`)) ? block : open;
  if (next && next !== open) await call("GET", `${runPath}/step${query({ node: next })}`);
  const reopen = next !== open || !progress;
  [chosen, open, moved] = [id, next, true];
  history.replaceState(null, "", query({ step: id }));
  panel = id ? new StepPanel(id, choose, signals) : undefined;
  side.replaceChildren(panel?.element ?? summary);
  if (reopen) listen();
  else await draw();
}

/** @param {string} id */
const toRun = (id) => href(`runs/${id}`);

/** @param {Schemas["Run"]} run */
function itemsNotice({ status, failed_items: failed = 0, retried_by: retry, retry_of: retried }) {
  const givenUp = retried && status === "canceled";
  if (!givenUp && (!failed || status !== "succeeded")) return undefined;
  const loop = progress.steps.find(({ blocks }) => blocks?.failed) ?? progress.steps.find(({ blocks }) => blocks);
  const again = () => ask(t("Retry the failed items?"), [
    el("p", {}, t("A new run repeats only these items, each from its failed node. The nodes after the loop do not run again.")),
  ], { [t("Retry")]: () => call("POST", `${runPath}/retry-items`).then(({ id }) => location.assign(toRun(id))) });
  return el("div", { class: "notice warn row", id: "failed-items" },
    givenUp ? t("This retry was canceled before all its items were done.")
      : counted(failed, "%s item failed, and the run went on without it.",
        "%s items failed, and the run went on without them."),
    loop && button(t("Show the failures"), () => choose(loop.id), { class: "link" }),
    retry ? el("a", { href: toRun(retry) }, t("Open the retry"))
      : button(t("Retry the failed items"), again, { class: "small", id: "retry-items" }));
}

function drawBar() {
  const { run } = progress, live = run.status === "running", failed = run.status === "failed";
  const editor = href(workflowPath(run.workflow)), failedNode = run.failed_node ?? "";
  const cancel = () => ask(t("Cancel the run?"), [el("p", {}, t("Its nodes stop, and it cannot be continued."))], {
    async [t("Cancel the run")]() {
      await call("POST", `${runPath}/cancel`);
      canceling = true;
      listen();
    },
  });
  const remove = () => ask(t("Delete the run?"), [el("p", {}, t("Its records and marks are erased."))],
    { [t("Delete")]: () => call("DELETE", runPath).then(() => location.assign(href("runs"))) });
  const retry = () => call("POST", `${runPath}/retry`).then(listen);
  update(bar, el("div", { class: "head" },
    el("div", { class: "row", id: "state" }, el("h1", {}, el("a", { href: editor }, run.workflow)),
      el("span", { class: "muted mono" }, run.key || run.id.slice(0, 10)), runBadge(run),
      badge(run.version ? t("version %s", run.version) : t("trial of the draft")),
      run.retry_of && el("a", { href: toRun(run.retry_of), class: "small" },
        t("repeats the failed items of an earlier run")),
      live && !connected && badge(t("reconnecting"), "warn")),
    el("div", { class: "row" },
      !run.version && el("a", { class: "button", href: editor }, t("Back to the editor")),
      live && button(t("Send a signal"), () => signals.load(true).then(() => signals.ask(signals.awaited())),
        { id: "signal" }),
      failed && button(t("Retry from the failed node"), retry, { class: "primary", id: "retry" }),
      live || failed ? button(t("Cancel the run"), cancel, { class: "danger", id: "cancel" })
        : button(t("Delete"), remove, { class: "danger", id: "delete" }))),
  failed && run.error && failure(run.error, run.ended, t("Failed at "),
    button(failedNode, () => choose(failedNode), { class: "link" }), ". "),
  itemsNotice(run));
}

/** @param {Schemas["Step"]} step */
function stepLine(step) {
  const { blocks, usage, attempts = 1 } = step, status = standing(step.status, progress.run);
  const awaited = signals.awaited(step.id);
  // A loop notes the number of its items.
  const left = Object.values(blocks ?? {}).reduce((rest, n) => rest - n, parseInt(step.note ?? "", 10));
  const parts = blocks && step.type === "loop" ? [
    blocks.failed && t("%s failed", count(blocks.failed)), t("%s done", count(blocks.succeeded)),
    blocks.running && (awaited.length ? t("%s open", count(blocks.running))
      : progress.run.status === "failed" ? t("%s paused", count(blocks.running))
        : t("%s running", count(blocks.running))),
    blocks.canceled && t("%s canceled", count(blocks.canceled)), left > 0 && t("%s left", count(left)),
  ] : [
    awaited.length ? t("waiting for %s", quoted(awaited)) : status === "succeeded" ? step.type : statuses[status],
    took(step), attempts > 1 && t("%s attempts", attempts),
    usage && t("%s tokens", count(usage.input_tokens + usage.output_tokens)),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Schemas["Step"]} step */
function toneOf({ id, status, blocks }) {
  const doubtful = signals.awaited(id).length || (status === "succeeded" && blocks?.failed);
  return doubtful ? "warn" : tones[standing(status, progress.run)];
}

async function drawGraph() {
  // Inside a sub-workflow, the graph is that workflow's.
  const root = progress.steps.findLast((step) => step.workflow)?.id ?? "";
  if (!graphs.has(root)) {
    const graph = call("GET", `${runPath}/graph${query({ block: root })}`);
    graph.catch(() => graphs.delete(root));
    graphs.set(root, graph);
  }
  const seen = progress, { blueprint, ports } = await /** @type {Promise<Schemas["Graph"]>} */ (graphs.get(root));
  if (seen !== progress) return;
  const inside = progress.steps.filter((step) => !root || step.id.startsWith(`${root}/`));
  const steps = new Map(inside.filter((step) => step.type).map((step) => [step.id.split("/").at(-1), step]));
  /** @type {(id: string, port: string) => Schemas["Step"] | undefined} */
  const blockOf = (id, port) => inside.find((step) => step.port === port && parentOf(step.id) === steps.get(id)?.id);
  /** @type {(id: string, port: string) => boolean} */
  const taken = (id, port) =>
    Boolean(blockOf(id, port)) || (Boolean(steps.get(id)?.ended) && (steps.get(id)?.branch ?? "") === port);
  /** @type {(id: string, port: string) => boolean} */
  const closed = (id, port) => Boolean(steps.get(id)?.blocks && ports[id].blocks?.includes(port)) && !blockOf(id, port);
  const arriving = new Map(blueprint.edges?.map((edge) => [edge.to, edge]));
  /** @type {(id: string) => Schemas["Step"] | undefined} the step whose closed block holds a node */
  const owner = (id) => {
    for (let edge; !steps.has(id) && (edge = arriving.get(id)); id = edge.from) if (closed(edge.from,
      edge.on ?? "")) return steps.get(edge.from);
    return undefined;
  };
  graph.draw(blueprint, ports, {
    node({ id = "" }) {
      const step = steps.get(id);
      if (!step) return { classes: owner(id) ? "folded" : "idle" };
      const dot = el("span",
        { class: "dot", role: "img", "aria-label": statuses[standing(step.status, progress.run)] });
      return { classes: `${toneOf(step)} ${step.id === chosen ? "chosen" : ""}`, line: stepLine(step), badge: dot };
    },
    edge: ({ from, to, on = "" }) => (owner(to) ? ""
      : steps.has(to) && (taken(from, on) || (!on && steps.get(to)?.from?.includes(from))) ? "taken" : "idle"),
    port: (id, port) => (taken(id, port) ? "taken"
      : blueprint.edges?.some((edge) => edge.from === id && (edge.on ?? "") === port) ? "" : "absent"),
    frame: (id, port) => blockOf(id, port)?.id.split("/").at(-1)?.replace(/^\d+$/, t("item %s", "$&"))
      ?? (closed(id, port) ? t("collapsed") : ""),
    onNode: (id) => choose((steps.get(id) ?? owner(id))?.id ?? "").then(() => bringUp(side)),
  });
  if (drawn !== root) graph.fit(0.7);
  if (moved) graph.reveal(chosen.split("/").at(isBlock(chosen) ? -2 : -1) ?? "");
  [drawn, moved] = [root, false];
}

async function draw() {
  const blocks = progress.steps.filter((step) => !step.type);
  drawBar();
  update(crumbs, button(t("Whole run"), () => choose("", true), { class: "link", id: "whole" }),
    ...blocks.flatMap(({ id }) => ["›",
      button(id.split("/").slice(-2).join(" "), () => choose(id, true), { class: "link" })]));
  await Promise.all([drawGraph(), panel ? panel.show(progress) : runPanel(summary, progress.run)]).catch(complain);
}

begin(async () => {
  /** @type {Schemas["Run"]} */
  const run = await call("GET", runPath);
  graph.element.append(crumbs);
  graph.scroller.onclick = ({ target }) => /** @type {Element} */ (target).closest("button") || choose("");
  page.replaceChildren(bar, signals.element, el("div", { class: "studio" }, graph.element, side));
  document.title = `${run.workflow} ${subject.slice(0, 10)} · ${document.title}`;
  await choose(new URLSearchParams(location.search).get("step")
    ?? (run.status === "failed" ? run.failed_node ?? "" : "")).catch(() => choose(""));
});
