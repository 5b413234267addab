// The draft under edit: its requests one after another, and undo.
import { same } from "./save.js";
import { call, parse, refused, t, workflowPath } from "./ui.js";

/** @import { Schemas } from "./ui.js" */
/** @typedef {(method: string, path: string, body?: unknown) => Promise<void>} Send its path is below the draft */

const maxUndo = 100, maxKept = 1_000_000, maxConflicts = 5;

/**
 * Fires "state" as soon as it holds a new state, after "rename" for each node with a new id.
 * "change" tells the page to draw itself.
 */
export class Draft extends EventTarget {
  /** @type {Schemas["Blueprint"][]} */
  past = [];
  /** @type {Schemas["Blueprint"][]} */
  future = [];
  /** The number of requests that are under way or wait for their turn. */
  pending = 0;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {Schemas["Draft"]} state */
  constructor(state) {
    super();
    this.state = state;
    this.path = workflowPath(state.blueprint.name);
    const { page, revision, past, future } = parse(sessionStorage.getItem("undo") ?? "{}");
    if (page === location.pathname && revision === state.revision) [this.past, this.future] = [past, future];
  }

  /** Keeps the steps to undo while the tab shows another page, such as a trial. */
  remember() {
    const { past, future, state: { revision } } = this;
    const kept = JSON.stringify({ page: location.pathname, revision, past, future });
    sessionStorage.setItem("undo", kept.length < maxKept ? kept : "{}");
  }

  get nodes() {
    return this.state.blueprint.nodes ?? [];
  }

  get edges() {
    return this.state.blueprint.edges ?? [];
  }

  /** The problems of the draft, and behind them its warnings. */
  get remarks() {
    const { problems, warnings = [] } = this.state;
    return [...problems.map((one) => ({ ...one, tone: "bad" })), ...warnings.map((one) => ({ ...one, tone: "warn" }))];
  }

  /** @param {string} id */
  node(id) {
    return this.nodes.find((node) => node.id === id);
  }

  /** The header that makes a request fail if someone else has changed the draft. */
  get guard() {
    return { "If-Match": `"${this.state.revision}"` };
  }

  /** Drawing waits for the running script, since removing a focused field saves it and so draws again. */
  changed() {
    queueMicrotask(() => this.dispatchEvent(new Event("change")));
  }

  /** @param {Schemas["Draft"]} state */
  #adopt(state) {
    const before = this.nodes;
    this.state = state;
    this.nodes.forEach(({ id, type }, i) => {
      const { id: from = "", type: was } = before[i] ?? {};
      if (was !== type || this.node(from) || before.some((node) => node.id === id)) return;
      this.dispatchEvent(new CustomEvent("rename", { detail: { from, to: id } }));
    });
    this.dispatchEvent(new Event("state"));
    this.changed();
  }

  /** @type {Send} */
  #send = async (method, path, body) => this.#adopt(await call(method, `${this.path}/draft${path}`, body, this.guard));

  /**
   * Runs work once the edits before it are done.
   * @template T
   * @param {() => T | Promise<T>} work
   */
  after(work) {
    this.pending++;
    this.changed();
    const done = this.#queue.then(work).finally(() => {
      this.pending--;
      this.changed();
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Reads the draft again. What others have done to it cannot be undone from here. */
  async reload() {
    const state = await call("GET", `${this.path}/draft`);
    if (!same(state.blueprint, this.state.blueprint)) [this.past, this.future] = [[], []];
    this.#adopt(state);
  }

  /**
   * Makes one step that can be undone. If someone else has changed the draft, change is called again on theirs.
   * @param {(send: Send) => Promise<unknown>} change
   */
  edit(change) {
    const attempt = async () => {
      const before = this.state.blueprint;
      await change(this.#send).finally(() => {
        if (!same(before, this.state.blueprint)) [this.past, this.future] = [[...this.past.slice(1 - maxUndo), before],
          []];
      });
    };
    return this.after(async () => {
      for (let conflicts = 0; ; conflicts++) {
        try {
          return await attempt();
        } catch (error) {
          if (!refused(error, 412) || conflicts === maxConflicts) throw error;
          await this.reload();
        }
      }
    });
  }

  /** @param {"past" | "future"} from past undoes a step, and future redoes it */
  travel(from) {
    return this.after(async () => {
      const before = this.state.blueprint, wanted = this[from].at(-1);
      if (!wanted) return;
      await this.#send("PUT", "", wanted).catch(async (error) => {
        if (!refused(error, 412)) throw error;
        await this.reload();
        throw new Error(t("That would have undone somebody else's work. You now see their draft."));
      });
      this[from].pop();
      this[from === "past" ? "future" : "past"].push(before);
    });
  }
}
