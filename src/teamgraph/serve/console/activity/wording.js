// What the spans and notes of a trace are called.

import { isRecord } from "../data/json.js";
import { brief, plural } from "../ui/format.js";

const DECISIONS = { approve: "Approved", edit: "Edited and approved", reject: "Rejected", reply: "Answered" };

export function agentOf(item) {
  return item.start.path.at(-1);
}

export function stepOf(item) {
  return item.kind === "member" && item.parent?.start.data.member === "supervisor" ? item.start.step : null;
}

/** A name, and a line of detail. */
export function describe(item) {
  const { data } = item.start;
  if (item.kind === "member") return [agentOf(item), brief(data.task)];
  if (item.kind === "model") return ["Model call", data.model];
  if (item.kind === "tool") return [data.tool, brief(isRecord(data.args) ? listed(data.args) : data.args)];
  return describeNote(item.start);
}

function listed(args) {
  return Object.entries(args)
    .map(([name, value]) => `${name}: ${brief(value)}`)
    .join(", ");
}

function describeNote({ kind, data }) {
  const reason = brief(data.reason ?? "");
  switch (kind) {
    case "plan":
      return [`Plans ${plural(data.steps.length, "step")}`, reason];
    case "skip":
      return [`Skips ${data.id}`, reason];
    case "deliver":
      return [`Delivers ${data.ids.join(", ")}`, reason];
    case "handoff":
      return [`Hands over to ${data.to}`, reason];
    case "pending":
      return data.kind === "question" ? ["Asks", brief(data.question)] : ["Asks for approval", data.tool];
    case "decision":
      return [DECISIONS[data.kind], brief(data.value || data.tool || "")];
    case "state":
      return ["Changes the state", ""];
    case "retry":
      return ["Is asked again", reason];
    case "condense":
      return ["History condensed", reason];
    default:
      return [kind === "loop" ? "Stopped in a loop" : "Told that it repeats itself", reason];
  }
}
