"""The ways in which work stops early, and which of them a team may work around."""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.types import Interrupt

from teamgraph.errors import ProviderError, StoreError, TeamgraphError, UsageError
from teamgraph.redaction import redacted
from teamgraph.runs.conversation import sendable
from teamgraph.runs.spans import STOPPED


class Paused(GraphBubbleUp):
    """A spent budget or a loop. Unlike `interrupt()`, it cannot take a decision meant for something else."""

    spent: dict[str, Any] | None = None


def spent_budget(name: str, limit: float | None, where: str = "") -> Paused:
    pause = Paused(f"The budget's limit on {name}, {limit:,}, is reached{where}.")
    pause.spent = {"name": name, "limit": limit}
    return pause


# No model can mend these, so they end the run and are never shown to one as a failed step or tool.
ENDS_THE_RUN = (GraphBubbleUp, UsageError, ProviderError, StoreError)


def explain(error: BaseException) -> str:
    if isinstance(error, asyncio.CancelledError):
        return STOPPED
    text = str(error) if isinstance(error, TeamgraphError) else f"{type(error).__name__}: {error}".removesuffix(": ")
    return sendable(redacted(text))


def distinct(interrupts: Iterable[Interrupt[Any]]) -> tuple[Interrupt[Any], ...]:
    """LangGraph reports an interrupt again for each task that it passes through."""
    return tuple({each.id: each for each in interrupts}.values())


async def all_of[T](futures: Sequence[Awaitable[T]]) -> list[T]:
    """Let every part get as far as it can, so that none loses work and all approvals show at once."""
    outcomes = await asyncio.gather(*futures, return_exceptions=True)
    stops = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    for stop in stops:
        if not isinstance(stop, GraphBubbleUp):
            raise stop
    if asked := distinct(each for stop in stops if isinstance(stop, GraphInterrupt) for each in stop.args[0]):
        raise GraphInterrupt(asked)
    if stops:
        raise stops[0]
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]
