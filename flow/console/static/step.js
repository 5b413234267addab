// The side panel of a run's view: what one step, or the whole run, took and gave.
import { conversation } from "./audit.js";
import { field } from "./form.js";
import { amount, ask, badge, button, call, count, counted, labelled, moment, pretty, query, randomKey, statusBadge, subject, took, update } from "./ui.js";
import { el, toast } from "./web.js";

/** @import { Child, Schemas } from "./ui.js" */

export const runPath = `runs/${encodeURIComponent(subject)}`;
const pageSize = 20, maxShown = 5000;

/**
 * @param {string[]} awaited the names that nodes wait for
 * @param {string} [node] the only node that may take the signal
 */
export function askSignal(awaited, node) {
  const name = el("input", { name: "name", required: true, value: awaited[0], list: "awaited", autocomplete: "off" });
  const data = field({ description: "JSON or text" }, undefined, { path: "data", label: "Data" }), id = randomKey();
  return ask(node ? `Send a signal to ${node}` : "Send a signal", [
    labelled("Name", name, "A signal that comes early is kept until a node waits for it."),
    el("datalist", { id: "awaited" }, ...[...new Set(awaited)].map((value) => el("option", { value }))), data.element,
  ], { Send: () => call("POST", `${runPath}/signals`, { id, node, name: name.value.trim(), data: data.read() }).then(() => toast("The signal is sent")) });
}

/** @param {Record<string, Child>} entries those without a value are left out */
const facts = (entries) => el("dl", { class: "facts small" },
  ...Object.entries(entries).flatMap(([name, value]) => (value ? [el("dt", {}, name), el("dd", { "data-fact": name }, value)] : [])));

/** @param {Schemas["Usage"]} [usage] */
const spent = (usage) => usage && {
  Tokens: `${count(usage.input_tokens)} in, ${count(usage.output_tokens)} out, ${counted(usage.calls, "call")}`, Cost: usage.cost ? amount(usage.cost) : "",
};

/**
 * @param {string} label
 * @param {string} text
 */
function valueOf(label, text) {
  if (!text) return undefined;
  const long = text.length > maxShown;
  return el("div", { class: "field" }, el("span", {}, label), el("pre", { "data-value": label, tabindex: 0 }, long ? `${text.slice(0, maxShown)}…` : text),
    long && button(`Show all ${count(text.length)} characters`, () => ask(label, [el("textarea", { class: "mono whole", readonly: true, "aria-label": label }, text)]), { class: "small quiet link" }));
}

/** @param {Schemas["Failure"]} [error] */
const failure = (error) => error && el("p", { class: "notice bad lines small" }, el("b", {}, error.kind), ` ${error.message}`);

/** @type {{key: string, record: Promise<any>} | undefined} */
let fetched;

/**
 * Reads a run or step on its own, since the stream leaves out large values and rounds large numbers.
 * @param {string} path
 * @param {Schemas["Run"] | Schemas["Step"]} brief
 * @returns {Promise<{input: string, output: string}>}
 */
function values(path, brief) {
  const key = [path, brief.status, brief.ended].join();
  if (fetched?.key !== key) {
    fetched = { key, record: call("GET", path).then(({ input, output }) => ({ input: pretty(input), output: pretty(output) })) };
    fetched.record.catch(() => (fetched = undefined));
  }
  return fetched.record;
}

/** @type {Schemas["Run"]} */
let newest;

/**
 * @param {HTMLElement} element
 * @param {Schemas["Run"]} run
 */
export async function runPanel(element, run) {
  newest = run;
  const { input, output } = await values(runPath, run);
  if (run !== newest) return;
  update(element, el("h2", {}, "Run"), el("p", { class: "muted small" }, "Click a node for its details, and a loop for its items."),
    facts({ Id: el("code", {}, run.id), Key: run.key, Started: moment(run.started), Took: took(run), Retried: run.replays ? counted(run.replays, "time") : "", ...spent(run.usage) }),
    valueOf("Input", input), valueOf("Variables", pretty(run.variables)), valueOf("Output", output));
}

/** The details of one step, which load at most once at a time. */
export class StepPanel {
  element = el("div", { class: "stack" });
  /** @type {{failed: string[], all: string[]}} the cursors up to the shown pages */
  #cursors = { failed: [], all: [] };
  /** @type {Schemas["Step"] | undefined} */
  #step;
  #seen = "";
  #live = false;
  #loading = false;
  #stale = false;

  /**
   * @param {string} id
   * @param {(id: string) => Promise<void>} choose selects another step
   */
  constructor(id, choose) {
    this.id = id;
    this.choose = choose;
  }

  /** @param {Schemas["Progress"]} progress */
  async show({ run, steps }) {
    const own = steps.filter(({ id }) => `${id}/`.startsWith(`${this.id}/`)), step = own.find(({ id }) => id === this.id);
    const seen = JSON.stringify([run.status, own]);
    if (!step) return update(this.element, el("h2", {}, this.id), el("p", { class: "muted" }, "This step has no record so far."));
    if (seen === this.#seen) return;
    [this.#step, this.#live, this.#seen] = [step, run.status === "running", seen];
    await this.#reload();
  }

  #reload = async () => {
    this.#stale = true;
    if (this.#loading) return;
    this.#loading = true;
    try {
      while (this.#stale && this.#step) {
        this.#stale = false;
        await this.#draw(this.#step);
      }
    } finally {
      this.#loading = false;
    }
  };

  /** @param {Schemas["Step"]} step */
  async #draw(step) {
    const { id, blocks, origin, signals } = step, tools = blocks && Boolean(step.messages);
    const [{ input, output }, failures, items, said] = await Promise.all([
      values(`${runPath}/step${query({ node: id })}`, step),
      blocks && this.#list("failed", "Failures"),
      (blocks || !step.type) && this.#list("all", step.type === "loop" ? "Items" : tools ? "Tool calls" : step.type ? "Blocks" : "Nodes"),
      step.messages ? conversation(runPath, id, this.#reload) : undefined,
    ]);
    const awaits = this.#live && step.status === "waiting" && signals;
    update(this.element,
      el("div", { class: "head" }, el("h2", {}, id), statusBadge(step.status)),
      el("div", { class: "stack" }, failure(step.error), awaits && button("Send it a signal", () => askSignal(signals, id), { class: "primary", id: "signal-node" })),
      facts({
        Type: step.type, Workflow: step.workflow && `${step.workflow}, version ${step.version}`, Note: step.note, Branch: step.branch,
        Started: moment(step.started), Took: took(step), Attempts: step.attempts ? String(step.attempts) : "",
        "Waits for": awaits && signals.join(", "), Until: step.until && !step.ended && moment(step.until),
        Tier: origin?.tier && el("span", {}, `${origin.tier} `, origin.degraded && badge("degraded", "warn")), Model: origin?.model, ...spent(step.usage),
      }),
      blocks && !tools && el("div", { class: "counts" }, ...(/** @type {const} */ (["failed", "running", "succeeded", "canceled"])).map((status) =>
        el("div", { class: "stat", "data-count": status }, el("b", { class: status === "failed" && blocks.failed > 0 && "danger" }, count(blocks[status])), status))),
      el("div", { class: "stack" }, said, failures, items), valueOf("Input", input), valueOf("Output", output));
  }

  /**
   * Returns one page of the steps below this one.
   * @param {"failed" | "all"} which
   * @param {string} title
   */
  async #list(which, title) {
    const cursors = this.#cursors[which], failed = which === "failed";
    /** @type {Schemas["Steps"]} */
    const { items, next } = await call("GET", `${runPath}/steps${query({ parent: this.id, failed, after: cursors.at(-1), limit: pageSize })}`);
    if (!items.length && !cursors.length) return undefined;
    const number = el("input", { name: "item", type: "number", min: 0, required: true });
    const jump = () => ask("Go to an item", [labelled("Position, from 0", number)], { Open: () => this.choose(`${this.id}/${number.valueAsNumber}`) });
    return el("section", { class: "stack", "data-list": which }, el("h3", {}, title),
      el("div", { class: "entries" }, ...items.map((item) => {
        const entry = button("", () => this.choose(item.id), { "data-step": item.id, title: item.error?.message });
        entry.append(el("b", {}, item.id.slice(this.id.length + 1)), el("span", { class: failed ? "danger" : "muted" }, failed ? item.error?.message : item.port?.replace(/^each$/, "") || JSON.stringify(item.input)));
        if (!failed) entry.append(statusBadge(item.status));
        return entry;
      })),
      (cursors.length > 0 || next) && el("div", { class: "row" },
        button("Previous", () => (cursors.pop(), this.#reload()), { class: "small", disabled: !cursors.length }),
        button("Next", () => (cursors.push(next ?? ""), this.#reload()), { class: "small next", disabled: !next }),
        title === "Items" && button("Go to…", jump, { class: "small", id: "jump" })));
  }
}
