// The list of runs. Its filters are in the address.
import {
  amount, begin, button, call, complain, count, empty, href, labelled, moment, page, query, quoted, runBadge, select,
  statuses, t, table, took, update, workflowPath,
} from "./ui.js";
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
  el("a", { href: href(workflowPath(run.workflow)) }, run.workflow), run.version ? String(run.version) : t("draft"),
  el("div", {}, runBadge(run), run.retried_by && el("span", { class: "muted small" }, ` ${t("retried")}`),
    run.waits_for && el("span", { class: "muted small" },
      ` ${run.idle ? t("for %s", quoted(run.waits_for)) : t("waiting for %s", quoted(run.waits_for))}`),
    run.status === "failed" && el("span", { class: "muted small", title: run.error?.message },
      ` ${t("at %s", run.failed_node)}`)),
  moment(run.started), took(run), run.usage && count(run.usage.input_tokens + run.usage.output_tokens),
    run.usage?.cost ? amount(run.usage.cost) : "",
];

async function load() {
  const filters = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form))), turn = ++latest;
  const [from, before] = [filters.from, filters.before].map((time) => time && new Date(time).toISOString());
  history.replaceState(null, "", query(filters));
  /** @type {Schemas["Runs"]} */
  const { items, next } = await call("GET", `runs${query({ ...filters, from, before, after: cursors.at(-1) })}`);
  if (turn !== latest) return;
  const headings = [t("Run"), t("Workflow"), t("Version"), t("Status"), t("Started"), `#${t("Took")}`,
    `#${t("Tokens")}`, `#${t("Cost")}`];
  const advice = Object.values(filters).some(Boolean) ? t("None matches these filters.")
    : t("Start a workflow, or try a draft.");
  update(list, items.length ? table(headings, items.map(row)) : empty(t("No runs"), advice));
  update(pager, cursors.length > 0 && button(t("Newer"), () => (cursors.pop(), load())),
    next && button(t("Older"), () => (cursors.push(next), load()), { id: "older" }));
}

begin(async () => {
  /** @type {Schemas["Workflows"]} */
  const { items } = await call("GET", "workflows");
  const given = new URLSearchParams(location.search), any = ["", t("Any")];
  /** @type {(name: string, type: string) => HTMLElement} */
  const input = (name, type) =>
    el("input", { name, type, value: given.get(name), min: type === "number" && 1, placeholder: t("Any") });
  const ends = [["running", t("running or waiting")],
    ...["succeeded", "failed", "canceled"].map((status) => [status, statuses[status]])];
  form.append(
    labelled(t("Workflow"), select("workflow", [any, ...items.map(({ name }) => [name])], given.get("workflow"))),
    labelled(t("Status"), select("status", [any, ...ends], given.get("status"))),
    labelled(t("Version"), input("version", "number")),
    labelled(t("Kind"), select("trials", [any, ["true", t("Trials of drafts")]], given.get("trials"))),
    labelled(t("From"), input("from", "datetime-local")), labelled(t("Before"), input("before", "datetime-local")));
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = () => ((cursors = []), load().catch(complain));
  page.replaceChildren(el("h1", {}, t("Runs")), form, list, pager);
  await load().catch(complain);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, refreshEvery));
    if (!document.hidden) await load().catch(() => {}); // The next round tries again.
  }
});
