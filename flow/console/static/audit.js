// The conversation of an agent or session, whose messages and tool calls can be marked.
import { ask, button, call, labelled, query } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

/**
 * @param {string} runPath
 * @param {string} node
 * @param {() => Promise<void>} reload
 */
export async function conversation(runPath, node, reload) {
  /** @type {Schemas["Conversation"]} */
  const { messages, marks } = await call("GET", `${runPath}/conversation${query({ node })}`);

  /**
   * @param {{message: number, tool_call?: string}} target
   * @param {string} kind
   * @param {string} title
   * @param {HTMLElement} content
   */
  function entry(target, kind, title, content) {
    const old = marks.find((mark) => mark.message === target.message && mark.tool_call === target.tool_call);
    /** @param {"good" | "bad"} verdict */
    const judge = (verdict) => {
      const note = el("textarea", { name: "note", rows: 3 }, old?.note);
      return ask(`Mark as ${verdict}`, [labelled("Note", note)], {
        Save: () => call("PUT", `${runPath}/marks`, { node, ...target, verdict, note: note.value }).then(reload),
        ...(old && { "Remove the mark": () => call("DELETE", `${runPath}/marks${query({ node, ...target })}`).then(reload) }),
      });
    };
    const tone = old && (old.verdict === "good" ? "ok" : "bad");
    return el("article", { class: `message ${tone ?? ""}`, "data-role": kind, "data-message": target.message, "data-call": target.tool_call },
      el("div", { class: "head" }, el("b", {}, title), el("div", { class: "row" }, ...(/** @type {const} */ (["good", "bad"])).map((verdict) =>
        button(verdict === "good" ? "Good" : "Bad", () => judge(verdict), { class: "small quiet", "data-verdict": verdict, "aria-pressed": String(old?.verdict === verdict) })))),
      content, old && el("p", { class: "verdict" }, `Marked ${old.verdict} by ${old.by}`, old.note && `: ${old.note}`));
  }

  return el("section", { class: "conversation" }, el("h3", {}, "Conversation"), ...messages.flatMap(({ index: message, role = "", text, tool_calls = [], tool_results = [] }) => {
    const results = tool_results.map((result) => `${result.name}${result.failed ? " failed" : ""}: ${result.text}`);
    const said = [text, ...results].filter(Boolean).join("\n");
    return [
      ...(said ? [entry({ message }, text ? role : "tool", text ? role : "tool result", el("p", { class: "lines" }, said))] : []),
      ...tool_calls.map(({ id, name, arguments: args }) => entry({ message, tool_call: id }, "tool", "tool call", el("code", {}, `${name}(${args ?? ""})`))),
    ];
  }));
}
