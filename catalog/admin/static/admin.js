// Gives the server's pages their behaviour. A form, or one of its buttons, says
// what it does in attributes:
//
//   data-api      the request, as "POST api/runs"; form.js makes its body
//   data-confirm  a question to ask first
//   data-done     a message for success
//   data-result   the view in results.js that shows the answer below the form
//   data-then     "live" to refresh in place, or the page to go to, in which
//                 {id} stands for that member of the answer. The default is to reload.
//   data-quiet    errors come as a toast, since the form is only a button, and
//                 a conflict reloads the page, since no input can be lost
//
// An element with data-live follows the server's state.
import { ApiError, api, base, el, follow, toast } from "./web.js";
import { edited, request } from "./form.js";
import { results, word } from "./results.js";
import "./keys.js";

/** What the next page shows and focuses after a change. */
const carried = "assay-admin-done";

/**
 * @param {string} question
 * @param {string} answer the label of the button that agrees
 * @returns {Promise<boolean>}
 */
function ask(question, answer) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("confirm"));
  dialog.querySelector("p")?.replaceChildren(question);
  dialog.querySelector("[value=yes]")?.replaceChildren(answer);
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

/** @param {unknown} error */
function explain(error) {
  if (error instanceof ApiError && error.status === 409) return `${word("changed")} (${error.message})`;
  if (error instanceof TypeError) return word("offline");
  return `${word("refused")} ${error instanceof Error ? error.message : String(error)}`;
}

let leaving = false;

/** Reports whether the page's main form holds input that has not been saved. */
function unsaved() {
  const form = document.getElementById("save")?.closest("form");
  return form ? edited(form) : false;
}

/**
 * Goes to a page, or reloads this one.
 * @param {{message?: string, tone?: string, focus?: string}} note what that page shows and focuses
 * @param {string} [next]
 */
function leave(note, next) {
  leaving = true; // A second key press must not decide the same case again.
  sessionStorage.setItem(carried, JSON.stringify(note));
  if (next) location.assign(new URL(next, base));
  else location.reload();
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function submit(form, button) {
  const options = button?.dataset.api ? button.dataset : form.dataset;
  if (leaving || form.ariaBusy === "true") return;
  if (options.confirm && !(await ask(options.confirm, button?.textContent ?? ""))) return;
  const output = "quiet" in options ? null : (form.querySelector("output") ?? form.appendChild(el("output")));
  form.ariaBusy = "true";
  output?.replaceChildren(options.result ? el("p", { class: "muted" }, word("working")) : "");
  try {
    const { method, path, body } = request(form, options.api ?? "");
    // Where markup is refused, the plain request gives the reason.
    const answer = await (options.result === "preview" ? load(method, path, body).catch(() => api(method, path, body)) : api(method, path, body));
    output?.replaceChildren(...(options.result ? results[options.result](answer) : []));
    if (options.then === "live") {
      if (options.done) toast(options.done);
      // A file that stayed chosen would be sent again in place of typed text.
      for (const input of form.querySelectorAll("input")) if (input.type === "file") input.value = "";
      const editor = form.closest("details.editor");
      editor?.removeAttribute("open");
      editor?.querySelector("summary")?.focus();
      form.ariaBusy = null;
      await refresh().catch(() => {}); // The change is made; the next event tries again.
    } else if (!options.result) {
      const next = options.then?.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(answer[name]));
      leave({ message: options.done, focus: next ? "" : button?.id }, next);
    }
  } catch (error) {
    if (output) output.replaceChildren(el("p", { class: "notice bad", role: "alert" }, explain(error)));
    else if (error instanceof ApiError && error.status === 409 && !unsaved()) leave({ message: `${word("overtaken")} (${error.message})`, tone: "warn" });
    else toast(explain(error), "bad");
  } finally {
    form.ariaBusy = null;
    if (!leaving && output?.hasChildNodes()) output.scrollIntoView({ block: "nearest" });
  }
}

/**
 * Requests markup from the server.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<Document>}
 */
function load(method, path, body) {
  return new Promise((resolve, reject) => {
    // Unlike DOMParser, this parses markup without a Trusted Types policy.
    const xhr = new XMLHttpRequest();
    xhr.open(method, new URL(path, base));
    xhr.responseType = "document";
    xhr.onloadend = () => (xhr.status === 200 ? resolve(xhr.response) : reject(new Error(`HTTP ${xhr.status}`)));
    xhr.send(JSON.stringify(body));
  });
}

let requested = 0;
let shown = 0;

/** Renews the live regions. One that is being edited keeps its input and its revision. */
async function refresh() {
  const turn = ++requested;
  const fresh = await load("GET", location.href);
  if (turn < shown) return;
  shown = turn;
  for (const region of document.querySelectorAll("header nav, [data-live]")) {
    const next = region.id ? fresh.getElementById(region.id) : fresh.querySelector("header nav");
    if (!next || region.querySelector(".editor[open], [aria-busy=true]")) continue;
    if (region.querySelector("details[open]")) next.querySelector("details")?.setAttribute("open", "");
    if (next.isEqualNode(region)) continue;
    /** @param {Element} root */
    const stops = (root) => [...root.querySelectorAll("a, button, summary")];
    const focused = stops(region).findIndex((stop) => stop === document.activeElement);
    const before = stops(region)[focused];
    region.replaceWith(next);
    if (!before) continue;
    // If the place now holds something else, a waiting Enter must not hit it.
    /** @param {Element} stop */
    const identity = (stop) => stop.id || stop.getAttribute("href") || `${stop.closest("form")?.dataset.body} ${stop.textContent}`;
    const same = [stops(next)[focused], ...stops(next)].find((stop) => stop && identity(stop) === identity(before));
    /** @type {HTMLElement | null} */ (same ?? document.querySelector("main"))?.focus({ preventScroll: true });
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || !form.dataset.api) return;
  event.preventDefault();
  void submit(form, event.submitter);
});

// The back button may bring a page whose revisions are out of date.
addEventListener("pageshow", (event) => event.persisted && location.reload());

addEventListener("beforeunload", (event) => !leaving && unsaved() && event.preventDefault());

const { message, tone, focus } = JSON.parse(sessionStorage.getItem(carried) ?? "{}");
sessionStorage.removeItem(carried);
if (message) toast(message, tone);
if (focus) document.getElementById(focus)?.focus();

const marks = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".evidence mark"));
let quote = 0;
function showQuote() {
  const mark = marks[quote++ % marks.length];
  for (const other of marks) other.classList.toggle("shown", marks.length > 1 && other === mark);
  if (mark?.parentElement) mark.parentElement.scrollTop = mark.offsetTop - mark.parentElement.clientHeight / 3;
}
showQuote();
document.getElementById("next-quote")?.addEventListener("click", showQuote);

let busy = false;
let due = false;

/** Refreshes with one request at a time, so that a slow server is not flooded. */
async function catchUp() {
  due = true;
  if (busy) return;
  busy = true;
  while (due) {
    due = false;
    await refresh().catch(() => {}); // The next event tries again.
  }
  busy = false;
}

if (document.querySelector("[data-live]")) {
  const badge = document.getElementById("connection");
  // A region has stood still while its editor was open.
  document.addEventListener("toggle", (event) => event.target instanceof HTMLDetailsElement && !event.target.open && catchUp(), true);
  follow("api/events", "status", catchUp, (connected) => {
    badge?.replaceChildren(word(connected ? "connected" : "lost"));
    badge?.setAttribute("class", `badge ${connected ? "ok" : "warn"}`);
  });
}
