"""What every agent, team, function and graph can do: take a task, and give a result."""

import os
import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypedDict, Unpack

from langgraph.errors import GraphBubbleUp
from pydantic import BaseModel

from teamgraph.errors import UsageError
from teamgraph.members.replaying import RecordedFailure, work_of
from teamgraph.members.sharing import how_much_seen
from teamgraph.models.names import checked_model
from teamgraph.names import checked_name
from teamgraph.redaction import redacted
from teamgraph.runs import background, records
from teamgraph.runs.approvals import note_asker
from teamgraph.runs.budget import Budget
from teamgraph.runs.events import Event
from teamgraph.runs.job import Job, Model, Share
from teamgraph.runs.pending import Decision
from teamgraph.runs.result import Result
from teamgraph.runs.runner import Runner, Task
from teamgraph.runs.state import fields_of
from teamgraph.runs.stops import explain, spent_budget
from teamgraph.runs.work import Work
from teamgraph.store.database import Database, opened

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool
    from langgraph.graph.state import CompiledStateGraph

Decisions = Sequence[Decision] | Decision

_making_memory = threading.Lock()


class Options(TypedDict, total=False):
    store: str | os.PathLike[str] | None
    """A SQLite file or a PostgreSQL URL. With none, threads and unfinished runs live in memory on the member."""
    budget: Budget | None
    """For the whole run. On `resume`, the new total."""
    state: Mapping[str, Any] | BaseModel | None
    """Values to set in the shared state first."""
    context: Any
    """Reaches tools as `runtime.context`. It is never stored or shown to a model."""


class Member(ABC):
    kind: ClassVar[str]

    def __init__(
        self,
        name: str,
        description: str = "",
        *,
        model: Model | None = None,
        share: Share | None = None,
        output: type[BaseModel] | None = None,
        state_schema: type | None = None,
    ) -> None:
        self.name = checked_name(name)
        if not isinstance(description, str):
            raise UsageError(f"{self.name}'s description is text, not a {type(description).__name__}.")
        if share not in (None, "results", "full") and not callable(share):
            raise UsageError(f'{self.name}\'s share is "results", "full" or a function, not {share!r}.')
        if output is not None and not (isinstance(output, type) and issubclass(output, BaseModel)):
            raise UsageError(f"{self.name}'s output is a Pydantic class, not {output!r}.")
        fields_of(state_schema)
        self.description = description.strip()
        self.model = checked_model(model)
        self.share, self.output, self.state_schema = share, output, state_schema
        self._memory: Database | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def run(self, task: Task, *, thread: str | None = None, **options: Unpack[Options]) -> Result:
        """Do a task. `thread` continues a conversation. Raises `RunFailed` if the run fails."""
        return background.wait_for(self.runner(**options).start(task, thread))

    async def arun(self, task: Task, *, thread: str | None = None, **options: Unpack[Options]) -> Result:
        return await self.runner(**options).start(task, thread)

    def stream(self, task: Task, *, thread: str | None = None, **options: Unpack[Options]) -> Iterator[Event]:
        """Do a task, and give its events as they happen. The last one has the `result`."""
        return background.iterate(lambda: self.astream(task, thread=thread, **options))

    def astream(self, task: Task, *, thread: str | None = None, **options: Unpack[Options]) -> AsyncGenerator[Event]:
        return self.runner(**options).events(lambda runner: runner.start(task, thread))

    def resume(self, run_id: str, decisions: Decisions = (), **options: Unpack[Options]) -> Result:
        """Go on after an approval, a spent budget, a failure or a crash."""
        return background.wait_for(self.runner(**options).resume(run_id, decisions))

    async def aresume(self, run_id: str, decisions: Decisions = (), **options: Unpack[Options]) -> Result:
        return await self.runner(**options).resume(run_id, decisions)

    def stream_resume(self, run_id: str, decisions: Decisions = (), **options: Unpack[Options]) -> Iterator[Event]:
        return background.iterate(lambda: self.astream_resume(run_id, decisions, **options))

    def astream_resume(
        self, run_id: str, decisions: Decisions = (), **options: Unpack[Options]
    ) -> AsyncGenerator[Event]:
        return self.runner(**options).events(lambda runner: runner.resume(run_id, decisions))

    def cancel(self, run_id: str, *, store: str | os.PathLike[str] | None = None) -> None:
        """End a run for good, from any thread or, with a store, any process. Its finished work is kept."""
        with opened(self.runner(store=store).store, create=False) as database:
            records.cancel(database, run_id)

    def as_tool(
        self, *, name: str | None = None, description: str | None = None, input: type[BaseModel] | None = None
    ) -> BaseTool:
        """A LangChain tool that takes one `task`, or the fields of `input`, and gives only the final result."""
        from teamgraph.members.hosted import member_tool

        return member_tool(self, name, description, input)

    @cached_property
    def graph(self) -> CompiledStateGraph[Any, Any, Any, Any]:
        """A compiled LangGraph graph with `messages` in and out, under the default budget."""
        from teamgraph.members.hosted import member_graph

        return member_graph(self)

    # The rest is for teams, the runner and the command line.

    def runner(self, **options: Unpack[Options]) -> Runner:
        if unknown := options.keys() - Options.__optional_keys__:
            known = ", ".join(sorted(Options.__optional_keys__))
            raise UsageError(f"A run has no option {unknown.pop()!r}. Options: {known}, and thread for a new run.")
        given: dict[str, Any] = dict(options)
        if given.get("store") is None:
            with _making_memory:
                given["store"] = self._memory = self._memory or Database()
        return Runner(member=self, **given)

    @property
    def inside(self) -> Sequence[Member]:
        """Its members, or the members that are its tools."""
        return ()

    def prepare(self) -> None:
        self.check(None, None)

    def check(self, model: Model | None, reach: Sequence[str] | None) -> None:
        """`model` is the one it inherits. `reach` is whom it could hand over to, or `None` outside any team."""
        for member in self.inside:
            member.check(self.model or model, None)

    def outline(self) -> list[str]:
        below = [f"{line} in {self.name}" for member in self.inside for line in member.outline()]
        return [f"the {self.kind} {self.name}", *below]

    def stored_types(self) -> set[type]:
        return {kind for member in self.inside for kind in member.stored_types()}

    def hands_to(self) -> set[str]:
        """The names outside itself that it has declared it may hand over to."""
        return {name for member in self.inside for name in member.hands_to()}

    @abstractmethod
    async def work(self, job: Job) -> Work: ...

    def input_of(self, job: Job) -> dict[str, str] | None:
        """All that its work depends on, if that work is users' code, which a replay cannot look into."""
        return None

    async def perform(self, job: Job) -> Work:
        path = (*job.path, self.name)
        if len(path) - 1 > job.run.budget.depth:
            raise spent_budget("depth", job.run.budget.depth, f" at {' > '.join(path)}")
        state = job.state.entering(path, self.state_schema)
        model = (job.run.change.member == self.name and job.run.change.model) or self.model or job.model
        job = replace(job, path=path, state=state, model=model, share=self.share or job.share)
        job.run.learn(passage for work in job.given for passage in work.passages)
        given = self.input_of(job)
        about = {"given": how_much_seen(job, job.given), "input": given}
        job.emit("start", task=job.task, member=self.kind, **{key: value for key, value in about.items() if value})
        try:
            # The model calls of users' code are never the answer, so they get no outlet.
            with replace(job, outlet=None).current():
                work, noted = await work_of(self, job, given)
            job.run.learn(work.passages)
            if job.outlet and not work.handoff:
                job.outlet.finish(work.result)
        except GraphBubbleUp as stop:
            note_asker(job, stop)
            raise
        except Exception as error:
            noted = {"traceback": redacted(traceback.format_exc(limit=-8, chain=False))}
            job.emit(
                "end",
                error=explain(error),
                **{"recorded": error.number} if isinstance(error, RecordedFailure) else noted,
            )
            raise
        job.emit("end", result=work.result, **noted)
        return replace(
            work, agent=self.name, task=job.task, step=job.step, span=job.span, author=work.author or list(path)
        )
