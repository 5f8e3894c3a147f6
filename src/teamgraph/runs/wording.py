"""Events and spans as lines that people can read."""

import json
from typing import Any

from teamgraph.runs.events import Event
from teamgraph.runs.spans import STOPPED, Span


def brief(value: Any, width: int = 70) -> str:
    """One short line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
    line = " ".join(text[: width * 20].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def call_text(tool: str, args: Any, width: int = 70) -> str:
    pairs = args.items() if isinstance(args, dict) else [("input", args)]
    shown = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False, default=repr)}" for name, value in pairs)
    return f"{tool}({brief(shown, width)})"


def span_line(span: Span) -> str:
    data, outcome = span.start.data, span.outcome
    if span.kind == "member":
        line = f"{span.label}: {brief(data['task'])}"
    else:
        line = call_text(span.name, data["args"]) if span.kind == "tool" else f"model {span.name}"
    if span.end is None:
        return f"#{span.number} {line} (unfinished)"
    if span.error == STOPPED:
        return f"#{span.number} {line} (stopped after {span.seconds:.1f} s)"
    if span.error:
        line += f" failed: {brief(span.error, 120)}"
    elif span.kind == "model" and not span.replayed:
        line += f", {outcome['input_tokens']:,} tokens in, {outcome['output_tokens']:,} out"
    elif span.result:
        line += f" → {brief(span.result)}"
    return f"#{span.number} {line} ({'recorded' if span.replayed else f'{span.seconds:.1f} s'})"


def dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.4f}"


def describe(event: Event) -> str:
    """A decision or incident in one line, and nothing for other events."""
    data = event.data
    because = f": {brief(data['reason'], 160)}" if data.get("reason") else ""
    match event.kind:
        case "plan":
            return "delegates to " + ", ".join(dict.fromkeys(step["agent"] for step in data["steps"])) + because
        case "deliver":
            return f"delivers {', '.join(data['ids'])}{because}"
        case "handoff":
            return f"hands over to {data['to']}{because}"
        case "retry":
            return f"is asked again{because}"
        case "nudge":
            return "is told that it repeats itself"
        case "condense":
            return f"is sent a condensed history{because}"
        case "skip":
            return f"skips {data['id']}{because}"
        case "decision":
            return f"{data['kind']} {data['tool'] or ''}".strip() + ", by the user"
        case "change":
            return "has its result replaced"
        case "run_end" if data["status"] != "done":
            return f"{data['status']}{because}"
    return ""
