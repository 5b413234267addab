// Shows why a run or a step failed: what to do about it, and the error as it was recorded.
import { moment, t } from "./ui.js";
import { el } from "./web.js";

/** @import { Child, Schemas } from "./ui.js" */

/** @type {Record<string, string>} by the kind of an error */
const advice = {
  auth: t("The key or password was refused. Have the model's key corrected, or set the secret anew, and retry."),
  quota: t("The account has no credit left. Have it topped up, and retry."),
  budget: t("The budget for model calls is spent. Have it raised, and retry."),
  rate_limit: t("The service takes fewer requests. Wait a little and retry, or give the loop a lower rate."),
  overloaded: t("The service is busy. Wait a little, and retry."),
  server: t("The service failed or cannot be reached. Check its address, and retry once it runs."),
  unavailable: t("Calls have stopped after repeated failures. Mend their cause, wait a little, and retry."),
  timeout: t("No answer came in time. Retry, or give the node a longer timeout."),
  model_gone: t("The vendor does not serve this model. Have its name corrected, and retry."),
  not_found: t("What the node asked for does not exist. Check the address or the name."),
  bad_request: t("The service refused the request. Its answer below tells what to change."),
  invalid_input: t("The node cannot use its input. Compare the input with what the node needs."),
  invalid_response: t("The answer cannot be used. Retry, or make the node's instructions clearer."),
  context_length: t("The text is too long for the model. Pass it less."),
  truncated: t("The model's answer was cut off. Ask it for less at a time."),
  refused: t("The model or the site declined. A retry will hardly change that."),
  outcome_unknown: t("It is not known whether this took effect. Check that before you retry."),
};

/**
 * Returns an error's kind or, for an open breaker, that of the failure which its message says has opened it.
 * @param {Schemas["Failure"]} error
 */
const cause = ({ kind, message }) =>
  (kind === "unavailable" && message.split(": ").find((part) => part !== kind && Object.hasOwn(advice, part))) || kind;

/**
 * Says until when an open breaker refuses calls, even if their cause has been mended.
 * @param {Schemas["Failure"]} error
 * @param {string} [ended]
 */
function pause({ kind, retry_after_ns: wait }, ended) {
  if (kind !== "unavailable" || !wait || !ended) return [];
  const until = new Date(Date.parse(ended) + wait / 1e6).toISOString();
  return [` ${t("Calls are paused, so a retry can succeed only after")} `, moment(until), "."];
}

/**
 * @param {Schemas["Failure"]} error
 * @param {string | undefined} ended when it happened
 * @param {...Child} lead
 */
export const failure = (error, ended, ...lead) =>
  el("div", { class: "notice bad failure", "data-kind": cause(error) },
    ...lead, advice[cause(error)], ...pause(error, ended),
    el("small", {}, el("b", {}, error.kind), ` ${error.message}`));
