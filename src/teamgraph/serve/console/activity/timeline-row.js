// One line of the timeline.

import { el, prose, setAttribute, setText } from "../ui/dom.js";
import { duration } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { describe, stepOf } from "./wording.js";

const DEEPEST_INDENT = 8;

export function timelineRow(item) {
  const [name, detail] = describe(item);
  const step = stepOf(item);
  const words = el(
    "span.row-words",
    prose("span.row-name", name),
    " ",
    step && el("span.tag", step),
    " ",
    prose("span.muted", detail),
  );
  const row = el(
    ".row",
    { id: `row-${item.number}`, role: "treeitem", "aria-level": item.depth + 1, "data-kind": item.kind },
    el(
      ".row-label",
      { title: `#${item.number} ${name} ${detail}` },
      el("span.fold", icon("chevron")),
      icon(item.kind),
      words,
    ),
    el(".track", el(".bar")),
    el("span.row-time"),
  );
  row.style.setProperty("--depth", Math.min(item.depth, DEEPEST_INDENT));
  row.style.setProperty("--began", item.began);
  return row;
}

export function updateRow(row, item, { trace, analysis, record }, { isFolded, isCurrent, now }) {
  const state = trace.stateOf(item);
  const ended = state === "working" ? now : item.ended;
  row.style.setProperty("--ended", ended);
  setAttribute(row, "data-state", state);
  setAttribute(row, "data-critical", analysis?.critical.has(item.number));
  setAttribute(row, "aria-selected", String(isCurrent));
  setAttribute(row, "aria-expanded", item.children.length > 0 && String(!isFolded));
  const instead = { note: "", failed: "failed", unfinished: record.status === "paused" ? "paused" : "stopped" }[state];
  setText(row.lastChild, instead ?? duration(Math.max(0, ended - item.began)));
}
