// The side panel of a run's view: what one step, or the whole run, took and gave.
import { conversation } from "./audit.js";
import { failure } from "./failure.js";
import { runPath } from "./signals.js";
import {
  amount, ask, badge, button, call, count, counted, labelled, moment, pretty, query, quoted, statusBadge, statuses, t,
  took, update,
} from "./ui.js";
import { el } from "./web.js";

/** @import { Child, Schemas } from "./ui.js" */

const pageSize = 20, maxShown = 5000;

/**
 * In a failed run, what has not ended stands still until a retry.
 * @param {string} status of a step
 * @param {Schemas["Run"]} run
 */
export const standing = (status, run) =>
  (run.status === "failed" && ["running", "waiting"].includes(status) ? "paused" : status);

/** @param {Record<string, Child>} entries those without a value are left out */
const facts = (entries) => el("dl", { class: "facts small" },
  ...Object.entries(entries).flatMap(([name, value]) => (value
    ? [el("dt", {}, name), el("dd", { "data-fact": name }, value)] : [])));

/** @param {Schemas["Usage"]} [usage] */
const spent = (usage) => usage && {
  [t("Tokens")]: [t("%s in, %s out", count(usage.input_tokens), count(usage.output_tokens)),
    counted(usage.calls, "%s call", "%s calls")].join(", "),
  [t("Cost")]: usage.cost ? amount(usage.cost) : "",
};

/**
 * @param {string} label
 * @param {string} text
 */
function valueOf(label, text) {
  if (!text) return undefined;
  const long = text.length > maxShown;
  const whole = () => ask(label, [el("textarea", { class: "mono whole", readonly: true, "aria-label": label }, text)]);
  return el("div", { class: "field" }, el("span", {}, label),
    el("pre", { "data-value": label, tabindex: 0 }, long ? `${text.slice(0, maxShown)}…` : text),
    long && button(t("Show all %s characters", count(text.length)), whole, { class: "small quiet link" }));
}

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
    fetched = { key, record: call("GET",
      path).then(({ input, output }) => ({ input: pretty(input), output: pretty(output) })) };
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
  update(element, el("h2", {}, t("Run")),
    el("p", { class: "muted small" }, t("Click a node for its details, and a loop for its items.")),
    facts({
      Id: el("code", {}, run.id), [t("Key")]: run.key, [t("Started")]: moment(run.started), [t("Took")]: took(run),
      [t("Retried")]: run.replays ? counted(run.replays, "%s time", "%s times") : "", ...spent(run.usage),
    }),
    valueOf(t("Input"), input), valueOf(t("Variables"), pretty(run.variables)), valueOf(t("Output"), output));
}

/** The details of one step, which load at most once at a time. */
export class StepPanel {
  element = el("div", { class: "stack" });
  /** @type {{failed: string[], waiting: string[], all: string[]}} the cursors up to the shown pages */
  #cursors = { failed: [], waiting: [], all: [] };
  /** @type {{step: Schemas["Step"], run: Schemas["Run"]} | undefined} */
  #shown;
  #seen = "";
  #loading = false;
  #stale = false;

  /**
   * @param {string} id
   * @param {(id: string) => Promise<void>} choose selects another step
   * @param {import("./signals.js").Signals} signals
   */
  constructor(id, choose, signals) {
    this.signals = signals;
    this.id = id;
    this.choose = choose;
  }

  /** @param {Schemas["Progress"]} progress */
  async show({ run, steps }) {
    const own = steps.filter(({ id }) => `${id}/`.startsWith(`${this.id}/`)),
      step = own.find(({ id }) => id === this.id);
    const seen = JSON.stringify([run.status, own, this.signals.waiting.map(({ id }) => id)]);
    if (!step) return update(this.element, el("h2", {}, this.id),
      el("p", { class: "muted" }, t("This step has no record so far.")));
    if (seen === this.#seen) return;
    [this.#shown, this.#seen] = [{ step, run }, seen];
    await this.#reload();
  }

  #reload = async () => {
    this.#stale = true;
    if (this.#loading) return;
    this.#loading = true;
    try {
      while (this.#stale && this.#shown) {
        this.#stale = false;
        await this.#draw(this.#shown.step, this.#shown.run);
      }
    } catch (error) {
      this.#seen = ""; // The next event tries again.
      throw error;
    } finally {
      this.#loading = false;
    }
  };

  /**
   * @param {Schemas["Step"]} step
   * @param {Schemas["Run"]} run
   */
  async #draw(step, run) {
    const { id, blocks, origin } = step, tools = blocks && Boolean(step.messages), live = run.status === "running";
    const title = step.type === "loop" ? t("Items") : tools ? t("Tool calls") : step.type ? t("Blocks") : t("Nodes");
    const [{ input, output }, failures, waits, items, said] = await Promise.all([
      values(`${runPath}/step${query({ node: id })}`, step),
      blocks && this.#list("failed", t("Failures"), run),
      blocks && live && this.#list("waiting", t("Waiting for a signal"), run),
      (blocks || !step.type) && this.#list("all", title, run, step.type === "loop"),
      step.messages ? conversation(runPath, id, this.#reload) : undefined,
    ]);
    const awaits = live && step.status === "waiting" && step.signals;
    const counts = blocks && !tools
      && /** @type {const} */ (["failed", "running", "succeeded", "canceled"]).map((status) => el("div",
        { class: "stat", "data-count": status },
        el("b", { class: status === "failed" && blocks.failed > 0 && "danger" }, count(blocks[status])),
        status === "running" && waits ? t("open") : statuses[standing(status, run)]));
    update(this.element,
      el("div", { class: "head" }, el("h2", {}, id), statusBadge(standing(step.status, run))),
      el("div", { class: "stack" }, step.error && failure(step.error, step.ended),
        awaits && button(t("Send it a signal"), () => this.signals.ask(awaits, id),
          { class: "primary", id: "signal-node" })),
      facts({
        [t("Type")]: step.type, [t("Workflow")]: step.workflow && `${step.workflow}, ${t("version %s", step.version)}`,
        [t("Note")]: step.note, [t("Branch")]: step.branch, [t("Started")]: moment(step.started),
          [t("Took")]: took(step),
        [t("Attempts")]: step.attempts ? String(step.attempts) : "", [t("Waits for")]: awaits && awaits.join(", "),
        [t("Until")]: step.until && !step.ended && moment(step.until),
        [t("Tier")]: origin?.tier && el("span", {}, `${origin.tier} `, origin.degraded && badge(t("degraded"), "warn")),
        [t("Model")]: origin?.model, ...spent(step.usage),
      }),
      counts && el("div", { class: "counts" }, ...counts),
      el("div", { class: "stack" }, said, failures, waits, items), valueOf(t("Input"), input),
        valueOf(t("Output"), output));
  }

  /**
   * Returns one page of the steps below this one.
   * @param {"failed" | "waiting" | "all"} which
   * @param {string} title
   * @param {Schemas["Run"]} run
   * @param {boolean} [numbered] whether they can be opened by their position
   */
  async #list(which, title, run, numbered) {
    const cursors = this.#cursors[which], failed = which === "failed", waiting = which === "waiting";
    /** @type {Schemas["Steps"]} */
    const { items, next } = await call("GET",
      `${runPath}/steps${query({ parent: this.id, failed, waiting, after: cursors.at(-1), limit: pageSize })}`);
    if (!items.length && !cursors.length) return undefined;
    const number = el("input", { name: "item", type: "number", min: 0, required: true });
    const jump = () => ask(t("Go to an item"), [labelled(t("Position, from 0"), number)],
      { [t("Open")]: () => this.choose(`${this.id}/${number.valueAsNumber}`) });
    return el("section", { class: "stack", "data-list": which }, el("h3", {}, title),
      el("div", { class: "entries" }, ...items.map(({ id, error, signals = [], port, input, status }) => {
        const entry = button("", () => this.choose(id), { "data-step": id, title: error?.message });
        const text = failed ? error?.message : waiting ? quoted(signals)
          : port?.replace(/^each$/, "") || JSON.stringify(input);
        entry.append(el("b", {}, id.slice(this.id.length + 1)),
          el("span", { class: failed ? "danger" : "muted" }, text));
        if (which === "all") entry.append(statusBadge(this.signals.awaited(id).length ? "waiting"
          : standing(status, run)));
        return entry;
      })),
      (cursors.length > 0 || next) && el("div", { class: "row" },
        button(t("Previous"), () => (cursors.pop(), this.#reload()), { class: "small", disabled: !cursors.length }),
        button(t("Next"), () => (cursors.push(next ?? ""), this.#reload()), { class: "small next", disabled: !next }),
        numbered && button(t("Go to…"), jump, { class: "small", id: "jump" })));
  }
}
