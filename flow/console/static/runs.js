// The list of runs. Its filters are in the address.
import { amount, begin, button, call, complain, count, empty, href, labelled, moment, page, query, select, statusBadge, table, took, update, workflowPath } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const refreshEvery = 3000;
const list = el("div", { class: "card flush" }), pager = el("div", { class: "row" });
const form = el("form", { class: "filters", role: "search" });
/** @type {string[]} the cursors of the pages up to this one */
let cursors = [];
let latest = 0;

/** @param {Schemas["Run"]} run */
const row = (run) => [
  el("a", { href: href(`runs/${run.id}`), class: "mono" }, run.key || run.id.slice(0, 10)),
  el("a", { href: href(workflowPath(run.workflow)) }, run.workflow), run.version ? String(run.version) : "draft",
  el("div", {}, statusBadge(run.status), run.status === "failed" && el("span", { class: "muted small", title: run.error?.message }, ` at ${run.failed_node}`)),
  moment(run.started), took(run), run.usage && count(run.usage.input_tokens + run.usage.output_tokens), run.usage?.cost ? amount(run.usage.cost) : "",
];

async function load() {
  const filters = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))), turn = ++latest;
  const [from, before] = [filters.from, filters.before].map((time) => time && new Date(time).toISOString());
  history.replaceState(null, "", query(filters));
  /** @type {Schemas["Runs"]} */
  const { items, next } = await call("GET", `runs${query({ ...filters, from, before, after: cursors.at(-1) })}`);
  if (turn !== latest) return;
  update(list, items.length ? table(["Run", "Workflow", "Version", "Status", "Started", "#Took", "#Tokens", "#Cost"], items.map(row))
    : empty("No runs", Object.values(filters).some(Boolean) ? "None matches these filters." : "Start a workflow, or try a draft."));
  update(pager, cursors.length > 0 && button("Newer", () => (cursors.pop(), load())), next && button("Older", () => (cursors.push(next), load()), { id: "older" }));
}

begin(async () => {
  /** @type {Schemas["Workflows"]} */
  const { items } = await call("GET", "workflows");
  const given = new URLSearchParams(location.search), any = ["", "Any"];
  /** @type {(name: string, type: string) => HTMLElement} */
  const input = (name, type) => el("input", { name, type, value: given.get(name), min: type === "number" && 1, placeholder: "Any" });
  form.append(
    labelled("Workflow", select("workflow", [any, ...items.map(({ name }) => [name])], given.get("workflow"))),
    labelled("Status", select("status", [any, ["running"], ["succeeded"], ["failed"], ["canceled"]], given.get("status"))),
    labelled("Version", input("version", "number")),
    labelled("Kind", select("trials", [any, ["true", "Trials of drafts"]], given.get("trials"))),
    labelled("From", input("from", "datetime-local")), labelled("Before", input("before", "datetime-local")));
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = () => ((cursors = []), load().catch(complain));
  page.replaceChildren(el("h1", {}, "Runs"), form, list, pager);
  await load().catch(complain);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, refreshEvery));
    if (!document.hidden) await load().catch(() => {}); // The next round tries again.
  }
});
