// What a run waits for, the signals that no node has taken, and the dialog that sends one.
import { field, valueOf } from "./form.js";
import { ask, button, call, labelled, moment, query, quoted, randomKey, subject, t, update } from "./ui.js";
import { el, toast } from "./web.js";

/** @import { Schemas } from "./ui.js" */

export const runPath = `runs/${encodeURIComponent(subject)}`;
const maxListed = 3, maxRead = 200;

/** Knows the first of the nodes that wait, at any depth. */
export class Signals {
  element = el("div", { class: "stack", id: "signals" });
  /** @type {Schemas["Step"][]} */
  waiting = [];
  #asked = 0;
  #shown = 0;

  /**
   * @param {(id: string) => unknown} choose selects a step
   * @param {() => unknown} sent
   */
  constructor(choose, sent) {
    this.choose = choose;
    this.sent = sent;
  }

  /**
   * Returns the names that are awaited at a step or below it.
   * @param {string} [id] by default, the whole run
   */
  awaited(id) {
    const steps = this.waiting.filter((step) => !id || `${step.id}/`.startsWith(`${id}/`));
    return [...new Set(steps.flatMap(({ signals = [] }) => signals))];
  }

  /** @param {boolean} live whether the run is running */
  async load(live) {
    const turn = ++this.#asked;
    /** @type {[Schemas["Steps"], Schemas["Signals"]]} */
    const [waits, untaken] = await Promise.all([
      live ? call("GET", `${runPath}/steps${query({ waiting: true, limit: maxRead })}`) : { items: [] },
      call("GET", `${runPath}/signals${query({ limit: maxRead })}`),
    ]);
    if (turn < this.#shown) return; // A later answer has overtaken this one.
    [this.#shown, this.waiting] = [turn, waits.items];
    /** @type {(list: {items: unknown[], next?: string}) => string | false} */
    const rest = ({ items, next }) =>
      items.length > maxListed && t("and %s more", `${items.length - maxListed}${next ? "+" : ""}`);
    const newest = untaken.items.toSorted((a, b) => Date.parse(b.sent ?? "") - Date.parse(a.sent ?? ""));
    update(this.element,
      waits.items.length > 0 && el("div", { class: "notice warn row", id: "waiting" },
        ...waits.items.slice(0, maxListed).map(({ id, signals = [] }) => el("span", {},
          button(id, () => this.choose(id), { class: "link" }), " ", t("waits for %s.", quoted(signals)))),
        rest(waits)),
      untaken.items.length > 0 && el("div", { class: "notice warn row", id: "untaken" },
        live ? t("No node has taken these signals so far:") : t("No node took these signals:"),
        ...newest.slice(0, maxListed).map(({ name, node, sent }) => el("span", {},
          el("b", {}, quoted([name])), node && ` → ${node}`, " (", sent && moment(sent), ")")),
        rest(untaken)));
  }

  /**
   * @param {string[]} awaited the names that nodes wait for
   * @param {string} [node] the only node that may take the signal
   */
  ask(awaited, node) {
    const name = el("input", { name: "name", required: true, value: awaited[0], list: "awaited", autocomplete: "off" });
    const data = field({ description: t("JSON or text") }, undefined, { path: "data", label: t("Data") }),
      id = randomKey();
    const early = t("No node waits for this name now. The signal is kept until one does.");
    const unknown = () => !awaited.includes(name.value.trim());
    const warning = el("p", { class: "notice warn", hidden: !unknown() }, early);
    name.oninput = () => (warning.hidden = !unknown());
    return ask(node ? t("Send a signal to %s", node) : t("Send a signal"), [
      labelled(t("Name"), name), el("datalist", { id: "awaited" }, ...awaited.map((value) => el("option", { value }))),
      warning, data.element,
      !node && this.waiting.length > 1 && el("p", { class: "notice info" },
        t("Several nodes wait, and only one takes a signal. To choose it, open that node and send the signal there.")),
    ], {
      [t("Send")]: async () => {
        await call("POST", `${runPath}/signals`, { id, node, name: name.value.trim(), data: valueOf(data) });
        if (unknown()) toast(early, "warn");
        else toast(t("The signal is sent"));
        this.sent();
      },
    });
  }
}
