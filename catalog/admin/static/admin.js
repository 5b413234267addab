// Gives the server's pages their behaviour. A form, or one of its buttons, says
// what it does in attributes:
//
//   data-api      the request, as "POST api/runs"; form.js makes its body
//   data-confirm  a question to ask first
//   data-done     a message for success
//   data-result   the view in results.js that shows the answer below the form
//   data-then     "live" to refresh in place, or the page to go to, in which
//                 {id} stands for that member of the answer. The default is to reload.
//   data-quiet    errors come as a toast, since the form is only a button
//
// An element with data-live follows the server's state.
import { ApiError, api, base, el, follow, toast } from "./web.js";
import { request } from "./form.js";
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
    const answer = await api(method, path, body);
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
      leaving = true; // A second key press must not decide the same case again.
      sessionStorage.setItem(carried, JSON.stringify({ message: options.done, focus: options.then ? "" : button?.id }));
      const next = options.then?.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(answer[name]));
      if (next) location.assign(new URL(next, base));
      else location.reload();
    }
  } catch (error) {
    if (output) output.replaceChildren(el("p", { class: "notice bad", role: "alert" }, explain(error)));
    else toast(explain(error), "bad");
  } finally {
    form.ariaBusy = null;
    if (!leaving && output?.hasChildNodes()) output.scrollIntoView({ block: "nearest" });
  }
}

/** @returns {Promise<Document>} this page as the server has it now */
function load() {
  return new Promise((resolve, reject) => {
    // Unlike DOMParser, this parses markup without a Trusted Types policy.
    const xhr = new XMLHttpRequest();
    xhr.open("GET", location.href);
    xhr.responseType = "document";
    xhr.onloadend = () => (xhr.status === 200 ? resolve(xhr.response) : reject(new Error(`HTTP ${xhr.status}`)));
    xhr.send();
  });
}

let requested = 0;
let shown = 0;

/** Renews the live regions. One that is being edited keeps its input and its revision. */
async function refresh() {
  const turn = ++requested;
  const fresh = await load();
  if (turn < shown) return;
  shown = turn;
  for (const region of document.querySelectorAll("header nav, [data-live]")) {
    const next = region.id ? fresh.getElementById(region.id) : fresh.querySelector("header nav");
    if (!next || next.isEqualNode(region) || region.querySelector("details[open], [aria-busy=true]")) continue;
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

const { message, focus } = JSON.parse(sessionStorage.getItem(carried) ?? "{}");
sessionStorage.removeItem(carried);
if (message) toast(message);
if (focus) document.getElementById(focus)?.focus();

const mark = document.querySelector(".evidence mark");
if (mark instanceof HTMLElement && mark.parentElement) mark.parentElement.scrollTop = mark.offsetTop - mark.parentElement.clientHeight / 3;

if (document.querySelector("[data-live]")) {
  const badge = document.getElementById("connection");
  follow("api/events", "status", () => refresh().catch(() => {}), (connected) => {
    badge?.replaceChildren(word(connected ? "connected" : "lost"));
    badge?.setAttribute("class", `badge ${connected ? "ok" : "warn"}`);
  });
}
