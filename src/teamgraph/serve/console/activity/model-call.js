// One model call: what it was sent, what it was not, and what it replied.

import { button, el } from "../ui/dom.js";
import { asText, brief, plural } from "../ui/format.js";
import { argumentList, longText, section } from "../ui/parts.js";
import { withCode } from "./findings.js";

const MOST_AT_FIRST = 30;
const ROLES = { system: "Instructions", user: "User", assistant: "Assistant", tool: "Tool result" };

export function modelCall({ messages, tools, reply, withheld }, inspect) {
  const kept = ({ number, agent, why }) =>
    el(
      "li",
      button(`#${number} ${agent}`, () => inspect(number), { look: "link" }),
      ": ",
      withCode(why),
    );
  return [
    section("What it saw", abridged(messages, "message", message)),
    section(
      "What was withheld",
      withheld.length
        ? el("ul.withheld", abridged(withheld, "result", kept))
        : el("p.muted", "Nothing that other members had finished by then."),
    ),
    reply && section("What it replied", message(reply)),
    tools.length > 0 && section("Tools it was offered", tools.map(tool)),
  ];
}

/** The middle of a long list is built when it is asked for. */
function abridged(items, noun, build) {
  if (items.length <= MOST_AT_FIRST) return items.map(build);
  const middle = items.slice(2, -10);
  const more = button(`Show ${plural(middle.length, `more ${noun}`)}`, () => more.replaceWith(...middle.map(build)));
  return [items.slice(0, 2).map(build), more, items.slice(-10).map(build)];
}

function message({ role, content, reasoning, tool_calls = [], invalid_tool_calls = [] }) {
  const call = ({ name, args }) => el(".made-call", el("p", "Calls ", el("code", asText(name))), argumentList(args));
  return el(
    ".message",
    { "data-role": role },
    el("p.eyebrow", ROLES[role] ?? role),
    reasoning && folded(reasoning),
    [content].flat().map(block),
    [...tool_calls, ...invalid_tool_calls].map(call),
  );
}

/** Images and files are named, never loaded. */
function block(content) {
  const text = typeof content === "string" ? content : content?.text;
  if (typeof text === "string") return text && longText(text);
  const reasoning = content?.thinking ?? content?.reasoning;
  if (reasoning) return folded(reasoning);
  return !["tool_use", "function_call"].includes(content?.type) && el("p.muted", `(${content?.type})`);
}

function folded(reasoning) {
  return el("details", el("summary", "Reasoning"), longText(reasoning));
}

function tool(definition) {
  const summary = el(
    "summary",
    el("code", definition.name ?? definition.type),
    " ",
    el("span.muted", brief(definition.description ?? "", 90)),
  );
  return el("details.offered", summary, longText(definition));
}
