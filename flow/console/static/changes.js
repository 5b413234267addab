// Shows the difference between two blueprints.
import { badge, pretty, t } from "./ui.js";
import { el } from "./web.js";

/** @import { Schemas } from "./ui.js" */

const maxCells = 1_000_000;
const parts = { workflow: t("workflow"), variable: t("variable"), node: t("node"), edge: t("edge") };

/**
 * Compares two values line by line, by their longest common subsequence.
 * @param {unknown} before
 * @param {unknown} after
 */
function lines(before, after) {
  const [a, b] = [before,
    after].map((value) => (value === undefined ? [] : pretty(value).replace(/,$/gm, "").split("\n")));
  const comparable = a.length * b.length <= maxCells;
  const common = Array.from({ length: comparable ? a.length + 1 : 0 }, () => new Uint32Array(b.length + 1));
  for (let i = common.length - 2; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1
      : Math.max(common[i + 1][j], common[i][j + 1]);
  }
  const shown = el("pre", { class: "diff" });
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) shown.append(el("span", {}, `  ${a[(j++, i++)]}`));
    else if (i < a.length && (!comparable || j === b.length
      || common[i + 1][j] >= common[i][j + 1])) shown.append(el("del", {}, `− ${a[i++]}`));
    else shown.append(el("ins", {}, `+ ${b[j++]}`));
  }
  return shown;
}

/** @param {Schemas["Change"][]} changes */
export function showChanges(changes) {
  if (!changes.length) return el("p", { class: "muted" }, t("Nothing differs."));
  return el("div", { class: "changes" }, ...changes.map(({ part, name, before, after }) => {
    const [verb, tone] = before === undefined ? [t("added"), "ok"]
      : after === undefined ? [t("removed"), "bad"] : [t("changed"), "warn"];
    const title = [badge(verb, tone), el("span", { class: "muted" }, ` ${parts[part]} `), name];
    return part === "edge" ? el("p", {}, ...title)
      : el("details", { open: tone === "warn" }, el("summary", {}, ...title), lines(before, after));
  }));
}
