"""A run's events as a tree of members at work, tool calls and model calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from teamgraph.runs.events import Event

Kind = Literal["member", "tool", "model"]

STOPPED = "It was stopped."
"""The error of a call that was cut short from outside, as by a time limit or a cancel."""

_STARTS: dict[str, Kind] = {"start": "member", "tool_start": "tool", "model_start": "model"}
_ENDS = ("end", "tool_end", "model_end")
# A resumed run says these again.
_SAID_ONCE = ("plan", "skip", "consent", "change", "report")


@dataclass(eq=False, repr=False)
class Span:
    """`began` and `ended` are seconds into the run, with pauses left out."""

    kind: Kind
    start: Event
    parent: Span | None
    began: float
    ended: float
    end: Event | None = None
    children: list[Span] = field(default_factory=list)
    notes: list[Event] = field(default_factory=list)
    """The decisions and incidents in it."""

    @property
    def number(self) -> int:
        """What the printed trace shows after "#"."""
        return self.start.seq

    @property
    def seconds(self) -> float:
        return self.ended - self.began

    @property
    def name(self) -> str:
        """The member's, the tool's or the model's."""
        return self.start.agent if self.kind == "member" else str(self.start.data[self.kind])

    @property
    def step(self) -> str | None:
        """Its id, if it is itself a step of a plan."""
        is_step = self.kind == "member" and self.parent and self.parent.start.data.get("member") == "supervisor"
        return self.start.step if is_step else None

    @property
    def label(self) -> str:
        return f"{self.name} [{self.step}]" if self.step else self.name

    @property
    def outcome(self) -> dict[str, Any]:
        return self.end.data if self.end else {}

    @property
    def result(self) -> str:
        return str(self.outcome.get("result", ""))

    @property
    def error(self) -> str | None:
        return self.outcome.get("error")

    @property
    def replayed(self) -> bool:
        """Whether a replay took it from the record."""
        return "recorded" in self.outcome

    def of_kind(self, kind: Kind) -> list[Span]:
        return [child for child in self.children if child.kind == kind]

    def workers(self) -> list[Span]:
        """The members that it put to work, directly or as tools."""
        return [each for child in self.children for each in ([child] if child.kind == "member" else child.workers())]

    def walk(self) -> Iterator[Span]:
        yield self
        for child in self.children:
            yield from child.walk()

    def around(self) -> Iterator[Span]:
        """The spans that hold it, the nearest first."""
        span = self
        while span.parent:
            yield (span := span.parent)

    def __repr__(self) -> str:
        return f"#{self.number} {self.label}"


def spans_of(events: Sequence[Event]) -> list[Span]:
    """In the order in which they began. The first, if any, holds all the others."""
    spans: dict[str, Span] = {}
    said: set[tuple[str, str]] = set()
    clock, before = 0.0, events[0].time if events else 0.0
    for event in events:
        clock += 0 if event.kind == "run_start" else event.time - before
        before = event.time
        if event.kind in _STARTS and event.span not in spans:
            parent = _nearest(event.span, spans)
            spans[event.span] = span = Span(_STARTS[event.kind], event, parent, clock, clock)
            if parent:
                parent.children.append(span)
        elif event.kind in _STARTS:
            spans[event.span].end = None
        elif event.kind in _ENDS and event.span in spans:
            spans[event.span].end, spans[event.span].ended = event, clock
        elif (holder := _nearest(event.span, spans)) and (event.span, event.kind) not in said:
            holder.notes.append(event)
            if event.kind in _SAID_ONCE:
                said.add((event.span, event.kind))
    for span in spans.values():
        span.ended = span.ended if span.end else clock
    return list(spans.values())


def _nearest(name: str, spans: dict[str, Span]) -> Span | None:
    while name and name not in spans:
        name = name.rpartition("/")[0]
    return spans.get(name)


def critical_path(span: Span) -> list[Span]:
    """The calls that the work waited for, one after another: going back from its end, each is the last to finish."""
    chain: list[Span] = []
    for child in sorted(span.children, key=lambda each: (each.ended, each.number), reverse=True):
        if not chain or (child.end and child.end.seq < chain[-1].number):
            chain.append(child)
    return [call for child in reversed(chain) for call in critical_path(child)] or [span]
