// The one way to save, to settle a conflict and to show an error. Typed work is kept, nothing
// here takes the focus, and a failure is shown until it is mended.

import { ApiError, el, isObject, toast } from "./web.js";

const words = document.documentElement.lang === "de" ? {
  conflict: "Jemand anderes war schneller.",
  refused: "Nicht gespeichert:",
  kept: "Ihre Eingabe ist noch da.",
  signedOut: "Sie sind nicht mehr angemeldet. Melden Sie sich in einem anderen Tab an, und versuchen Sie es erneut.",
  offline: "Der Server antwortet nicht. Prüfen Sie die Verbindung, und versuchen Sie es erneut.",
  clash: "Nicht gespeichert, denn jemand anderes hat das inzwischen geändert zu:",
  empty: "(leer)",
  mine: "Meine Eingabe speichern",
  theirs: "Die andere übernehmen",
} : {
  conflict: "Somebody else was faster.",
  refused: "Not saved:",
  kept: "Your input is still here.",
  signedOut: "You are no longer signed in. Sign in in another tab, and try again.",
  offline: "The server does not answer. Check the connection, and try again.",
  clash: "Not saved, because somebody else has changed this to:",
  empty: "(empty)",
  mine: "Keep mine",
  theirs: "Use theirs",
};

/**
 * Returns the cause of an error, for any action.
 * @param {unknown} error
 */
export function explain(error) {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  if (error.status === 401) return words.signedOut;
  // Without details, the answer is a proxy's, or there was none.
  return error.problem.detail || (error.status > 0 && error.status < 500) ? error.message : words.offline;
}

/**
 * Tells why a save failed, and what to say about it. The kind "failed" may pass by itself.
 * @param {unknown} error
 * @returns {{kind: "conflict" | "refused" | "signedOut" | "failed", message: string, problem: Record<string, any>}}
 */
export function failureOf(error) {
  const { status, problem } = error instanceof ApiError ? error : { status: 400, problem: {} }, cause = explain(error);
  if (status === 409 || status === 412) {
    return { kind: "conflict", message: `${words.conflict} ${words.kept} (${cause})`, problem };
  }
  const kind = status === 401 ? "signedOut" : status === 0 || status === 429 || status >= 500 ? "failed" : "refused";
  const message = kind === "refused" ? cause : `${cause.replace(/\.?$/, ".")} ${words.kept}`;
  return { kind, message: `${words.refused} ${message}`, problem };
}

/**
 * Shows a message in an element, which screen readers announce, or hides it for "".
 * @param {HTMLElement | null} notice null shows a toast, for an action that has no input
 * @param {string} message
 * @param {"warn" | "bad" | "info"} [tone]
 */
export function showError(notice, message, tone = "bad") {
  if (!notice) return void (message && toast(message, tone));
  notice.className = `notice ${tone}`;
  notice.setAttribute("role", "alert");
  notice.hidden = !message;
  notice.textContent = message;
}

/**
 * Sends a request, and shows in notice why it failed. It never throws, and never touches an input.
 * @template T
 * @param {HTMLElement | null} notice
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
 * A field that the user has changed. It clashes if somebody else has changed it too, to something else.
 * @typedef {{path: string, base: any, mine: any, theirs: any, clash: boolean}} Edit
 */

/** @type {(a: unknown, b: unknown) => boolean} */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Merges two edits of one JSON value, field by field. A list whose length has changed is one field.
 * @param {any} base what the user began from
 * @param {any} mine
 * @param {any} theirs what is stored by now
 * @param {(edit: Edit) => unknown} choose gives the value of a field that the user has changed; the rest is theirs
 * @param {string} [path] as in "input/url"
 * @returns {any}
 */
export function merge(base, mine, theirs, choose, path = "") {
  if (same(mine, base) || same(mine, theirs)) return theirs;
  const all = [base, mine, theirs];
  /** @type {(value: any, key: string | number) => any} */
  const at = (value, key) => (Object.hasOwn(value ?? {}, key) ? value[key] : undefined);
  /** @param {string | number} key */
  const inner = (key) =>
    merge(at(base, key), at(mine, key), at(theirs, key), choose, path ? `${path}/${key}` : `${key}`);
  if (all.every((value) => Array.isArray(value) && value.length === mine?.length)) return [...mine.keys()].map(inner);
  if (all.every((value) => value === undefined || isObject(value))) {
    const keys = Object.keys({ ...mine, ...theirs, ...base });
    if (!path || keys.some((key) => !same(at(mine, key), at(base, key)))) {
      const entries = keys.map((key) => [key, inner(key)]).filter(([, value]) => value !== undefined);
      return entries.length || (mine && theirs) ? Object.fromEntries(entries) : undefined;
    }
  }
  return choose({ path, base, mine, theirs, clash: !same(base, theirs) });
}

/**
 * Returns the note for a field that clashes. It is no dialog, so that typing decides nothing.
 * @param {unknown} theirs
 * @param {(side: "mine" | "theirs") => void} decide
 */
export function clashNote(theirs, decide) {
  const text = typeof theirs === "string" ? theirs : JSON.stringify(theirs, null, 2);
  const buttons = /** @type {const} */ (["mine", "theirs"]).map((side) => {
    const button = el("button", { type: "button", class: "small", "data-side": side }, words[side]);
    button.onclick = () => decide(side);
    return button;
  });
  return el("div", { class: "notice warn clash", role: "alert" },
    words.clash, el("pre", {}, text || words.empty), el("div", { class: "row" }, ...buttons));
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
