"""Where members meet LangGraph: one graph that runs any member, and tasks that save each member's work."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import cache
from typing import Any, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.errors import GraphInterrupt
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.pregel import Pregel
from langgraph.types import Interrupt

from teamgraph.names import identifier
from teamgraph.runs.job import Job, Performer
from teamgraph.runs.stops import Paused, distinct
from teamgraph.runs.work import Work

_assignment: ContextVar[tuple[Performer, Job]] = ContextVar("teamgraph_assignment")


class _Outcome(TypedDict):
    work: dict[str, Any] | None


_START = _Outcome(work=None)


async def _member(state: _Outcome) -> _Outcome:
    member, job = _assignment.get()
    return {"work": vars(await member.perform(job))}


@cache
def _core() -> Pregel[Any, Any, Any, Any]:
    graph = StateGraph(_Outcome).add_node("member", _member).add_edge(START, "member")
    return graph.compile(name="teamgraph")


async def perform_in_graph(
    member: Performer, job: Job, config: RunnableConfig, start: Any = _START, **options: Any
) -> Work | tuple[Interrupt[Any], ...]:
    """`start` is `None` or a `Command` to go on from the last checkpoint."""
    token = _assignment.set((member, job))
    graph = _core().copy({"checkpointer": options.pop("checkpointer", None), "name": member.name})
    options |= {"context": job.run.context, "version": "v2"}
    try:
        if job.outlet is None:
            ended = await graph.ainvoke(start, config, **options)
            return distinct(ended.interrupts) or Work(**ended.value["work"])
        # Asking for messages makes every model stream. The meter passes their text on.
        work: Any = None
        asked: list[Interrupt[Any]] = []
        async for part in graph.astream(start, config, stream_mode=["messages", "values"], subgraphs=True, **options):
            if part["type"] == "values" and not part["ns"]:
                work = part["data"].get("work")
                asked += part["interrupts"]
        return Work(**work) if work else distinct(asked)
    except GraphInterrupt as stop:  # Inside another graph, interrupts are raised and not returned.
        raise GraphInterrupt(distinct(stop.args[0])) from None
    finally:
        _assignment.reset(token)


def saved[T](name: str, work: Callable[[], Awaitable[T]]) -> asyncio.Future[T]:
    """Start work whose result is checkpointed, and so is not repeated on resume.

    A task's identity is its name and its start order, so callers start tasks in a fixed order.
    """

    async def step() -> T:
        return await work()

    future: asyncio.Future[T] = start_task(name, step)
    # After a cancel nobody may be left to await it, and asyncio would log its error as lost.
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future


def start_task(name: str, function: Callable[[], Any]) -> Any:
    named: Any = task(name=identifier(name))
    return named(function)()


def saved_work(name: str, work: Callable[[], Awaitable[Work]]) -> asyncio.Future[Work]:
    async def stored() -> dict[str, Any]:
        return vars(await work())

    async def loaded(future: asyncio.Future[dict[str, Any]]) -> Work:
        return Work(**await future)

    return asyncio.ensure_future(loaded(saved(name, stored)))


def pause_for_loop(job: Job, at: str, reason: str) -> None:
    """Pause the run, unless it paused at this point before and a person has resumed it."""
    if (job.span, at) not in job.run.forgiven:
        job.emit("loop", at=at, reason=reason)
        raise Paused(reason)
