"""The event log. Streams, progress, traces and usage are all views of it."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamgraph.runs.result import Result

# Pieces of text reach listeners only: the event that ends their call or run holds the whole.
_PASSING = ("text", "answer")


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened in a run. The manual lists the kinds and their `data`."""

    run: str
    seq: int
    time: float
    kind: str
    path: tuple[str, ...] = ()
    """The member it happened in, after the teams around it."""
    step: str | None = None
    """The id of the plan step that it is part of."""
    span: str = ""
    """The piece of work that it is part of. A span starts with its parent's, and stays the same on resume."""
    data: dict[str, Any] = field(default_factory=dict)
    number: int = 0
    """A piece of text's place among those of its attempt, from 1. Other events have 0."""
    result: Result | None = field(default=None, repr=False, compare=False)
    """On the last event of a stream."""

    @property
    def agent(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def text(self) -> str:
        """The piece of text of a `text` or `answer` event."""
        return str(self.data["text"]) if self.kind in _PASSING else ""

    def to_dict(self) -> dict[str, Any]:
        names = "seq", "time", "kind", "path", "step", "span", "data"
        return {name: getattr(self, name) for name in names}

    @classmethod
    def from_dict(cls, run: str, stored: dict[str, Any]) -> Event:
        fields: dict[str, Any] = stored | {"path": tuple(stored["path"])}
        return cls(run, **fields)


class Log:
    """Safe from any thread, since sync tools run in their own."""

    def __init__(self, run: str, past: Sequence[Event] = ()) -> None:
        self.run = run
        self.events = list(past)
        self.listeners: list[Callable[[Event], None]] = []
        self._guard = threading.RLock()
        self._pieces = 0

    def add(
        self,
        kind: str,
        data: dict[str, Any],
        path: tuple[str, ...] = (),
        step: str | None = None,
        span: str = "",
    ) -> Event:
        with self._guard:
            if kind in _PASSING:
                self._pieces += 1
                event = Event(self.run, len(self.events), time.time(), kind, path, step, span, data, self._pieces)
            else:
                event = Event(self.run, len(self.events) + 1, time.time(), kind, path, step, span, data)
                self.events.append(event)
            for listener in self.listeners:
                listener(event)
        return event

    def of_kind(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind]
