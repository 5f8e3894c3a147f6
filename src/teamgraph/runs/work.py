"""What a member hands back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypedDict

from teamgraph.runs.conversation import Said
from teamgraph.runs.state import Update


class Handoff(TypedDict):
    to: str
    brief: str
    by: str


@dataclass(kw_only=True)
class Work:
    """One member's work on one task. Every field is plain JSON, since it is checkpointed."""

    agent: str
    task: str = ""
    result: str = ""
    output: Any = None
    """A typed result, as JSON."""
    working: str = ""
    """The tool calls and notes behind the result, which `share="full"` shows."""
    step: str | None = None
    span: str = ""
    """Where the trace has it."""
    error: str | None = None
    handoff: Handoff | None = None
    author: list[str] = field(default_factory=list)
    """The path of the member whose words the result is."""
    rounds: list[Said] = field(default_factory=list)
    """Tool calls and their results, which the member that made them sees again in later turns."""
    updates: list[Update] = field(default_factory=list)
    passages: list[dict[str, Any]] = field(default_factory=list)
    """What its markers may cite."""


def passages_of(works: Iterable[Work]) -> list[dict[str, Any]]:
    found = (passage for work in works for passage in work.passages)
    return list({(each["path"], each["location"], each["text"]): each for each in found}.values())


def updates_of(works: Iterable[Work]) -> list[Update]:
    return [update for work in works for update in work.updates]
