// What the user has typed into the editor's forms and the draft does not hold yet. Each
// field is saved on its own, merges with what others have done, and is kept until then.
import { notJSON, showNotes, texts } from "./form.js";
import { failureOf, keeper, merge, same, showError } from "./save.js";
import { parse, refused, t } from "./ui.js";

/** @import { Draft } from "./draft.js" */
/** @import { Note } from "./form.js" */
/** @import { Edit } from "./save.js" */
/** @import { Schemas } from "./ui.js" */
/**
 * The work on one part: a node by its id, or with "" the workflow's own fields.
 * @typedef {object} Work
 * @property {any} base the part as the user last saw it saved
 * @property {any} mine
 * @property {Schemas["Fault"][]} refusals
 * @property {{value: any, mine: any, base: any, clashes: string[]}} [sent] the request under way
 */

const retryAfter = 3000;

/**
 * Returns the faults that lie within a field, or around it.
 * @param {string} path
 * @param {Schemas["Fault"][]} faults
 */
const about = (path, faults = []) =>
  faults.filter(({ field }) => !field || `${field}/`.startsWith(`${path}/`) || path.startsWith(`${field}/`));

export class Unsaved {
  #keeper = keeper("unsaved");
  /** @type {Map<string, Work>} */
  #works = new Map(parse(this.#keeper.read() ?? "[]"));
  /** Why the last request failed as a whole. */
  #failure = "";
  #timer = 0;

  /** @param {Draft} draft */
  constructor(draft) {
    this.draft = draft;
    draft.addEventListener("state", () => this.#rebase());
    draft.addEventListener("rename", (event) => {
      const { from, to } = /** @type {CustomEvent} */ (event).detail, work = this.#works.get(from);
      if (work && this.#works.delete(from)) this.#works.set(to, work);
    });
    for (const work of this.#works.values()) delete work.sent;
    this.#rebase();
  }

  /** @param {string} part */
  #stored(part) {
    const { description, start } = this.draft.state.blueprint;
    return part ? this.draft.node(part) : { description, start };
  }

  #keep() {
    this.#keeper.write(this.#works.size ? JSON.stringify([...this.#works]) : undefined);
    this.draft.changed();
  }

  /** Moves all work onto the draft as it is now. A field that clashes keeps its base, and so clashes on. */
  #rebase() {
    for (const [part, work] of this.#works) {
      const theirs = this.#stored(part), { base, mine, sent } = work;
      if (!theirs) continue;
      const clashes = (/** @type {Edit} */ edit) => sent?.clashes.includes(edit.path) ?? edit.clash;
      work.mine = merge(sent?.value ?? base, mine, theirs, (edit) => edit.mine);
      work.base = merge(sent?.base ?? base, sent?.mine ?? mine, theirs, (e) => e[clashes(e) ? "base" : "theirs"]);
      if (!this.#edits(part).length) this.#works.delete(part);
    }
    this.#keep();
  }

  /** @param {string} part */
  #edits(part) {
    /** @type {Edit[]} */
    const edits = [], { base, mine } = this.#works.get(part) ?? {};
    merge(base, mine, this.#stored(part) ?? base, (edit) => edits.push(edit));
    return edits;
  }

  /** The parts with unsaved fields. One that is gone has been deleted by somebody else. */
  get parts() {
    return [...this.#works.keys()]
      .map((part) => ({ part, gone: !this.#stored(part), paths: this.#edits(part).map(({ path }) => path) }))
      .filter(({ paths }) => paths.length);
  }

  /** Whether some field will not be saved just by leaving it. */
  get stuck() {
    return this.parts.some(({ part, gone }) => gone || this.notes(part).length);
  }

  /**
   * Returns a part as its form should show it.
   * @param {string} part
   */
  shown(part) {
    return this.#works.get(part)?.mine ?? this.#stored(part);
  }

  /**
   * Returns why fields of a part are not saved.
   * @param {string} part
   * @returns {Note[]}
   */
  notes(part) {
    /** @type {(field: string | undefined, message: string) => Note} */
    const note = (field, message) => ({ field, message: t("Not saved: %s", message) });
    return this.#edits(part).flatMap(({ path, mine, theirs, clash }) => {
      const found = texts(mine, path), refusals = about(path, this.#works.get(part)?.refusals);
      if (found.length) return found.filter(({ typing }) => !typing).map((text) => note(text.path, notJSON()));
      if (clash) return [{ field: path, message: "", theirs, decide: (side) => this.#decide(part, path, side) }];
      if (refusals.length) return refusals.map(({ field, message }) => note(field, message));
      return this.#failure ? [{ field: path, message: this.#failure }] : [];
    });
  }

  /** @type {(part: string, path: string, side: "mine" | "theirs") => void} */
  #decide = (part, path, side) => {
    const work = /** @type {Work} */ (this.#works.get(part)), { base, mine } = work, theirs = this.#stored(part);
    work.mine = merge(base, mine, theirs, (edit) => edit[edit.path === path ? side : "mine"]);
    work.base = merge(base, mine, theirs, (edit) => edit[edit.path === path ? "theirs" : "base"]);
    this.#keep();
    this.save();
  };

  /**
   * Notes what a part's form holds.
   * @param {string} part
   * @param {unknown} mine
   */
  #record(part, mine) {
    const work = this.#works.get(part) ?? { base: this.#stored(part), refusals: [] };
    if (work.base) this.#works.set(part, Object.assign(work, { mine }));
    this.#keep();
  }

  /**
   * Has a form edit a part, and returns what brings the form up to date.
   * @param {HTMLElement} form
   * @param {{id: string}} chosen the part, whose id follows a renaming
   * @param {Pick<import("./form.js").Field, "read" | "write">} fields
   */
  bind(form, chosen, { read, write }) {
    form.onsubmit = (event) => event.preventDefault();
    form.oninput = () => this.#record(chosen.id, read());
    form.onchange = () => {
      this.#record(chosen.id, read());
      this.save();
    };
    // Text that was being typed when the page was left is a value by now.
    if (this.#works.has(chosen.id)) form.dispatchEvent(new Event("change"));
    return (/** @type {Note[]} */ more = []) => {
      write(this.shown(chosen.id));
      showNotes(form, [...this.notes(chosen.id), ...more]);
    };
  }

  /** @param {string} [part] by default all */
  discard(part) {
    if (part === undefined) this.#works.clear();
    else this.#works.delete(part);
    this.#keep();
  }

  /** @param {string} part a node that is gone */
  async restore(part) {
    await this.draft.edit((send) => send("POST", "/nodes", this.#works.get(part)?.base));
    await this.save();
  }

  /** Saves every field that can be, and tries again for as long as the server is away. It never fails. */
  async save() {
    clearTimeout(this.#timer);
    try {
      await this.draft.edit(async (send) => {
        for (const work of [...this.#works.values()]) {
          const [part] = [...this.#works].find(([, other]) => other === work) ?? [];
          if (part !== undefined && this.#stored(part)) await this.#send(send, part, work);
        }
      });
      this.#failure = "";
    } catch (error) {
      const { kind, message } = failureOf(error);
      if (message !== this.#failure) showError(null, message);
      this.#failure = message;
      clearTimeout(this.#timer);
      if (kind !== "refused") this.#timer = setTimeout(() => this.save(), retryAfter);
    }
    this.draft.changed();
  }

  /**
   * Sends a part's fields, and sends them again without those that the server refuses.
   * @param {import("./draft.js").Send} send
   * @param {string} part
   * @param {Work} work
   */
  async #send(send, part, work) {
    /** @type {Schemas["Fault"][]} */
    const refusals = [];
    for (;;) {
      this.#rebase(); // Text that has become a value only now can merge with their change to it.
      const { base, mine } = work, theirs = this.#stored(part);
      /** @param {Edit} edit */
      const held = (edit) => edit.clash || texts(edit.mine).length || about(edit.path, refusals).length;
      const edits = this.#edits(part),
        value = merge(base, mine, theirs, (edit) => edit[held(edit) ? "theirs" : "mine"]);
      if (edits.every(held)) break;
      work.sent = { value, mine, base, clashes: edits.filter(({ clash }) => clash).map(({ path }) => path) };
      const whole = { ...this.draft.state.blueprint, description: value.description, start: value.start };
      const path = part && `/nodes/${encodeURIComponent(part)}?move_edges=true`;
      try {
        await send("PUT", path, part ? value : whole);
        break;
      } catch (error) {
        const problems = refused(error, 422) ? /** @type {Schemas["Fault"][]} */ (error.problem.problems) : [];
        const fresh = problems.filter((problem) => !refusals.some((known) => same(known, problem)));
        if (!fresh.length) throw error;
        refusals.push(...fresh);
      } finally {
        delete work.sent;
      }
    }
    work.refusals = refusals;
  }
}
