"""A member inside someone's graph, agent or tool: part of the run around it, or else under a default budget."""

import asyncio
import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import merge_configs
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.runtime import get_runtime

from teamgraph.errors import RunNotDone, UsageError
from teamgraph.names import identifier
from teamgraph.runs import background
from teamgraph.runs.budget import Budget
from teamgraph.runs.conversation import Said
from teamgraph.runs.core import perform_in_graph, saved_work, start_task
from teamgraph.runs.events import Log
from teamgraph.runs.history import History
from teamgraph.runs.job import Job, Performer, current_job
from teamgraph.runs.run import Run
from teamgraph.runs.state import fields_of
from teamgraph.runs.stops import Paused
from teamgraph.runs.work import Work
from teamgraph.store.saver import AsyncSaver


@dataclass(frozen=True)
class Call:
    member: Performer
    task: str
    attachments: Sequence[Any] = ()
    conversation: Sequence[Said] = ()
    given: Sequence[Work] = ()

    async def amake(self) -> Work:
        if (caller := current_job.get()) is None:
            return await self._alone({})
        job = self._joining(caller)
        return _collected(caller, await saved_work(self._name, lambda: self.member.perform(job)))

    def make(self) -> Work:
        if (caller := current_job.get()) is None:
            return background.wait_for(self._alone(_with_async_saver()))
        if background.is_running_here(caller.run.loop):
            raise UsageError(f"An async tool or function must call {self.member.name} with `await tool.ainvoke()`.")
        job = self._joining(caller)

        def blocking() -> dict[str, Any]:
            working = perform_in_graph(self.member, job, _with_async_saver())
            return vars(asyncio.run_coroutine_threadsafe(working, job.run.loop).result())

        return _collected(caller, Work(**start_task(self._name, blocking).result()))

    @property
    def _name(self) -> str:
        # With the task in its name, a call cannot get another's saved result when their order changes.
        return f"{self.member.name} {_digest(self.task)}"

    def _fields(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("task", "attachments", "given")}
        return fields | {"request": self.task, "history": History(self.conversation)}

    def _joining(self, caller: Job) -> Job:
        # A resumed graph skips its finished nodes, so its calls are counted node by node.
        name = f"{self._name}-{_digest(caller.run.meter.place_in_graph())}" if caller.foreign else self._name
        started, place = caller.run.started, f"{caller.span}/{name}"
        started[place] = started.get(place, 0) + 1
        # The caller's private keys stay private, unless the member declares them too.
        declared = fields_of(self.member.state_schema)
        shared = {k: each for k, each in caller.state.fields.items() if each.owner != caller.path[1:] or k in declared}
        state = replace(caller.state, fields=shared)
        return caller.within(f"{identifier(name)}-{started[place]}", state=state, **self._fields())

    async def _alone(self, config: RunnableConfig) -> Work:
        self.member.prepare()
        host = ensure_config()
        run = Run(Log(_run_id(host)), Budget(), _host_context())
        config["callbacks"] = merge_configs(host, {"callbacks": [run.meter.slots, run.meter]})["callbacks"]
        try:
            work = await perform_in_graph(self.member, Job(run=run, **self._fields()), config)
        except Paused as pause:
            raise RunNotDone(f"{self.member.name} stopped. {pause}") from None
        if not isinstance(work, Work):
            raise UsageError(
                f"{self.member.name} needs a person's answer, which a bare call cannot wait for. "
                "Use its run() and resume(), or call it from a graph with a checkpointer."
            )
        return replace(work, result=run.cited(work.result, typed=work.output is not None))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def _collected(caller: Job, work: Work) -> Work:
    if caller.called is not None:
        caller.called.append(work)
    return work


def _with_async_saver() -> RunnableConfig:
    """A graph that is run synchronously may have a saver with no async methods."""
    settings = ensure_config().get("configurable", {})
    saver = settings.get(CONFIG_KEY_CHECKPOINTER)
    if not isinstance(saver, BaseCheckpointSaver) or isinstance(saver, AsyncSaver):
        return {}
    return {"configurable": {**settings, CONFIG_KEY_CHECKPOINTER: AsyncSaver(saver)}}


def _run_id(host: RunnableConfig) -> str:
    """The same when the host resumes its graph, so that idempotency keys are too."""
    settings = host.get("configurable", {})
    if "thread_id" not in settings or not settings.get("checkpoint_ns"):
        return secrets.token_hex(6)
    return f"{settings['thread_id']}/{settings['checkpoint_ns']}"


def _host_context() -> Any:
    try:
        return getattr(get_runtime(), "context", None)
    except RuntimeError, KeyError:  # There is no graph around this call.
        return None
