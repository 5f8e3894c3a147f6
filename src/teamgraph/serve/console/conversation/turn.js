// One message of a conversation, and what came of it.

import { agentOf } from "../activity/wording.js";
import { button, el, setAttribute, setText, slot } from "../ui/dom.js";
import { dollars, plural } from "../ui/format.js";
import { inProgress, longText, statusBadge } from "../ui/parts.js";
import { draftText, report, reportActions } from "./report.js";
import { cancelForm, stopCards } from "./stops.js";

const LONGEST_ASIDE = 240;

export class Turn {
  #body = el(".turn-body");
  #footer = el("footer.turn-footer");
  #status = el("span", { role: "status" });
  #progress = el("span.progress-text");
  #draft = el(".text.draft", { dir: "auto" });
  #aside = el("p.aside.muted", { dir: "auto" });
  #showBody = slot(this.#body);
  #showFooter = slot(this.#footer);
  #showStatus = slot(this.#status);
  #cards;
  #activityButton;

  constructor(run, team, onShowActivity) {
    this.run = run;
    this.#cards = stopCards(run, team);
    this.#activityButton = button("Activity", onShowActivity, { look: "quiet", symbol: "timeline" });
    const asked = el(".asked", longText(run.record.task));
    const end = el(".turn-end", this.#status, this.#footer);
    this.node = el("article.turn", { tabindex: -1 }, asked, this.#body, end);
  }

  render(isSelected) {
    const { run } = this;
    const { status, reason, pending, usage } = run.record;
    const hadFocus = this.node.contains(document.activeElement);
    const standing = run.isActive ? "active" : [status, reason, pending, usage, run.isWhole];
    this.#showBody([standing, run.refusal], () => this.#outcome());
    this.#showStatus(status, () => statusBadge(status));
    this.#showFooter(standing, () => this.#summary());
    setAttribute(this.#activityButton, "aria-current", isSelected && "true");
    if (run.isActive) {
      setText(this.#progress, progressOf(run));
      setText(this.#draft, draftText(run.draft));
      setText(this.#aside, run.draft ? "" : beingWritten(run.trace));
    }
    // The control that had the focus is gone, and a keyboard user would be thrown back to the top of the page.
    if (hadFocus && !this.node.contains(document.activeElement)) this.node.focus({ preventScroll: true });
  }

  #outcome() {
    const { run } = this;
    if (run.refusal) return el("p.problem", run.refusal);
    if (run.isActive)
      return [this.#draft, inProgress(this.#progress, cancelForm(run, "Stop", "plain")), this.#aside];
    if (!run.isWhole) return inProgress("Loading");
    if (run.record.status === "done") return report(run.record);
    return run.record.status === "cancelled" ? el("p.muted", run.record.reason) : this.#cards();
  }

  #summary() {
    const { usage, status } = this.run.record;
    const spent = usage && !this.run.isActive && spending(usage);
    const actions = status === "done" && usage && reportActions(this.run.record);
    return [el("span.muted.grow", spent), actions, this.#activityButton];
  }
}

function spending({ calls, input_tokens, output_tokens, cost }) {
  const more = ` · ${plural(input_tokens + output_tokens, "token")}${cost ? ` · ${dollars(cost)}` : ""}`;
  return [plural(calls, "call"), el("span.if-wide", more)];
}

/** The end of what a model is writing. Most answers come only when they are whole, and this shows life meanwhile. */
function beingWritten(trace) {
  const text = [...trace.open].find((span) => span.written)?.written ?? "";
  return text.length > LONGEST_ASIDE ? `…${text.slice(-LONGEST_ASIDE)}` : text;
}

function progressOf({ isReconnecting, record, trace }) {
  if (isReconnecting) return "Reconnecting. The run goes on meanwhile.";
  if (record.status === "queued") return "Waiting to start";
  const names = [...new Set(trace.innermost().map(agentOf))];
  if (!names.length) return "Working";
  const listed = names.length > 3 ? [...names.slice(0, 2), `${names.length - 2} others`] : names;
  return `${new Intl.ListFormat("en").format(listed)} ${names.length > 1 ? "are" : "is"} working`;
}
