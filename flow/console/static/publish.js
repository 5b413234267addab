// The dialog that publishes a draft, with all that speaks against it.
import { showChanges } from "./changes.js";
import { explain } from "./save.js";
import { ask, call, counted, notice, refused, subject, t } from "./ui.js";
import { toast } from "./web.js";

/** @import { Schemas } from "./ui.js" */
/** @import { Unsaved } from "./unsaved.js" */

/**
 * Names the fields that the draft lacks, if there are any.
 * @param {Unsaved} unsaved
 */
export function unsavedNotice(unsaved) {
  const fields = unsaved.parts.flatMap(({ part, paths }) => paths.map((path) => (part ? `${part}: ${path}` : path)));
  if (!fields.length) return undefined;
  return notice("bad unsaved", t("These fields are not saved, so their old values apply: %s.", fields.join(", ")));
}

/** @param {Unsaved} unsaved */
export async function publish(unsaved) {
  const { draft } = unsaved;
  await unsaved.save();
  const lacking = unsavedNotice(unsaved);
  /** @type {[{items: Schemas["Change"][]}, Schemas["Workflows"]]} */
  let answers;
  try {
    answers = await draft.after(async () => {
      await draft.reload();
      return Promise.all([call("GET", `${draft.path}/diff`), call("GET", "workflows")]);
    });
  } catch (error) {
    if (!lacking) throw error;
    return ask(t("Nothing can be published now"), [lacking, notice("bad", explain(error))]);
  }
  const [{ items }, all] = answers;
  const { problems, warnings = [], base, current, secrets, blueprint, revision, archived } = draft.state;
  const unset = (blueprint.variables ?? []).filter(({ secret, name = "" }) => secret && !secrets.includes(name));
  const send = () => draft.after(async () => {
    const overtaken = new Error(t("Not published, because the draft has changed. Close this and review again."));
    if (draft.state.revision !== revision) throw overtaken;
    const { number } = await call("POST", `${draft.path}/versions`, undefined, draft.guard)
      .catch((error) => Promise.reject(refused(error, 412) ? overtaken : error));
    toast(t("Published version %s", number));
    await draft.reload();
  });
  return ask(current ? t("Changes since version %s", current) : t("The first version"), [
    lacking,
    problems.length > 0
      && notice("bad", counted(problems.length, "Fix %s problem before you publish.",
        "Fix %s problems before you publish.")),
    ...warnings.map(({ node, field, message }) => notice("warn", [node, field, message].filter(Boolean).join(": "))),
    base !== current
      && notice("warn", t("Version %s became the current one after this draft was begun. Publishing replaces it.",
        current)),
    all.items.some(({ name, experiment }) => name === subject && experiment)
      && notice("warn", t("An A/B test is running. The new version gets no starts until it joins the test or the test ends.")),
    archived && notice("warn", t("The workflow is archived. Publishing opens it to starts again.")),
    unset.length > 0 && notice("warn",
      t("These secrets have no value yet: %s.", unset.map(({ name }) => name).join(", "))),
    showChanges(items),
  ], problems.length || !items.length ? {} : { [lacking ? t("Publish without them") : t("Publish")]: send });
}
