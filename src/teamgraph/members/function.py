"""A plain function as a member."""

import hashlib
import inspect
import json
from annotationlib import Format
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.errors import ParentCommand
from langgraph.types import Command
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from teamgraph.errors import UsageError
from teamgraph.members.commands import handoff_in, values_in
from teamgraph.members.member import Member
from teamgraph.members.moves import faults, typed
from teamgraph.members.sharing import seen
from teamgraph.redaction import redacted
from teamgraph.runs.background import in_thread
from teamgraph.runs.conversation import sendable
from teamgraph.runs.job import Job
from teamgraph.runs.work import Work, passages_of, updates_of

_OFFERED = ("request", "results", "state", "context")


class Callback:
    """A user's function, sync or async. It takes one value, and whichever of the job's parts it names."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        try:
            # An annotation may name what only a type checker imports.
            parameters = list(inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values())
        except ValueError:  # Some built-ins have no signature.
            parameters = [inspect.Parameter("value", inspect.Parameter.POSITIONAL_ONLY)]
        self.wants = [each.name for each in parameters if each.name in _OFFERED]
        others = [each for each in parameters if each.name not in _OFFERED and each.kind is not each.VAR_KEYWORD]
        self._takes_value = bool(others) and others[0] is parameters[0]
        needed = [each for each in others[self._takes_value :] if each.default is each.empty]
        if unfilled := [each.name for each in needed if each.kind is not each.VAR_POSITIONAL]:
            raise UsageError(
                f"Nothing can fill the parameter {unfilled[0]!r} of {getattr(function, '__name__', function)}. "
                f"After the first, parameters are named {', '.join(_OFFERED)}."
            )

    async def __call__(self, value: Any, job: Job, results: Sequence[Work]) -> Any:
        parts = {"request": job.request, "results": list(results), "context": job.run.context}
        named = {name: job.state.values() if name == "state" else parts[name] for name in self.wants}
        values = [value] * self._takes_value
        if job.run.flush:
            await job.run.flush()  # LangGraph saves a task's result in the background, and a crash would repeat it.
        job.run.meter.confirm_hold()
        if inspect.iscoroutinefunction(self.function):
            return await self.function(*values, **named)
        returned = await in_thread(self.function, *values, **named)
        return await returned if inspect.isawaitable(returned) else returned


class FunctionMember(Member):
    kind = "function"

    def __init__(self, function: Callable[..., Any], name: str | None, description: str | None, **settings: Any):
        inner = function.func if isinstance(function, partial) else function
        about = inspect.getdoc(inner) if inspect.isroutine(inner) else None
        name = name or getattr(inner, "__name__", type(function).__name__)
        super().__init__(name, description or (about or "").split("\n\n")[0].replace("\n", " "), **settings)
        self._callback = Callback(function)

    def input_of(self, job: Job) -> dict[str, str]:
        return opaque_input(job, self._callback)

    async def work(self, job: Job) -> Work:
        called: list[Work] = []
        results = shared_results(job)
        value = job.task if "results" in self._callback.wants else plain_task(job)
        try:
            with replace(job, outlet=None, called=called, foreign=True).current():
                returned = await self._callback(value, job, results)
        except ParentCommand as bubbled:
            returned = bubbled.args[0]
        return work_from(returned, self, job, called)


def plain_task(job: Job) -> str:
    """The task and the results that came with it, with none of the framing that a model gets."""
    return "\n\n".join(filter(None, [job.task, *(seen(job, work) for work in job.given)]))


def opaque_input(job: Job, callback: Callback | None) -> dict[str, str]:
    """The state goes in as a digest: it can be large, and grow with every turn."""
    given = {"text": plain_task(job)}
    if callback and "state" in callback.wants:
        state = json.dumps(_plain(job.state.values()), sort_keys=True)
        given["state"] = hashlib.sha256(state.encode()).hexdigest()[:16]
    return given


def shared_results(job: Job) -> list[Work]:
    """Others' work, cut down to what the sharing policy shows."""
    bare = [replace(work, updates=[], rounds=[]) for work in job.given]
    if not callable(job.share):
        return bare if job.share == "full" else [replace(work, working="") for work in bare]
    shown = ((work, seen(job, work)) for work in job.given)
    return [Work(agent=work.agent, task=work.task, step=work.step, result=text) for work, text in shown if text]


def work_from(returned: Any, member: Member, job: Job, called: Sequence[Work]) -> Work:
    """Text is the result, other values are typed results, and a `Command` updates the state or hands over."""
    work = Work(agent=member.name, updates=updates_of(called), passages=passages_of(called))
    work.handoff = next((each.handoff for each in called if each.handoff), None)
    if isinstance(returned, Command):
        values, messages = values_in(returned)
        work.updates += replace(job, state=job.state.after(work.updates)).changes(values, member.name)
        work.handoff = handoff_in(returned, job) or work.handoff
        returned = messages[-1] if messages and messages[-1].type != "tool" else ""
    if isinstance(returned, BaseMessage):
        returned = str(returned.text)
    if member.output and not work.handoff:
        try:
            record = typed(member.output, returned if isinstance(returned, str | BaseModel) else _plain(returned))
        except ValidationError as error:
            raise UsageError(f"{member.name} did not give a {member.output.__name__}: {faults(error)}.") from None
        work.result, work.output = record["answer"], record["output"]
    elif isinstance(returned, str | None):
        work.result = sendable(redacted(returned or "", job.run.keys))
    else:
        work.result = redacted(json.dumps(_plain(returned), ensure_ascii=False), job.run.keys)
        work.output = json.loads(work.result)
    return work


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, by_alias=True, fallback=str)
