// What the scripts of every interface share.

/** The interface's root, wherever it is mounted. */
export const base = new URL("../", import.meta.url);

const exact = /** @type {{isRawJSON?: (value: unknown) => boolean}} */ (JSON);

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export const isObject = (value) =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !exact.isRawJSON?.(value);

/** A failed request, with the problem details that the server sent. Its status is 0 if no answer came. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {Record<string, unknown>} problem
   */
  constructor(status, problem) {
    super(String(problem.detail ?? `HTTP ${status}`));
    this.status = status;
    this.problem = problem;
  }
}

/**
 * Calls the interface's API and returns the JSON answer, or throws an ApiError.
 * @param {string} method
 * @param {string} path relative to the root, as in "api/runs"
 * @param {unknown} [body] a Blob is sent as it is, anything else as JSON
 * @param {Record<string, string>} [headers]
 * @param {(text: string) => unknown} [parse]
 * @returns {Promise<any>}
 */
export async function api(method, path, body, headers = {}, parse = JSON.parse) {
  const raw = body === undefined || body instanceof Blob;
  const lost = () => Promise.reject(new ApiError(0, {}));
  const response = await fetch(new URL(path, base), {
    method,
    headers: {
      Accept: "application/json", "Assay-Language": document.documentElement.lang,
      ...(raw ? {} : { "Content-Type": "application/json" }), ...headers,
    },
    body: raw ? body : JSON.stringify(body),
  }).catch(lost);
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  return response.status === 204 ? null : parse(await response.text().catch(lost));
}

/**
 * Follows server-sent events until the stream ends or the result is called. A
 * hidden tab lets go of its connection, since browsers allow only six per host.
 * @param {string} path relative to the root
 * @param {string} event
 * @param {(value: any) => void} onValue
 * @param {(connected: boolean) => void} [onState]
 * @returns {() => void}
 */
export function follow(path, event, onValue, onState = () => {}) {
  /** @type {EventSource | undefined} */
  let source;
  let timer = 0;
  const close = () => {
    clearTimeout(timer);
    source?.close();
  };
  const stop = () => {
    close();
    document.removeEventListener("visibilitychange", connect);
  };
  const connect = () => {
    close();
    if (document.hidden) return;
    source = new EventSource(new URL(path, base));
    source.addEventListener(event, (e) => onValue(JSON.parse(e.data)));
    source.addEventListener("end", stop);
    source.addEventListener("open", () => onState(true));
    source.addEventListener("error", () => {
      onState(false);
      if (source?.readyState === EventSource.CLOSED) timer = setTimeout(connect, 5000);
    });
  };
  document.addEventListener("visibilitychange", connect);
  connect();
  return stop;
}

/**
 * Builds an element. Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Record<string, string | number | boolean | null | undefined>} [attributes] false, null and undefined are left out
 * @param {...(Node | string | null | undefined | false)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) node.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children) if (child) node.append(child);
  return node;
}

/**
 * Shows a short message, which screen readers announce too.
 * @param {string} message
 * @param {"ok" | "warn" | "bad" | "info"} [tone]
 */
export function toast(message, tone = "ok") {
  const node = el("div", { class: `toast ${tone}` }, message);
  document.getElementById("toasts")?.append(node);
  setTimeout(() => node.remove(), tone === "ok" ? 4000 : 12000);
}
