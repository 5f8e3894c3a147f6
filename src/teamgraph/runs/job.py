"""A task in the hands of a member, and everything that comes with it."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol
from urllib.parse import quote

from teamgraph.documents import Passage
from teamgraph.errors import UsageError
from teamgraph.runs.events import Event
from teamgraph.runs.history import History
from teamgraph.runs.outlet import Outlet
from teamgraph.runs.state import State, Update
from teamgraph.runs.work import Work

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from pydantic import BaseModel

    from teamgraph.runs.run import Run

type Model = str | BaseChatModel
Share = Literal["results", "full"] | Callable[[Work], str | None]


class Performer(Protocol):
    """What the runner needs of a member."""

    name: str
    output: type[BaseModel] | None
    state_schema: type | None

    def prepare(self) -> None:
        """Raise for any mistake that shows before the first model call."""

    def outline(self) -> list[str]:
        """What must stay the same for a run to be resumed."""

    def stored_types(self) -> set[type]:
        """The classes that its checkpoints may hold."""

    async def perform(self, job: Job) -> Work: ...


@dataclass(frozen=True, kw_only=True)
class Job:
    run: Run
    task: str
    request: str = ""
    """The user's own words."""
    attachments: Sequence[Any] = ()
    history: History = field(default_factory=History)
    given: Sequence[Work] = ()
    """Others' work, before the sharing policy is applied."""
    path: tuple[str, ...] = ()
    span: str = "run"
    place: tuple[int, ...] = ()
    """Sorts work that runs in parallel into the order in which it was asked for."""
    step: str | None = None
    state: State = field(default_factory=State)
    model: Model | None = None
    share: Share = "results"
    outlet: Outlet | None = None
    """Set when the result may become the streamed answer."""
    reach: Mapping[str, str] = field(default_factory=dict)
    """The members of enclosing networks and workflows, and their descriptions."""
    peers: Mapping[str, str] = field(default_factory=dict)
    """Those that its own team lets it hand over to."""
    choosing: bool = False
    """The peers are a workflow's branches: it does its work, then picks one."""
    called: list[Work] | None = None
    """Inside a user's tool, function or graph: collects the work of the members that it calls."""
    foreign: bool = False
    """Its tools run outside our agent loop, so only callbacks see them."""

    def emit(self, kind: str, **data: Any) -> Event:
        return self.run.log.add(kind, data, self.path, self.step, self.span)

    def within(self, key: str, number: int = 0, **changes: Any) -> Job:
        """The job of a part of this work. `key` must be the same when the run is resumed."""
        fresh: dict[str, Any] = {"outlet": None, "peers": {}, "choosing": False, "called": None, "foreign": False}
        return replace(self, span=f"{self.span}/{quote(key, safe='')}", place=(*self.place, number), **fresh | changes)

    def changes(self, values: Mapping[str, Any], by: str) -> list[Update]:
        updates = self.state.changes(values, by)
        if updates:
            self.emit("state", updates=updates)
        return updates

    def again(self, recorded: Sequence[Update]) -> list[Update]:
        """Updates that a replay takes from its recording."""
        updates = [update | {"epoch": self.state.epoch} for update in recorded]
        if updates:
            self.emit("state", updates=updates)
        return updates

    @contextmanager
    def current(self) -> Iterator[None]:
        token = current_job.set(self)
        try:
            yield
        finally:
            current_job.reset(token)


current_job: ContextVar[Job | None] = ContextVar("teamgraph_job", default=None)


def idempotency_key() -> str:
    """A key for the running tool call. It stays the same if the call is repeated after a crash."""
    job = current_job.get()
    if job is None:
        raise UsageError("idempotency_key() works only in a tool or function that a member is running.")
    # All the nodes and tools of a user's graph share one job.
    inside = job.run.meter.place_in_graph() if job.foreign else ""
    return hashlib.sha256(f"{job.run.id}/{job.span}{inside}".encode()).hexdigest()[:32]


def cite(*passages: Passage) -> None:
    """In a tool or function member: let the answer cite these passages by their markers."""
    job = current_job.get()
    if job is not None and job.called is not None:
        job.called.append(Work(agent=job.path[-1], passages=[passage.to_dict() for passage in passages]))
