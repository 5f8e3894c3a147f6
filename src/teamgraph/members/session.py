"""One agent at work on one job. Its graph is compiled once, so what differs between jobs travels here."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import groupby

from langchain_core.messages import AnyMessage

from teamgraph.members.moves import Args, Move, Record
from teamgraph.members.tools import Tool
from teamgraph.runs.job import Job
from teamgraph.runs.state import State

# How many rounds in a row may bring nothing new before a nudge, and before a pause.
NUDGE_AFTER, PAUSE_AFTER = 2, 3
NUDGE = "You are repeating yourself and getting the same result. Do something different, or give your answer."


@dataclass(frozen=True)
class Toolkit:
    tools: Mapping[str, Tool] = field(default_factory=dict)
    """By wire name."""
    approve: frozenset[str] = frozenset()
    timeout: float | None = None
    graph_keys: frozenset[str] = frozenset()
    """The keys that middleware keeps in the agent's own graph."""


@dataclass(frozen=True)
class Session:
    job: Job
    toolkit: Toolkit
    system: str
    earlier: Sequence[Sequence[AnyMessage]]
    moves: Mapping[str, Move]
    live: bool
    """Whether its first words are sure to be its result, and so may stream as the answer."""
    offered: list[str]
    """The tools in the latest request, which middleware may have narrowed or added to."""

    def state(self, done: Sequence[Record]) -> State:
        return self.job.state.after(update for record in done for update in record.get("updates", ()))

    def checker(self, name: str, done: Sequence[Record]) -> Callable[[Args], str | None]:
        if name in self.moves:
            return lambda args: self.moves[name].fault_in(args, done)
        return self.toolkit.tools[name].fault_in if name in self.toolkit.tools else lambda args: None


current_session: ContextVar[Session] = ContextVar("teamgraph_session")


def rounds(done: Sequence[Record]) -> list[list[Record]]:
    return [list(calls) for _, calls in groupby(done, lambda record: record["round"])]


def stale_streak(signatures: Sequence[set[str]]) -> int:
    """How many of the latest rounds only repeated what had been done before."""
    seen: set[str] = set()
    streak = 0
    for made in signatures:
        streak = streak + 1 if made <= seen else 0
        seen |= made
    return streak


def stale_rounds(done: Sequence[Record]) -> int:
    return stale_streak([{record["signature"] for record in calls} for calls in rounds(done)])
