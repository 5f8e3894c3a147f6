// The ways on from a run that has stopped short: decide, raise the budget, resume or cancel.

import { el, keyed } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { actionForm, field, submitButton } from "../ui/forms.js";
import { longText } from "../ui/parts.js";
import { requestCard } from "./requests.js";

const KEPT = "The work so far is kept, and is not repeated.";
const LIMITS = {
  calls: "model calls",
  tokens: "tokens",
  cost: "US dollars",
  seconds: "seconds",
  depth: "levels of depth",
};

/** Gives a function for the run's cards as it stands. A request's card is made once, so what is typed in it stays. */
export function stopCards(run, team) {
  const requests = keyed(
    (request) => JSON.stringify(request),
    (request) => requestCard(run, request),
  );
  return () => {
    const { status, pending, spent } = run.record;
    if (status === "paused" && pending.length) return [...requests(pending), cancelForm(run, "Cancel run")];
    if (spent) return [budgetCard(run, team.ceiling[spent.name])];
    return status === "paused" || status === "failed" ? [resumeCard(run)] : [];
  };
}

export function cancelForm(run, label, look = "quiet") {
  return actionForm(".cancel", () => run.cancel(), submitButton(label, look));
}

function resumeCard(run) {
  const hasFailed = run.record.status === "failed";
  const [look, title] = hasFailed ? ["failure", "The run failed"] : ["request", "The run is paused"];
  return card(run, look, title, () => run.resume(), el("p.muted", KEPT), submitButton("Resume"));
}

/** `most` is the server's ceiling for the limit that is spent, or `null`. */
function budgetCard(run, most) {
  const { name, limit } = run.record.spent;
  const allowed = most !== null && `This server allows up to ${count(most)} ${LIMITS[name]}.`;
  if (allowed && most <= limit) {
    const how = [allowed, " To go on, start it again with a higher ", el("code", "--ceiling"), "."];
    return card(run, "request", "Budget spent", null, el("p.muted", how), null);
  }
  const isWhole = name !== "cost" && name !== "seconds";
  const bounds = isWhole ? { min: limit + 1, step: 1 } : { min: limit, step: "any" };
  const value = Math.min(limit * 2 || 1, most ?? Infinity);
  const input = el("input", { type: "number", required: true, value, max: most, ...bounds });
  const raise = () => run.resume({ budget: { [name]: input.valueAsNumber } });
  const content = [el("p.muted", KEPT, " ", allowed), field(`New total of ${LIMITS[name]}`, input)];
  return card(run, "request", "Budget spent", raise, content, submitButton("Raise and resume"));
}

function card(run, look, title, goOn, content, goOnButton) {
  const cancel = Object.assign(submitButton("Cancel run", "plain", "cancel"), { formNoValidate: true });
  const send = (choice) => (choice === "cancel" ? run.cancel() : goOn());
  const form = actionForm(
    ".stack",
    send,
    longText(run.record.reason ?? ""),
    content,
    el(".actions", goOnButton, cancel),
  );
  return el(`section.card.${look}`, { "aria-label": title }, el("p.eyebrow", title), form);
}
