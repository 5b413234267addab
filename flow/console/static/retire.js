// Archives, restores and deletes a published workflow.
import { ask, button, call, href, labelled, subject, t, workflowPath } from "./ui.js";
import { el } from "./web.js";

const path = workflowPath(subject);

/** @param {() => void} forget drops what the page still holds of the workflow */
function remove(forget) {
  const name = el("input", { name: "name", required: true, autocomplete: "off" });
  return ask(t("Delete %s for good?", subject), [
    el("p", {}, t("Its versions, draft, secrets, runs and marks are erased. Archiving would keep them.")),
    labelled(t("Type its name to confirm"), name),
  ], {
    async [t("Delete")]() {
      if (name.value.trim() !== subject) throw new Error(t("That is not the name of this workflow."));
      await call("DELETE", path);
      forget();
      location.assign(href(""));
    },
  });
}

/**
 * @param {boolean | undefined} archived
 * @param {() => Promise<unknown>} reload
 * @param {() => void} [forget]
 */
export function retireButtons(archived, reload, forget = () => {}) {
  const archive = () => ask(t("Archive %s?", subject), [
    el("p", {}, t("It takes no more starts. Runs under way go on, and you can restore it at any time.")),
  ], { [t("Archive")]: () => call("PUT", `${path}/archive`).then(reload) });
  return el("div", { class: "row" },
    archived ? button(t("Restore"), () => call("DELETE", `${path}/archive`).then(reload),
      { class: "small", id: "restore" })
      : button(t("Archive"), archive, { class: "small", id: "archive" }),
    button(t("Delete the workflow"), () => remove(forget), { class: "small danger", id: "delete-workflow" }));
}
