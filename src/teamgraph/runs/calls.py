"""One model call of a trace: what it was sent, what it was not, and what it replied."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from teamgraph.runs.conversation import text_and_attachments
from teamgraph.runs.requests import Json
from teamgraph.runs.spans import Span
from teamgraph.terminal import printable

_WITHHELD: dict[str, tuple[Literal["all", "working", "part"], str]] = {
    "result": ("working", 'its tool calls and notes, which share="full" would show'),
    "part": ("part", "whatever the share function left out"),
    "nothing": ("all", "all of it, by the share function"),
    "not needed": ("all", "all of it, since the plan did not list it in `needs`"),
    "outside": ("all", "all of it, since a subagent gets only its task"),
    "subagent": ("working", "its tool calls and notes, since a subagent gives only its result"),
}


@dataclass(frozen=True)
class Withheld:
    """Another member's work that was finished before the call."""

    number: int
    agent: str
    what: Literal["all", "working", "part"]
    why: str


@dataclass(frozen=True, repr=False)
class ModelCall:
    number: int
    path: tuple[str, ...]
    model: str
    messages: list[Json]
    """Each has a `role` and `content`, and maybe `tool_calls`, `tool_call_id` or `reasoning`."""
    tools: list[Json]
    reply: Json | None
    withheld: list[Withheld]

    @property
    def agent(self) -> str:
        return self.path[-1]

    def __repr__(self) -> str:
        parts = [f"#{self.number} {' › '.join(self.path)}, on {self.model}", request_text(self.messages, self.tools)]
        if self.reply:
            parts.append(_message_text(self.reply | {"role": "reply"}))
        lines = [f"#{each.number} {each.agent}: {each.why}" for each in self.withheld]
        return printable("\n\n".join([*parts, _part("withheld", lines or ["nothing"])]))


def request_text(messages: Sequence[Json], tools: Sequence[Json]) -> str:
    listed = [json.dumps(tool, ensure_ascii=False, sort_keys=True) for tool in tools]
    return "\n\n".join([*map(_message_text, messages), *([_part("tools", listed)] if tools else [])])


def _message_text(message: Json) -> str:
    text, others = text_and_attachments(message["content"])
    lines = [f"(reasoning) {message['reasoning']}"] if "reasoning" in message else []
    lines += [f"({block.get('type')})" for block in others if block.get("type") not in ("tool_use", "function_call")]
    calls = [*message.get("tool_calls", ()), *message.get("invalid_tool_calls", ())]
    lines += [text, *(f"{call['name']}({json.dumps(call['args'], ensure_ascii=False)})" for call in calls)]
    return _part(message["role"], lines)


def _part(title: str, lines: Sequence[str]) -> str:
    """Indented, so that no text can pass for the start of another message."""
    return "\n  ".join([f"{title}:", *(line for text in lines for line in text.splitlines())])


def shown_to(member: Span) -> dict[str, str]:
    """How much the member was shown of each piece of work that it was given, by that work's span."""
    reports = (note.data["given"] for note in member.notes if note.kind == "report")
    return {span: shown for given in (member.start.data.get("given", {}), *reports) for span, shown in given.items()}


def withheld_from(call: Span) -> Iterator[Withheld]:
    around = [span for span in call.around() if span.kind == "member"]
    given = shown_to(around[0]) if around else {}
    through_tool = False
    for inner, holder in zip([None, *around], around, strict=False):
        through_tool |= inner is not None and inner.parent is not holder
        for other in holder.workers():
            if other.end is None or other.error or other.end.seq > call.number:
                continue
            unlisted = "subagent" if inner is None else "outside" if through_tool else "not needed"
            shown = given.get(other.start.span, unlisted)
            if shown in _WITHHELD:
                what, why = _WITHHELD[shown]
                if what != "working" or any(each.kind == "tool" for each in other.walk()):
                    yield Withheld(other.number, other.label, what, why)
