// A drawer with everything about one line of the timeline.

import { api } from "../data/api.js";
import { walk } from "../data/trace.js";
import { button, el, fill, iconButton, prose, setText, slot } from "../ui/dom.js";
import { count, dollars, duration } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { argumentList, figures, inProgress, longText, planSteps, section } from "../ui/parts.js";
import { findingList } from "./findings.js";
import { modelCall } from "./model-call.js";
import { agentOf, describe, stepOf } from "./wording.js";

export class Inspector {
  #run;
  #item;
  #title = el(".inspector-title", { id: "inspector-title" });
  #summary = el(".stack");
  #details = el(".stack");
  #body = el(".inspector-body", { tabindex: 0, autofocus: true }, this.#summary, this.#details);
  #writing = el(".text", { dir: "auto" });
  #showSummary = slot(this.#summary);
  #showDetails = slot(this.#details);

  constructor() {
    const header = el(
      "header",
      this.#title,
      iconButton("up", "Previous step", () => this.#move(-1)),
      iconButton("down", "Next step", () => this.#move(1)),
      iconButton("close", "Close", () => this.node.close()),
    );
    this.node = el("dialog.inspector", { "aria-labelledby": "inspector-title" }, header, this.#body);
    // A press on the backdrop reaches the dialog itself.
    this.node.addEventListener("mousedown", (event) => {
      if (event.target !== this.node) return;
      event.preventDefault();
      this.node.close();
    });
  }

  open(run, number) {
    this.#run = run;
    this.#item = run.trace.items.get(number);
    fill(this.#title, heading(this.#item));
    if (!this.node.open) this.node.showModal();
    this.render();
    this.#body.scrollTop = 0;
    if (!this.node.contains(document.activeElement)) this.#body.focus();
  }

  render() {
    if (!this.node.open) return;
    const [run, item] = [this.#run, this.#item];
    const state = run.trace.stateOf(item);
    const standing = [run.id, item.number, state];
    this.#showSummary(
      [standing, Boolean(run.analysis)],
      () => item.kind !== "note" && summary(run, item, this.#inspect),
    );
    this.#showDetails(standing, () => [
      state === "failed" && failure(item.outcome),
      item.kind === "model" ? this.#fetched(run, item) : details(item),
    ]);
    setText(this.#writing, item.written);
  }

  #inspect = (number) => this.open(this.#run, number);

  #move(by) {
    const items = walk(this.#run.trace.root);
    const next = items[items.indexOf(this.#item) + by];
    if (next) this.#inspect(next.number);
  }

  /** Events hold a request only as ranges of earlier messages, so the server puts it together. */
  #fetched(run, item) {
    const holder = el(".stack", inProgress("Loading"));
    const load = () =>
      api.call(run.id, item.number).then(
        (call) => fill(holder, modelCall(call, this.#inspect)),
        (error) => fill(holder, el("p.problem", error.message), el(".actions", button("Try again", load))),
      );
    load();
    return [run.trace.open.has(item) && section("Reply so far", this.#writing), holder];
  }
}

function heading(item) {
  const step = stepOf(item);
  const name = item.kind === "model" ? `${agentOf(item)} calls ${item.start.data.model}` : describe(item)[0];
  return [
    el("h2", icon(item.kind), prose("span", name), step && el("span.tag", step)),
    el("p.muted", `#${item.number} · ${item.start.path.join(" › ")}`),
  ];
}

function summary({ trace, analysis }, item, inspect) {
  const calls = walk(item).filter((each) => each.kind === "model");
  const total = (name) => count(calls.reduce((sum, call) => sum + (call.outcome?.[name] ?? 0), 0));
  const time = { working: "Running", unfinished: "Stopped" }[trace.stateOf(item)] ?? duration(item.ended - item.began);
  const cost = analysis ? analysis.costs.get(item.number) : item.outcome?.cost;
  const spent = [
    ["Tokens in", total("input_tokens")],
    ["Tokens out", total("output_tokens")],
    ["Cost", dollars(cost)],
  ];
  // A fault of the member's is one of its calls' too.
  const own = [item.number, item.kind !== "member" && item.parent?.number];
  const findings = analysis?.findings.filter(({ events }) => events.some((number) => own.includes(number)));
  return [
    figures([["Time", time], ...(calls.length ? spent : [])]),
    findings && findingList(findings, trace, inspect, !item.outcome?.error && "The diagnosis found no fault here."),
  ];
}

function failure(outcome) {
  const traceback =
    outcome.traceback && el("details", el("summary", "Traceback"), el("pre.text.code", outcome.traceback));
  return el("section.card.failure", el("p.eyebrow", "Failed"), longText(outcome.error), traceback);
}

function details(item) {
  const { kind, data } = item.start;
  if (kind === "plan")
    return [data.reason && section("Reason", longText(data.reason)), section("Steps", planSteps(data.steps))];
  if (item.kind === "note") {
    const said = Object.entries(data).filter(([, value]) => value !== null && value !== "");
    return said.length > 0 && argumentList(Object.fromEntries(said));
  }
  const result = item.outcome?.result;
  return [
    item.kind === "tool"
      ? section("Arguments", argumentList(data.args))
      : section("Task", el(".message", longText(data.task))),
    result !== undefined &&
      section("Result", result === "" ? el("p.muted", "Empty.") : el(".message", longText(result))),
  ];
}
