// What a paused run asks of a person: an approval, or an answer.

import { isRecord, parseJson } from "../data/json.js";
import { button, el, fill, prose } from "../ui/dom.js";
import { asText, spelledOut } from "../ui/format.js";
import { actionForm, field, submitButton, textArea } from "../ui/forms.js";
import { argumentList, planSteps } from "../ui/parts.js";

export function requestCard(run, request) {
  const decide = (kind, value) => run.resume({ decisions: [{ id: request.id, kind, value }] });
  const isQuestion = request.kind === "question";
  const subject = isPlan(request) ? " proposes a plan" : [" wants to call ", el("code", request.tool)];
  return el(
    "section.card.request",
    { "aria-label": `${isQuestion ? "Question" : "Approval"} from ${request.agent}` },
    el("p.eyebrow", isQuestion ? "Question" : "Approval needed"),
    el("h3", el("strong", request.agent), isQuestion ? " asks" : subject),
    request.note && el("p.notice", `Asked again: ${request.note}`),
    isQuestion ? question(request, decide) : approval(request, decide),
  );
}

function isPlan({ tool, args }) {
  const onlyPlan = Object.keys(args).every((name) => name === "steps" || name === "reason");
  return tool === "delegate" && onlyPlan && Array.isArray(args.steps) && args.steps.every(isRecord);
}

function question(request, decide) {
  const answer = textArea({ enterSends: true, required: true });
  const asJson = el("input", { type: "checkbox" });
  return actionForm(
    ".stack",
    () => decide("reply", asJson.checked ? parsed("The answer", answer.value) : answer.value),
    prose(typeof request.question === "string" ? ".text" : ".text.code", spelledOut(asText(request.question))),
    field("Your answer", answer),
    el(".actions", submitButton("Answer"), el("label.check", asJson, "Send as JSON")),
  );
}

function approval(request, decide) {
  const holder = el("div");
  const { args } = request;
  const shown = () =>
    isPlan(request) ? [prose("p.muted", asText(args.reason ?? "")), planSteps(args.steps)] : argumentList(args);
  const open = (form) => fill(holder, form).querySelector("textarea").focus();
  const back = () =>
    button("Back", () => fill(holder, choices).querySelector("button.plain").focus(), { look: "quiet" });
  const choices = actionForm(
    ".stack",
    () => decide("approve"),
    shown(),
    el(
      ".actions",
      submitButton("Approve"),
      Object.keys(args).length > 0 && button("Edit", () => open(editing(args, decide, back()))),
      button("Reject", () => open(rejecting(shown(), decide, back()))),
    ),
  );
  return fill(holder, choices);
}

function editing(args, decide, back) {
  const inputs = Object.entries(args).map(([name, value]) => {
    const isText = typeof value === "string";
    const area = textArea({ value: asText(value), class: isText ? null : "code", spellcheck: String(isText) });
    return { name, isText, area, before: area.value };
  });
  const send = () => {
    const changed = inputs.filter(({ area, before }) => area.value !== before);
    const values = changed.map(({ name, isText, area }) => [name, isText ? area.value : parsed(name, area.value)]);
    return changed.length ? decide("edit", Object.fromEntries(values)) : decide("approve");
  };
  const fields = inputs.map(({ name, area }) => field(name, area));
  return actionForm(".stack", send, fields, el(".actions", submitButton("Approve with changes"), back));
}

function rejecting(shown, decide, back) {
  const reason = textArea({ enterSends: true, placeholder: "Optional. The agent is told." });
  const actions = el(".actions", submitButton("Reject", "danger"), back);
  return actionForm(".stack", () => decide("reject", reason.value.trim()), shown, field("Reason", reason), actions);
}

function parsed(name, text) {
  try {
    return parseJson(text);
  } catch {
    throw new Error(`${name} must be JSON, such as 12, true, "text" or ["a", "b"].`);
  }
}
