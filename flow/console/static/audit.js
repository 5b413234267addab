// The conversation of an agent or session, whose messages and tool calls can be marked.
import { ask, button, call, labelled, query, t } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const verdicts = { good: t("Good"), bad: t("Bad") };
/** @type {Record<string, string>} */
const roles = { user: t("user"), assistant: t("assistant") };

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
      const marksPath = `${runPath}/marks`;
      return ask(verdict === "good" ? t("Mark as good") : t("Mark as bad"), [labelled(t("Note"), note)], {
        [t("Save")]: () => call("PUT", marksPath, { node, ...target, verdict, note: note.value }).then(reload),
        ...(old && { [t("Remove the mark")]: () => call("DELETE",
          marksPath + query({ node, ...target })).then(reload) }),
      });
    };
    const good = old?.verdict === "good", tone = old && (good ? "ok" : "bad");
    const buttons = /** @type {const} */ (["good", "bad"]).map((verdict) => button(verdicts[verdict],
      () => judge(verdict),
      { class: "small quiet", "data-verdict": verdict, "aria-pressed": String(old?.verdict === verdict) }));
    const marked = old && (good ? t("Marked good by %s", old.by) : t("Marked bad by %s", old.by));
    return el("article", { class: `message ${tone ?? ""}`, "data-role": kind, "data-message": target.message,
      "data-call": target.tool_call },
      el("div", { class: "head" }, el("b", {}, title), el("div", { class: "row" }, ...buttons)),
      content, marked && el("p", { class: "verdict" }, marked, old.note && `: ${old.note}`));
  }

  return el("section", { class: "conversation" }, el("h3", {}, t("Conversation")),
    ...messages.flatMap(({ index: message, role = "", text, tool_calls = [], tool_results = [] }) => {
    const results = tool_results.map((result) => `${result.name}${result.failed ? ` ${t("failed")}` : ""}: ${result.text}`);
    const said = [text, ...results].filter(Boolean).join("\n");
    return [
      ...(said ? [entry({ message }, text ? role : "tool", text ? roles[role] ?? role : t("tool result"),
        el("p", { class: "lines" }, said))] : []),
      ...tool_calls.map(({ id, name, arguments: args }) => entry({ message, tool_call: id }, "tool", t("tool call"),
        el("code", {}, `${name}(${args ?? ""})`))),
    ];
  }));
}
