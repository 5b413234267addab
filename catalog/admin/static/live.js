// Keeps the elements with data-live, and the navigation's counts, up with the server.
import { base, follow } from "./web.js";
import { word } from "./results.js";

/**
 * Requests markup from the server.
 * @param {string} method
 * @param {string} path
 * @param {unknown} [body]
 * @returns {Promise<Document>}
 */
export function load(method, path, body) {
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
/** @type {number[]} */
let timers = [];

/**
 * Renews the live regions, and again a few times afterwards. The server may have rendered
 * a state that came and went between two of its polls, so that no event will correct it.
 */
export function refresh() {
  for (const timer of timers) clearTimeout(timer);
  timers = [1000, 4000, 16000].map((delay) => setTimeout(() => renew().catch(() => {}), delay));
  return renew();
}

/** A region that is being edited keeps its input and its revision, and one that is being clicked its click. */
async function renew() {
  const turn = ++requested;
  const fresh = await load("GET", location.href);
  if (turn < shown) return;
  shown = turn;
  for (const region of document.querySelectorAll("header nav, [data-live]")) {
    const next = region.id ? fresh.getElementById(region.id) : fresh.querySelector("header nav");
    if (!next || region.querySelector(".editor[open], [aria-busy=true], :active")) continue;
    if (region.querySelector("details[open]")) next.querySelector("details")?.setAttribute("open", "");
    if (next.isEqualNode(region)) continue;
    /** @param {Element} root */
    const stops = (root) => [...root.querySelectorAll("a, button, summary")];
    const focused = stops(region).findIndex((stop) => stop === document.activeElement);
    const before = stops(region)[focused];
    const { scrollLeft } = region;
    region.replaceWith(next);
    next.scrollLeft = scrollLeft;
    if (!before) continue;
    // If the place now holds something else, a waiting Enter must not hit it.
    /** @param {Element} stop */
    const identity = (stop) => stop.id || stop.getAttribute("href") || `${stop.closest("form")?.dataset.body} ${stop.textContent}`;
    const same = [stops(next)[focused], ...stops(next)].find((stop) => stop && identity(stop) === identity(before));
    /** @type {HTMLElement | null} */ (same ?? document.querySelector("main"))?.focus({ preventScroll: true });
  }
}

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
