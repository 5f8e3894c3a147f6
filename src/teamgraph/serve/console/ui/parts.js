// Small pieces that several views show.

import { isRecord } from "../data/json.js";
import { button, el, fill, prose } from "./dom.js";
import { asText, count, spelledOut } from "./format.js";
import { icon } from "./icons.js";

const SHOWN_AT_FIRST = 2500;

export const STATUSES = {
  queued: "Queued",
  running: "Running",
  paused: "Paused",
  done: "Done",
  failed: "Failed",
  cancelled: "Cancelled",
};

export function statusBadge(status) {
  return el("span.badge", { "data-status": status }, el("span.dot"), STATUSES[status]);
}

export function runLink(id) {
  return `#/runs/${encodeURIComponent(id)}`;
}

export function figures(pairs) {
  const shown = pairs.filter(Boolean).map(([name, value]) => el("div", el("dt", name), el("dd", value)));
  return el("dl.figures", shown);
}

export function section(title, ...content) {
  return el("section.section", el("h3", title), content);
}

export function inProgress(...content) {
  return el(".progress", el("span.spinner"), content);
}

export function emptyState(symbol, title, text) {
  return el(".empty", el(".empty-icon", icon(symbol)), el("h2", title), el("p", text));
}

/** A long value is cut at first, since laying out megabytes of text would stall the page. */
export function longText(value) {
  const text = asText(value);
  const selector = typeof value === "string" ? ".text" : ".text.code";
  if (text.length <= SHOWN_AT_FIRST * 1.2) return prose(selector, text);
  const shown = prose(selector, `${text.slice(0, SHOWN_AT_FIRST)}…`);
  const showAll = () => {
    fill(shown, text).tabIndex = -1;
    shown.focus({ preventScroll: true });
    more.remove();
  };
  const more = button(`Show all ${count(text.length)} characters`, showAll, { look: "link" });
  return el("div", shown, more);
}

/** Never cut, since a person approves what it shows. */
export function argumentList(args) {
  const pairs = Object.entries(isRecord(args) ? args : { input: args });
  if (!pairs.length) return el("p.muted", "Empty.");
  const shown = (value) => prose(typeof value === "string" ? "dd.text" : "dd.text.code", spelledOut(asText(value)));
  return el(
    "dl.arguments",
    pairs.map(([name, value]) => [el("dt", spelledOut(name)), shown(value)]),
  );
}

export function planSteps(steps) {
  const shown = ({ id, agent, task, needs, for_each: items, final }) => {
    const remarks = [needs?.length && `needs ${[needs].flat().join(", ")}`, final && "gives the answer"];
    const head = [el("span.tag", asText(id)), el("strong", asText(agent))];
    return el(
      "li",
      el(".step-head", head, el("span.muted", remarks.filter(Boolean).join(" · "))),
      prose(".text", spelledOut(asText(task))),
      items?.length > 0 && prose(".text", `For each of: ${spelledOut(JSON.stringify(items))}`),
    );
  };
  return el("ol.steps", steps.map(shown));
}
