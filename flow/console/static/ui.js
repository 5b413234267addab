// What the console's pages share: requests, dialogs, and the look of values.
import { explain, showError } from "./save.js";
import { api, ApiError, base, el } from "./web.js";

/** @typedef {import("../typescript/src/schema.js").components["schemas"]} Schemas */
/** @typedef {Node | string | null | undefined | false} Child */

export const page = /** @type {HTMLElement} */ (document.getElementById("page"));

/** The workflow or run that the page is about. */
export const subject = page.dataset.subject ?? "";

export const { lang } = document.documentElement;
/** @type {Map<string, string>} */
const words = new Map(Object.entries(JSON.parse(page.dataset.words || "{}")));

/**
 * Returns an English sentence in the page's language, with the arguments in place of its %s.
 * @param {string} sentence
 * @param {...unknown} args
 */
export const t = (sentence, ...args) =>
  (words.get(sentence) ?? sentence).replace(/%s/g, (verb) => (args.length ? String(args.shift()) : verb));

const exact = /** @type {{rawJSON?: (text: string) => unknown}} */ (JSON);

/**
 * Like JSON.parse, but keeps the digits of an integer that a number cannot hold.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  return JSON.parse(text, (_, value, /** @type {{source?: string}} */ { source } = {}) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && source && exact.rawJSON
      ? exact.rawJSON(source) : value);
}

/**
 * Calls the API.
 * @param {string} method
 * @param {string} path below api/
 * @param {unknown} [body]
 * @param {Record<string, string>} [headers]
 */
export const call = (method, path, body, headers) => api(method, `api/${path}`, body, headers, parse);

/** @param {string} name */
export const workflowPath = (name) => `workflows/${encodeURIComponent(name)}`;

/** @param {Record<string, string | number | boolean | undefined>} values those that are empty are left out */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
  return `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {string} path */
export const href = (path) => new URL(path, base).href;

/** @param {unknown} error of an action that has no input */
export const complain = (error) => showError(null, explain(error));

/**
 * @param {unknown} error
 * @param {number} status
 * @returns {error is ApiError}
 */
export const refused = (error, status) => error instanceof ApiError && error.status === status;

/**
 * @param {string} tone
 * @param {...Child} content
 */
export const notice = (tone, ...content) => el("p", { class: `notice ${tone}` }, ...content);

/** @param {() => Promise<unknown>} load fills the page */
export const begin = (load) => load().catch((error) => page.replaceChildren(
  notice("bad", explain(error)), el("div", {}, button(t("Try again"), () => location.reload()))));

/**
 * Returns a button that shows why its action failed.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Parameters<typeof el>[1]} [attributes]
 */
export function button(label, action, attributes = {}) {
  const node = el("button", { type: "button", ...attributes }, label);
  node.onclick = () => Promise.resolve().then(action).catch(complain);
  return node;
}

/**
 * Makes the children of parent equal to the given ones. It keeps the elements that
 * are there, and with them the focus, a scroll position and a click under way.
 * Of their handlers it carries over only onclick.
 * @param {Element} parent
 * @param {...Child} children
 */
export function update(parent, ...children) {
  const wanted = children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
  wanted.forEach((next, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(next);
    else if (old === next) return;
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old instanceof Text) old.data = old.data === next.nodeValue ? old.data : String(next.nodeValue);
    else assimilate(/** @type {HTMLElement} */ (old), /** @type {HTMLElement} */ (next));
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} next
 */
function assimilate(old, next) {
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (name === "style") old.style.cssText = next.style.cssText; // The content policy forbids the attribute.
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  old.onclick = next.onclick;
  update(old, ...next.childNodes);
}

/**
 * Shows a dialog until one of its actions has succeeded or it is dismissed. The
 * first action is the main one, and one that fails says why in the dialog.
 * @param {string} title
 * @param {Child[]} content
 * @param {Record<string, () => unknown>} [actions] by label
 * @returns {Promise<string>} the label of that action, or ""
 */
export function ask(title, content, actions = {}) {
  const dialog = el("dialog", { "aria-labelledby": "dialog-title" });
  const fault = el("p", { hidden: true });
  const buttons = Object.keys(actions).map((label, i) => el("button", { value: label, class: i === 0 && "primary" },
    label));
  const heading = el("h2", { id: "dialog-title", tabindex: -1 }, title);
  const form = el("form", { class: "stack" }, heading, ...content, fault,
    el("div", { class: "row" }, ...buttons,
      button(buttons.length ? t("Cancel") : t("Close"), () => dialog.close(), { class: "dismiss" })));
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const label = event.submitter?.getAttribute("value") ?? "";
    form.ariaBusy = "true";
    try {
      await actions[label]();
      dialog.close(label);
    } catch (error) {
      showError(fault, explain(error));
    }
    form.ariaBusy = null;
  };
  document.body.appendChild(dialog).append(form);
  // Without a field the heading takes the focus, so that a key meant for the page presses no button.
  const first = form.querySelector(":is(input, textarea, select):not([readonly], :disabled)") ?? heading;
  first.setAttribute("autofocus", "");
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export const labelled = (label, control, hint) =>
  el("label", { class: "field" }, el("span", {}, label), control, hint && el("small", {}, hint));

/**
 * @param {string} name
 * @param {string[][]} options each a value and, if it differs, its label
 * @param {string | null} [chosen]
 */
export const select = (name, options, chosen) =>
  el("select", { name },
    ...options.map(([value, label]) => el("option", { value, selected: value === chosen }, label ?? value)));

/**
 * @param {string} text
 * @param {string} [tone]
 */
export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);

/** @type {Record<string, string>} */
export const tones = { running: "info", waiting: "warn", succeeded: "ok", failed: "bad", canceled: "off",
  paused: "off" };

/** @type {Record<string, string>} */
export const statuses = {
  running: t("running"), waiting: t("waiting"), succeeded: t("succeeded"), failed: t("failed"), canceled: t("canceled"),
  paused: t("paused"),
};

/** @param {string} status */
export const statusBadge = (status) => badge(statuses[status], tones[status]);

/**
 * A run that has passed over failed items is no plain success, and one that only waits is not running.
 * @param {Schemas["Run"]} run
 */
export const runBadge = ({ status, failed_items: failed, idle }) => (failed && status === "succeeded"
  ? badge(counted(failed, "ended, %s item failed", "ended, %s items failed"), "warn")
  : statusBadge(idle ? "waiting" : status));

/** @param {string[]} names */
export const quoted = (names) => names.map((name) => t("“%s”", name)).join(", ");

/** @param {number} n */
export const count = (n) => n.toLocaleString(lang);

/**
 * @param {number} n
 * @param {string} one a sentence with %s
 * @param {string} many
 */
export const counted = (n, one, many) => t(n === 1 ? one : many, count(n));

/** @param {number} cost in the unit of the host's prices */
export const amount = (cost) => cost.toLocaleString(lang, { maximumSignificantDigits: 3 });

/** @param {number} seconds */
export function duration(seconds) {
  const units = /** @type {const} */ ([["d", 86400], ["h", 3600], ["min", 60], ["s", 1]]);
  if (seconds < 0.001) return "<1 ms";
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ["ms", 0.001];
  const digits = seconds / size < 10 && unit !== "ms" ? 1 : 0;
  const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${(seconds / size).toLocaleString(lang, format)} ${unit}`;
}

/** @param {{started: string, ended?: string}} span */
export const took = ({ started, ended }) => (ended ? duration((Date.parse(ended) - Date.parse(started)) / 1000) : "");

/** The page's language, as the browser's region writes it. */
const region = navigator.languages.find((tag) => tag.startsWith(lang)) ?? lang;

/** @param {string} time */
export const moment = (time) =>
  el("time", { datetime: time, title: time },
    new Date(time).toLocaleString(region, { dateStyle: "medium", timeStyle: "medium" }));

/** @param {unknown} value */
export const pretty = (value) => JSON.stringify(value, null, 2) ?? "";

/**
 * @param {string[]} headings one that starts with # heads numbers, which like times need a wide window
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const align = (/** @type {number} */ i) =>
    ({ class: headings[i].startsWith("#") ? "num wide-only" : rows[0]?.[i] instanceof HTMLTimeElement && "wide-only" });
  return el("table", {},
    el("thead", {}, el("tr", {}, ...headings.map((heading, i) => el("th", align(i), heading.replace("#", ""))))),
    el("tbody", {}, ...rows.map((row) => el("tr", {}, ...row.map((cell, i) => el("td", align(i), cell))))));
}

/**
 * @param {string} title
 * @param {string} advice
 */
export const empty = (title, advice) => el("div", { class: "empty" }, el("h2", {}, title), el("p", {}, advice));

/**
 * The name of the page's workflow, and the links between its views.
 * @param {"editor" | "versions"} current
 * @param {...Child} badges
 */
export function workflowHeading(current, ...badges) {
  const path = workflowPath(subject), views = [
    ["editor", t("Editor"), path], ["versions", t("Versions and A/B test"), `${path}/versions`],
    ["runs", t("Runs"), `runs${query({ workflow: subject })}`],
  ].map(([name, label, to]) => el("a", { href: href(to), "aria-current": name === current && "page" }, label));
  return el("div", { class: "row" }, el("h1", {}, subject),
    el("nav", { class: "views", "aria-label": t("Views of the workflow") }, ...views), ...badges);
}

/** @param {HTMLElement} panel which on a phone stands below the graph, out of sight */
export const bringUp = (panel) => matchMedia("(width < 60rem)").matches && panel.scrollIntoView({ block: "start" });

/** Returns a key that makes it safe to repeat a request. */
export const randomKey = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");
