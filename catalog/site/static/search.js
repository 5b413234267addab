// The start page's search over search.json. The address holds the query and the filters.
import { fold, score, terms } from "./match.js";

/**
 * @typedef {{url: string, name: string, variants?: string[], city?: string}} Entity
 * @typedef {{id: string, label: string, category?: string, options: Record<string, string>}} Facet
 * @typedef {{url: string, title: string, summary: string, category: string, language: string, stale: boolean,
 *   text: string, entities: number[], facets: Record<string, string[] | undefined>}} Profile
 * @typedef {{entities: Entity[], profiles: Profile[], facets: Facet[]}} Index
 */

const pageSize = 30;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/**
 * @param {HTMLElement} form
 * @param {Index} index
 */
function start(form, index) {
  const words = form.dataset;
  const input = /** @type {HTMLInputElement} */ (byId("q"));
  const results = byId("results");
  const names = index.entities.map((e) => fold([e.name, ...e.variants ?? []].join(" ")));
  const entries = index.profiles.map((profile) => ({
    profile,
    texts: [
      fold(profile.title),
      profile.entities.map((i) => names[i]).join(""),
      fold([profile.category, profile.text, ...profile.entities.map((i) => index.entities[i].city ?? "")].join(" ")),
    ],
  }));
  const given = new URLSearchParams(location.search);
  const filters = index.facets.map((facet) => {
    const select = element("select", { name: facet.id });
    const value = given.get(facet.id) ?? "";
    const options = Object.entries(facet.options).sort((a, b) => a[1].localeCompare(b[1]));
    const filter = { facet, select, options, label: element("label", {}, facet.label, select), value: Object.hasOwn(facet.options, value) ? value : "" };
    select.addEventListener("change", () => { filter.value = select.value; update(); });
    return filter;
  });
  const [categories] = filters;
  /** @type {Profile[]} */
  let hits = [];

  /** @param {Profile} p */
  const card = (p) => element("li", { lang: p.language },
    element("p", { className: "kicker" }, p.category, " ", p.stale ? element("span", { className: "stale" }, words.stale ?? "") : ""),
    element("h2", {}, element("a", { href: p.url }, p.title)),
    element("p", { textContent: p.summary }),
    element("p", { className: "names", textContent: p.entities.map((i) => index.entities[i].name).join(" · ") }));

  function showMore() {
    const shown = results.children.length;
    results.append(...hits.slice(shown, shown + pageSize).map(card));
    byId("more").hidden = shown + pageSize >= hits.length;
  }

  /**
   * Reports whether a profile passes every filter but one.
   * @param {Profile} p
   * @param {Facet} [except]
   */
  const passes = (p, except) => filters.every((f) => f.value === "" || f.facet === except || p.facets[f.facet.id]?.includes(f.value));

  /**
   * Offers the choices that would find something, each with its count.
   * @param {Profile[]} found
   */
  function offer(found) {
    for (const { facet, select, options, value } of filters) {
      /** @type {Map<string, number>} */
      const counts = new Map();
      for (const p of found.filter((p) => passes(p, facet))) {
        for (const choice of p.facets[facet.id] ?? []) counts.set(choice, (counts.get(choice) ?? 0) + 1);
      }
      select.replaceChildren(new Option(words.all, ""), ...options.filter(([choice]) => counts.has(choice) || choice === value)
        .map(([choice, label]) => new Option(`${label} (${counts.get(choice) ?? 0})`, choice)));
      select.value = value;
      select.disabled = select.length === 1;
    }
  }

  function update() {
    const category = categories.options.length === 1 ? categories.options[0][0] : categories.value;
    for (const filter of filters) {
      filter.label.hidden = filter.facet.category !== undefined && filter.facet.category !== category;
      if (filter.label.hidden) filter.value = "";
    }
    const wanted = terms(input.value, (word) => entries.some((e) => e.texts.some((text) => text.includes(word))));
    const found = entries.map((e) => ({ profile: e.profile, score: score(e.texts, wanted) }))
      .filter((e) => e.score > 0).sort((a, b) => b.score - a.score).map((e) => e.profile);
    hits = found.filter((p) => passes(p));
    offer(found);
    results.replaceChildren();
    showMore();

    const named = wanted.length === 0 ? [] : index.entities.filter((_, i) => score([names[i]], wanted) > 0);
    byId("names").replaceChildren(...named.slice(0, 5).map((e) => element("a", { href: e.url }, e.name)));
    byId("count").textContent = (hits.length === 1 ? words.single : words.many)?.replace("%d", String(hits.length)) ?? "";
    byId("none").hidden = hits.length > 0;

    const state = new URLSearchParams([["q", input.value], ...filters.map((f) => [f.facet.id, f.value])].filter(([, value]) => value !== ""));
    byId("reset").hidden = state.size === 0;
    history.replaceState(null, "", state.size === 0 ? location.pathname : `?${state}`);
  }

  input.addEventListener("input", update);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    results.querySelector("a")?.focus();
  });
  form.addEventListener("reset", (event) => {
    event.preventDefault();
    for (const filter of [input, ...filters]) filter.value = "";
    update();
    input.focus();
  });
  byId("more").addEventListener("click", () => {
    const shown = results.children.length;
    showMore();
    results.children[shown].querySelector("a")?.focus();
  });

  input.value ||= given.get("q") ?? "";
  byId("filters").append(...filters.filter((f) => !f.facet.category).map((f) => f.label), ...filters.filter((f) => f.facet.category).map((f) => f.label));
  byId("offline").hidden = true;
  update();
}

const form = document.getElementById("search");
if (form) {
  // The browser must ask again, or it could pair new pages with an old index.
  const response = await fetch("search.json", { cache: "no-cache" });
  if (response.ok) start(form, await response.json());
}
