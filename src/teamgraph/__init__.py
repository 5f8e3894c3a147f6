"""Teams of LLM agents on LangGraph: fast, bounded, resumable and open to inspection."""

from typing import TYPE_CHECKING

from teamgraph.lazy import lazy_names

if TYPE_CHECKING:
    from teamgraph.documents import Documents, Passage, Source
    from teamgraph.errors import ModelError, RunFailed, RunNotDone, StoreError, TeamgraphError, UsageError
    from teamgraph.members.adopt import as_member
    from teamgraph.members.agent import Agent
    from teamgraph.members.member import Member
    from teamgraph.runs.budget import Budget
    from teamgraph.runs.events import Event
    from teamgraph.runs.job import cite, idempotency_key
    from teamgraph.runs.pending import Decision, Pending
    from teamgraph.runs.result import Result
    from teamgraph.runs.store import Store
    from teamgraph.runs.work import Work
    from teamgraph.teamfile import load_team
    from teamgraph.teams.network import Network
    from teamgraph.teams.supervisor import Supervisor
    from teamgraph.teams.workflow import Workflow

__all__ = [
    "Agent", "Budget", "Decision", "Documents", "Event", "Member", "ModelError", "Network", "Passage", "Pending",
    "Result", "RunFailed", "RunNotDone", "Source", "Store", "StoreError", "Supervisor", "TeamgraphError",
    "UsageError", "Work", "Workflow", "as_member", "cite", "idempotency_key", "load_team",
]  # fmt: skip

__getattr__ = lazy_names(
    __name__,
    {
        "documents": ["Documents", "Passage", "Source"],
        "errors": ["ModelError", "RunFailed", "RunNotDone", "StoreError", "TeamgraphError", "UsageError"],
        "members.adopt": ["as_member"],
        "members.agent": ["Agent"],
        "members.member": ["Member"],
        "runs.budget": ["Budget"],
        "runs.events": ["Event"],
        "runs.job": ["cite", "idempotency_key"],
        "runs.pending": ["Decision", "Pending"],
        "runs.result": ["Result"],
        "runs.store": ["Store"],
        "runs.work": ["Work"],
        "teamfile": ["load_team"],
        "teams.network": ["Network"],
        "teams.supervisor": ["Supervisor"],
        "teams.workflow": ["Workflow"],
    },
)


def __dir__() -> list[str]:
    return __all__
