"""Teams of LLM agents on LangGraph: fast, bounded, resumable and open to inspection."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

# Loaded on first use: LangChain takes seconds to import, and reading a store or searching needs none of it.
_HOMES = {
    "Agent": "members.agent",
    "Budget": "runs.budget",
    "Decision": "runs.pending",
    "Documents": "documents",
    "Event": "runs.events",
    "Member": "members.member",
    "ModelError": "errors",
    "Network": "teams.network",
    "Passage": "documents",
    "Pending": "runs.pending",
    "Result": "runs.result",
    "RunFailed": "errors",
    "RunNotDone": "errors",
    "Source": "documents",
    "Store": "runs.store",
    "StoreError": "errors",
    "Supervisor": "teams.supervisor",
    "TeamgraphError": "errors",
    "UsageError": "errors",
    "Work": "runs.work",
    "Workflow": "teams.workflow",
    "as_member": "members.adopt",
    "cite": "runs.job",
    "idempotency_key": "runs.job",
    "load_team": "teamfile",
}
__all__ = [
    "Agent", "Budget", "Decision", "Documents", "Event", "Member", "ModelError", "Network", "Passage", "Pending",
    "Result", "RunFailed", "RunNotDone", "Source", "Store", "StoreError", "Supervisor", "TeamgraphError",
    "UsageError", "Work", "Workflow", "as_member", "cite", "idempotency_key", "load_team",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'teamgraph' has no attribute {name!r}")
    return getattr(import_module(f"teamgraph.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
