// Views of the API's answers, shown below the form that asked.
import { el } from "./web.js";

/**
 * Returns a text that the server has put on the page in the user's language.
 * @param {string} name
 */
export function word(name) {
  return document.getElementById("words")?.dataset[name] ?? name;
}

/**
 * @param {number} n
 * @param {Intl.NumberFormatOptions} [options]
 */
function number(n, options) {
  return n.toLocaleString(document.documentElement.lang, options);
}

/**
 * @typedef {object} Extraction
 * @property {string} state
 * @property {{by: string}} [decision]
 * @property {{confidence: number | null, quote?: string, notes?: string, detail?: string, error?: {message: string}}} finding
 */

/**
 * @param {string} heading
 * @param {string} text
 * @param {Extraction} extraction
 * @param {string} [failure]
 */
function side(heading, text, { state, finding, decision }, failure) {
  const tone = { accepted: "ok", review: "warn", failed: "bad", confirmed: "info" }[state] ?? "";
  const confidence = text && finding.confidence !== null ? number(finding.confidence, { style: "percent" }) : "";
  const remark = failure ?? finding.error?.message ?? finding.notes ?? finding.detail;
  return el("div", { class: "card stack" },
    el("div", { class: "head" }, el("h3", {}, heading), el("span", { class: "muted small" }, `${confidence} `, !decision && el("span", { class: `badge ${tone}` }, word(state)))),
    el("div", { class: "value" }, text || "–"),
    finding.quote && el("q", { class: "muted small" }, finding.quote),
    remark && el("p", { class: "muted small" }, remark));
}

/** @type {Record<string, (answer: any) => Node[]>} */
export const results = {
  /** @param {Record<string, number> & {problems?: {line: number, message: string}[]}} report */
  import(report) {
    const counts = ["added", "known", "repeated", "updated", "unchanged", "withdrawn"].filter((name) => name === "added" || report[name]);
    const problems = (report.problems ?? []).map((p) => el("div", {}, `${word("line")} ${p.line}: ${p.message}`));
    return [
      el("p", { class: "notice ok" }, counts.map((name) => `${number(report[name])} ${word(name)}`).join(" · ")),
      ...(problems.length ? [el("div", { class: "notice warn" }, ...problems)] : []),
    ];
  },

  /** @param {Record<string, number> & {usage: Record<string, number>}} estimate */
  estimate({ sources, unchanged, unreadable, fields, usage }) {
    const rows = {
      sources: `${number(sources)} (${number(unchanged)} ${word("unchanged")}, ${number(unreadable)} ${word("unreadable")})`,
      fields: number(fields),
      calls: number(usage.calls),
      tokens: number(usage.input_tokens + usage.output_tokens),
      cost: number(usage.cost ?? 0, { minimumFractionDigits: 2, maximumFractionDigits: 2 }),
    };
    return [el("dl", { class: "facts ruled" }, ...Object.entries(rows).flatMap(([name, value]) => [el("dt", {}, word(name)), el("dd", {}, value)]))];
  },

  /** @param {Document} profile */
  preview(profile) {
    return [el("section", { class: "card stack" }, el("span", { class: "muted small" }, word("preview")), el("div", { class: "prose" }, ...profile.body.children))];
  },

  /** @param {{items: {label: string, current: Extraction, draft: Extraction, current_text: string, draft_text: string, decided_text?: string, failure?: string}[]}} trials */
  trial({ items }) {
    if (items.length === 0) return [el("p", { class: "notice info" }, word("same"))];
    return items.flatMap((t) => [
      el("h2", {}, t.label),
      ...(t.current.decision ? [el("p", { class: "notice info value" }, `${word("decided")} ${t.current.decision.by}: ${t.decided_text || word("none")}`)] : []),
      el("div", { class: "split" }, side(word("current"), t.current_text, t.current), side(word("draft"), t.draft_text, t.draft, t.failure)),
    ]);
  },
};
