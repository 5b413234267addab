// The one way to save: typed work is kept, and a failure is shown until it is mended.

import { ApiError } from "./web.js";

const german = document.documentElement.lang === "de";
const words = {
  conflict: german ? "Jemand anderes war schneller. Ihre Eingabe ist noch da." : "Somebody else was faster. Your input is still here.",
  refused: german ? "Nicht gespeichert:" : "Not saved:",
  signedOut: german ? "Sie sind nicht mehr angemeldet. Ihre Eingabe ist noch da." : "You are no longer signed in. Your input is still here.",
  failed: german ? "Der Server antwortet nicht. Ihre Eingabe ist noch da." : "The server does not answer. Your input is still here.",
};

/**
 * Tells what kind of failure an error is, and what to say about it.
 * @param {unknown} error
 * @returns {{kind: keyof typeof words, message: string, problem: Record<string, any>}}
 */
export function failureOf(error) {
  if (!(error instanceof ApiError) || error.status >= 500) return { kind: "failed", message: words.failed, problem: {} };
  const kind = error.status === 409 || error.status === 412 ? "conflict" : error.status === 401 ? "signedOut" : "refused";
  return { kind, message: kind === "refused" ? `${words.refused} ${error.message}` : words[kind], problem: error.problem };
}

/**
 * Shows a message in an element, which screen readers announce, or hides it for "".
 * @param {HTMLElement} notice
 * @param {string} message
 * @param {"warn" | "bad" | "info"} [tone]
 */
export function showError(notice, message, tone = "bad") {
  notice.className = `notice ${tone}`;
  notice.setAttribute("role", "alert");
  notice.hidden = !message;
  notice.textContent = message;
}

/**
 * Sends a request, and shows in notice why it failed. It never throws, and never touches an input.
 * @template T
 * @param {HTMLElement} notice
 * @param {() => Promise<T>} send
 * @returns {Promise<{value: T, failure?: undefined} | {value?: undefined, failure: ReturnType<typeof failureOf>}>}
 */
export async function save(notice, send) {
  try {
    const value = await send();
    showError(notice, "");
    return { value };
  } catch (error) {
    const failure = failureOf(error);
    showError(notice, failure.message, failure.kind === "conflict" ? "warn" : "bad");
    return { failure };
  }
}

/**
 * Keeps unsaved work for as long as the tab lives, across reloads and a new sign-in.
 * Where the browser has no room for it, it asks before the page is left.
 * @param {string} name tells this work from all other on the site
 * @returns {{read: () => any, write: (work: unknown) => void}} writing undefined forgets it
 */
export function keeper(name) {
  const key = `assay:${location.pathname}:${name}`;
  let atRisk = false;
  addEventListener("beforeunload", (event) => atRisk && event.preventDefault());
  return {
    read() {
      try {
        return JSON.parse(sessionStorage.getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    write(work) {
      try {
        if (work === undefined) sessionStorage.removeItem(key);
        else sessionStorage.setItem(key, JSON.stringify(work));
        atRisk = false;
      } catch {
        atRisk = work !== undefined;
      }
    },
  };
}
