"""How a run ended, or where it stands."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from teamgraph.documents import Source
from teamgraph.errors import RunNotDone
from teamgraph.runs.budget import Usage
from teamgraph.runs.conversation import Said, as_messages
from teamgraph.runs.pending import Pending
from teamgraph.runs.trace import Trace

if TYPE_CHECKING:
    from langchain_core.messages import AnyMessage

Status = Literal["queued", "running", "paused", "done", "failed", "cancelled"]


class Beginning(TypedDict):
    """All that a run started from, beside its task."""

    model: str | None
    """The default model at the time."""
    depth: int
    attachments: list[Any]
    conversation: list[Said]
    passages: list[dict[str, Any]]
    state: list[Any]


@dataclass(kw_only=True, repr=False)
class Result:
    id: str
    thread: str
    status: Status
    reason: str | None = None
    """Why it is not done."""
    output: Any = None
    """The answer as the member's `output` type."""
    sources: list[Source] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)
    pending: list[Pending] = field(default_factory=list)
    trace: Trace
    beginning: Beginning
    _answer: str = ""
    _conversation: list[Said] = field(default_factory=list)

    @property
    def answer(self) -> str:
        if self.status != "done":
            raise RunNotDone(f"Run {self.id} has no answer: it is {self.status}. {self.reason or ''}".strip())
        return self._answer

    @cached_property
    def usage(self) -> Usage:
        return Usage.of(self.trace.events)

    @cached_property
    def messages(self) -> list[AnyMessage]:
        """The thread's conversation, up to and including this run."""
        return as_messages(self._conversation)

    def to_dict(self) -> dict[str, Any]:
        """As `teamgraph run --json` prints it."""
        typed = hasattr(self.output, "model_dump")
        return {
            "id": self.id,
            "thread": self.thread,
            "status": self.status,
            "reason": self.reason,
            "answer": self._answer if self.status == "done" else None,
            "output": self.output.model_dump(mode="json") if typed else self.output,
            "usage": self.usage.to_dict(),
            "pending": [asdict(pending) for pending in self.pending],
            "sources": [asdict(source) for source in self.sources],
        }

    def __repr__(self) -> str:
        detail = f"answer={self._answer!r}" if self.status == "done" else f"reason={self.reason!r}"
        return f"Result(id={self.id!r}, status={self.status!r}, {detail})"
