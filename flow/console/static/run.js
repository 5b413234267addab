// The live view of one run. The graph shows the run's own nodes and those of one
// open block, such as an item of a loop, so its size does not grow with the run.
import { Graph } from "./graph.js";
import { askSignal, runPanel, runPath, StepPanel } from "./step.js";
import { ask, badge, begin, button, call, complain, count, href, page, query, statusBadge, subject, tones, took, update, workflowPath } from "./ui.js";
import { el, follow } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const graph = new Graph(), bar = el("div", { class: "stack" }), crumbs = el("div", { class: "hint row" });
const side = el("aside", { class: "panel", "aria-label": "Details" }), summary = el("div", { class: "stack" });
/** @type {Map<string, Promise<Schemas["Graph"]>>} by block, with "" for the run's own */
const graphs = new Map();
/** @type {Schemas["Progress"]} */
let progress;
/** @type {StepPanel | undefined} */
let panel;
let chosen = "", open = "", drawn = /** @type {string | undefined} */ (undefined);
let connected = true, canceling = false, moved = false, stop = () => {};

/** @param {string} id */
const parentOf = (id) => id.split("/").slice(0, -1).join("/");

/** @param {string} id */
const isBlock = (id) => id.split("/").length % 2 === 0;

function listen() {
  stop();
  stop = follow(`api/${runPath}/events${query({ open })}`, "progress", (value) => {
    progress = value;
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
  panel = id ? new StepPanel(id, choose) : undefined;
  side.replaceChildren(panel?.element ?? summary);
  if (reopen) listen();
  else await draw();
}

function drawBar() {
  const { run, steps } = progress, live = run.status === "running", failed = run.status === "failed";
  /** @type {(title: string, text: string, label: string, action: () => Promise<unknown>) => () => unknown} */
  const confirmed = (title, text, label, action) => () => ask(title, [el("p", {}, text)], { [label]: action });
  update(bar, el("div", { class: "head" },
    el("div", { class: "row", id: "state" }, el("h1", {}, el("a", { href: href(workflowPath(run.workflow)) }, run.workflow)),
      el("span", { class: "muted mono" }, run.key || run.id.slice(0, 10)), statusBadge(run.status),
      badge(run.version ? `version ${run.version}` : "trial of the draft"), live && !connected && badge("reconnecting", "warn")),
    el("div", { class: "row" },
      !run.version && el("a", { class: "button", href: href(workflowPath(run.workflow)) }, "Back to the editor"),
      live && button("Send a signal", () => askSignal(steps.flatMap((step) => step.signals ?? [])), { id: "signal" }),
      failed && button("Retry from the failed node", () => call("POST", `${runPath}/retry`).then(listen), { class: "primary", id: "retry" }),
      live || failed
        ? button("Cancel the run", confirmed("Cancel the run?", "Its nodes stop, and it cannot be continued.", "Cancel the run", async () => {
          await call("POST", `${runPath}/cancel`);
          canceling = true;
          listen();
        }), { class: "danger", id: "cancel" })
        : button("Delete", confirmed("Delete the run?", "Its records and marks are erased.", "Delete",
          () => call("DELETE", runPath).then(() => location.assign(href("runs")))), { class: "danger", id: "delete" }))),
  failed && el("p", { class: "notice bad" }, "Failed at ", button(run.failed_node ?? "", () => choose(run.failed_node ?? ""), { class: "link" }), `: ${run.error?.message}`));
}

/** @param {Schemas["Step"]} step */
function stepLine(step) {
  const { blocks, usage, attempts = 1 } = step;
  if (blocks && step.type === "loop") {
    return [blocks.failed && `${count(blocks.failed)} failed`, `${count(blocks.succeeded)} done`, blocks.running && `${count(blocks.running)} running`].filter(Boolean).join(" · ");
  }
  return [step.status === "succeeded" ? step.type : step.status, took(step), attempts > 1 && `${attempts} attempts`,
    usage && `${count(usage.input_tokens + usage.output_tokens)} tokens`].filter(Boolean).join(" · ");
}

async function drawGraph() {
  // Inside a sub-workflow, the graph is that workflow's.
  const root = progress.steps.findLast((step) => step.workflow)?.id ?? "";
  if (!graphs.has(root)) graphs.set(root, call("GET", `${runPath}/graph${query({ block: root })}`).catch((error) => (graphs.delete(root), Promise.reject(error))));
  const seen = progress, { blueprint, ports } = await /** @type {Promise<Schemas["Graph"]>} */ (graphs.get(root));
  if (seen !== progress) return;
  const inside = progress.steps.filter((step) => !root || step.id.startsWith(`${root}/`));
  const steps = new Map(inside.filter((step) => step.type).map((step) => [step.id.split("/").at(-1), step]));
  /** @type {(id: string, port: string) => Schemas["Step"] | undefined} */
  const blockOf = (id, port) => inside.find((step) => step.port === port && parentOf(step.id) === steps.get(id)?.id);
  /** @type {(id: string, port: string) => boolean} */
  const taken = (id, port) => Boolean(blockOf(id, port)) || (Boolean(steps.get(id)?.ended) && (steps.get(id)?.branch ?? "") === port);
  /** @type {(id: string, port: string) => boolean} */
  const closed = (id, port) => Boolean(steps.get(id)?.blocks && ports[id].blocks?.includes(port)) && !blockOf(id, port);
  const arriving = new Map(blueprint.edges?.map((edge) => [edge.to, edge]));
  /** @type {(id: string) => Schemas["Step"] | undefined} the step whose closed block holds a node */
  const owner = (id) => {
    for (let edge; !steps.has(id) && (edge = arriving.get(id)); id = edge.from) if (closed(edge.from, edge.on ?? "")) return steps.get(edge.from);
    return undefined;
  };
  graph.draw(blueprint, ports, {
    node({ id = "" }) {
      const step = steps.get(id);
      if (!step) return { classes: owner(id) ? "folded" : "idle" };
      return { classes: `${tones[step.status]} ${step.id === chosen ? "chosen" : ""}`, line: stepLine(step), badge: el("span", { class: "dot", role: "img", "aria-label": step.status }) };
    },
    edge: ({ from, to, on = "" }) => (owner(to) ? "" : steps.has(to) && (taken(from, on) || (!on && steps.get(to)?.from?.includes(from))) ? "taken" : "idle"),
    port: (id, port) => (taken(id, port) ? "taken" : blueprint.edges?.some((edge) => edge.from === id && (edge.on ?? "") === port) ? "" : "absent"),
    frame: (id, port) => blockOf(id, port)?.id.split("/").at(-1)?.replace(/^\d+$/, "item $&") ?? (closed(id, port) ? "collapsed" : ""),
    onNode: (id) => choose((steps.get(id) ?? owner(id))?.id ?? ""),
  });
  if (drawn !== root) graph.fit(0.7);
  if (moved) graph.reveal(chosen.split("/").at(isBlock(chosen) ? -2 : -1) ?? "");
  [drawn, moved] = [root, false];
}

async function draw() {
  const blocks = progress.steps.filter((step) => !step.type);
  drawBar();
  update(crumbs, button("Whole run", () => choose("", true), { class: "link", id: "whole" }),
    ...blocks.flatMap(({ id }) => ["›", button(id.split("/").slice(-2).join(" "), () => choose(id, true), { class: "link" })]));
  await Promise.all([drawGraph(), panel ? panel.show(progress) : runPanel(summary, progress.run)]).catch(complain);
}

begin(async () => {
  /** @type {Schemas["Run"]} */
  const run = await call("GET", runPath);
  graph.element.append(crumbs);
  graph.scroller.onclick = ({ target }) => /** @type {Element} */ (target).closest("button") || choose("");
  page.replaceChildren(bar, el("div", { class: "studio" }, graph.element, side));
  document.title = `${run.workflow} ${subject.slice(0, 10)} · ${document.title}`;
  await choose(new URLSearchParams(location.search).get("step") ?? (run.status === "failed" ? run.failed_node ?? "" : "")).catch(() => choose(""));
});
