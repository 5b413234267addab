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
//   data-fresh    the page from which conflict.js renews the form, if not this one
import { api, base, el, toast } from "./web.js";
import { explain, failureOf, showError } from "./save.js";
import { rebase } from "./conflict.js";
import { edited, requests } from "./form.js";
import { load, refresh } from "./live.js";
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

let leaving = false;

/**
 * Reports whether the page's main form or an open editor holds input that has not been saved.
 * @param {HTMLFormElement} [except]
 */
function unsaved(except) {
  const forms = /** @type {NodeListOf<HTMLFormElement>} */ (document.querySelectorAll("form:has(#save), .editor[open] form"));
  return [...forms].some((form) => form !== except && edited(form));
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
 * Sends a form's requests, and adds the views of their answers to output.
 * @param {HTMLFormElement} form
 * @param {DOMStringMap} options
 * @param {HTMLElement | null} output
 * @returns {Promise<any>} the last answer
 */
async function send(form, options, output) {
  let answer;
  for (const { method, path, body, label } of requests(form, options.api ?? "")) {
    if (label) output?.append(el("h3", {}, label));
    const plain = () => api(method, path, body);
    // Where markup is refused, the plain request gives the reason.
    answer = await (options.result === "preview" ? load(method, path, body).catch(plain) : plain());
    if (options.result) output?.append(...results[options.result](answer));
  }
  return answer;
}

/**
 * Does what follows a change.
 * @param {HTMLFormElement} form
 * @param {DOMStringMap} options
 * @param {{message?: string, focus?: string}} note
 * @param {any} [answer]
 */
async function goOn(form, options, note, answer) {
  if (options.then !== "live") {
    const next = options.then?.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(answer[name]));
    return leave({ ...note, focus: next ? "" : note.focus }, next);
  }
  if (note.message) toast(note.message);
  // A file that stayed chosen would be sent again with the next typed text.
  for (const input of form.querySelectorAll("input")) if (input.type === "file") input.value = "";
  const editor = form.closest("details.editor");
  editor?.removeAttribute("open");
  editor?.querySelector("summary")?.focus();
  await refresh().catch(() => {}); // The change is made; the next event tries again.
}

/**
 * Shows why a form failed, or settles its conflict.
 * @param {HTMLFormElement} form
 * @param {DOMStringMap} options
 * @param {HTMLElement | null} output
 * @param {unknown} error
 */
async function fail(form, options, output, error) {
  const failure = failureOf(error), saves = output && !options.result;
  if (failure.kind === "conflict" && !output && !unsaved()) {
    return leave({ message: `${word("overtaken")} (${explain(error)})`, tone: "warn" });
  }
  const settled = () => void (edited(form) ? submit(form, null) : goOn(form, options, {}));
  if (failure.kind === "conflict" && saves && (await rebase(form, settled))) return;
  showError(output?.appendChild(el("p")) ?? null, saves ? failure.message : explain(error));
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function submit(form, button) {
  const options = button?.dataset.api ? button.dataset : form.dataset;
  if (leaving || form.ariaBusy === "true") return;
  if (form.querySelector(".clash")) return form.querySelector(".clash")?.scrollIntoView({ block: "nearest" });
  const stays = options.then === "live" || options.result;
  const question = [options.confirm, !stays && unsaved(form) && word("discard")].filter(Boolean).join(" ");
  if (question && !(await ask(question, button?.textContent ?? word("save")))) return;
  const output = "quiet" in options ? null : (form.querySelector("output") ?? form.appendChild(el("output")));
  const working = el("p", { class: "muted" }, word("working"));
  form.ariaBusy = "true";
  output?.replaceChildren(options.result ? working : "");
  try {
    const answer = await send(form, options, output).finally(() => {
      working.remove();
      form.ariaBusy = null;
    });
    if (options.then || !options.result) await goOn(form, options, { message: options.done, focus: button?.id }, answer);
  } catch (error) {
    await fail(form, options, output, error);
  }
  if (!leaving && output?.textContent) output.scrollIntoView({ block: "nearest" });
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

// On a phone the navigation is one row that scrolls.
const section = /** @type {HTMLElement | null} */ (document.querySelector("header [aria-current]"));
section?.parentElement?.scrollTo({ left: section.offsetLeft - (innerWidth - section.offsetWidth) / 2 });
