"""A run's events as a tree that people can read."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from teamgraph.runs.events import Event
from teamgraph.terminal import printable


@dataclass(frozen=True, repr=False)
class Trace:
    """Iterate over it for the events, or print it."""

    events: Sequence[Event]

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __len__(self) -> int:
        return len(self.events)

    def to_json(self) -> str:
        return json.dumps([event.to_dict() for event in self.events], ensure_ascii=False, default=repr)

    def __repr__(self) -> str:
        ends = {event.span: event for event in self.events if event.kind in ("end", "tool_end", "model_end")}
        below: dict[str | None, list[Event]] = defaultdict(list)
        opened: dict[str, Event] = {}
        told: dict[tuple[str, str], Event] = {}
        for event in self.events:
            if event.kind in ("start", "tool_start", "model_start"):
                if opened.setdefault(event.span, event) is event:
                    below[_nearest(event.span.rpartition("/")[0], opened)].append(event)
            elif event.kind in ("plan", "skip") and told.setdefault((event.span, event.kind), event) is not event:
                continue  # A resumed run says these again.
            elif describe(event):
                below[_nearest(event.span, opened)].append(event)

        def lines(parent: str | None, indent: str) -> Iterator[str]:
            for event in below[parent]:
                last = event is below[parent][-1]
                fork, rail = ("", "") if parent is None else ("└─ ", "   ") if last else ("├─ ", "│  ")
                if opened.get(event.span) is event:
                    yield indent + fork + _span_line(event, ends.get(event.span))
                    yield from lines(event.span, indent + rail)
                else:
                    yield indent + fork + describe(event)

        return printable("\n".join(lines(None, "")))


def _nearest(span: str, opened: dict[str, Event]) -> str | None:
    while span and span not in opened:
        span = span.rpartition("/")[0]
    return span or None


def brief(value: Any, width: int = 70) -> str:
    """One short line."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=repr)
    line = " ".join(text[: width * 20].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def call_text(tool: str, args: Any, width: int = 70) -> str:
    pairs = args.items() if isinstance(args, dict) else [("input", args)]
    shown = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False, default=repr)}" for name, value in pairs)
    return f"{tool}({brief(shown, width)})"


def _span_line(start: Event, end: Event | None) -> str:
    if start.kind == "start":
        label = f" [{start.step}]" if start.step and start.span.endswith(f"/{start.step}") else ""
        line = f"{start.agent}{label}: {brief(start.data['task'])}"
    elif start.kind == "tool_start":
        line = call_text(start.data["tool"], start.data["args"])
    else:
        line = f"model {start.data['model']}"
    if end is None:
        return f"{line} (unfinished)"
    if "error" in end.data:
        line += f" failed: {brief(end.data['error'], 120)}"
    elif end.kind == "model_end":
        line += f", {end.data['input_tokens']} tokens in, {end.data['output_tokens']} out"
    elif end.data["result"]:
        line += f" → {brief(end.data['result'])}"
    return f"{line} ({end.time - start.time:.1f} s)"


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
        case "run_end" if data["status"] != "done":
            return f"{data['status']}{because}"
    return ""
