// The draft under edit: its requests one after another, undo, and conflicts.
import { ask, call, parse, refused, workflowPath } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @typedef {(method: string, path: string, body?: unknown) => Promise<void>} Send its path is below the draft */

const maxUndo = 100, maxKept = 1_000_000;

/**
 * Fires "change" when the draft or its being busy has changed, and "replace" before
 * that if open forms no longer show what it holds.
 */
export class Draft extends EventTarget {
  /** @type {Schemas["Blueprint"][]} */
  past = [];
  /** @type {Schemas["Blueprint"][]} */
  future = [];
  /** The number of edits that are not yet saved. */
  pending = 0;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {Schemas["Draft"]} state */
  constructor(state) {
    super();
    this.state = state;
    this.path = workflowPath(state.blueprint.name);
    const kept = parse(sessionStorage.getItem("undo") ?? "{}");
    if (kept.page === location.pathname && kept.revision === state.revision) [this.past, this.future] = [kept.past, kept.future];
  }

  /** Keeps the steps to undo while the tab shows another page, such as a trial. */
  remember() {
    const kept = JSON.stringify({ page: location.pathname, revision: this.state.revision, past: this.past, future: this.future });
    sessionStorage.setItem("undo", kept.length < maxKept ? kept : "{}");
  }

  get nodes() {
    return this.state.blueprint.nodes ?? [];
  }

  get edges() {
    return this.state.blueprint.edges ?? [];
  }

  /** The header that makes a request fail if someone else has changed the draft. */
  get guard() {
    return { "If-Match": `"${this.state.revision}"` };
  }

  /** @type {Send} */
  #send = async (method, path, body) => {
    this.state = await call(method, `${this.path}/draft${path}`, body, this.guard);
  };

  /**
   * Runs work once the edits before it are done.
   * @template T
   * @param {() => T | Promise<T>} work
   */
  after(work) {
    this.pending++;
    this.dispatchEvent(new Event("change"));
    const done = this.#queue.then(work).finally(() => {
      this.pending--;
      this.dispatchEvent(new Event("change"));
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Reads the draft again. What others have done to it cannot be undone from here. */
  async reload() {
    const known = JSON.stringify(this.state.blueprint);
    this.state = await call("GET", `${this.path}/draft`);
    if (JSON.stringify(this.state.blueprint) !== known) [this.past, this.future] = [[], []];
    this.dispatchEvent(new Event("replace"));
  }

  /**
   * Makes one step that can be undone. After a conflict, change may be called again.
   * @param {(send: Send) => Promise<unknown>} change
   */
  edit(change) {
    const attempt = async () => {
      const before = this.state.blueprint;
      try {
        await change(this.#send);
      } finally {
        if (JSON.stringify(before) !== JSON.stringify(this.state.blueprint)) [this.past, this.future] = [[...this.past.slice(1 - maxUndo), before], []];
      }
    };
    return this.after(() => this.#settle(attempt, true));
  }

  /** @param {"past" | "future"} from past undoes a step, and future redoes it */
  travel(from) {
    return this.after(() => this.#settle(async () => {
      const before = this.state.blueprint, wanted = this[from].at(-1);
      if (!wanted) return;
      await this.#send("PUT", "", wanted);
      this[from].pop();
      this[from === "past" ? "future" : "past"].push(before);
      this.dispatchEvent(new Event("replace"));
    }, false));
  }

  /**
   * Lets the user decide what follows if an attempt meets someone else's change.
   * @param {() => Promise<void>} attempt
   * @param {boolean} repeatable
   */
  async #settle(attempt, repeatable) {
    try {
      await attempt();
    } catch (error) {
      if (!refused(error, 412)) throw error;
      const load = () => this.reload(), repeat = () => load().then(attempt).then(() => this.dispatchEvent(new Event("replace")));
      const chosen = await ask("Conflicting edits", [el("p", {}, `Your last change is not saved: ${error.message}.`),
        repeatable && el("p", { class: "muted" }, "Applying your change replaces what they did to the same node or variable.")],
        { "Load their draft": load, ...(repeatable && { "Apply my change to it": repeat }) });
      if (!chosen) throw error;
    }
  }
}
