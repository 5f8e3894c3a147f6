"""What users' tools, functions and graphs hand back beside text: LangGraph commands, and passages to cite."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages
from langgraph.types import Command, Send

from teamgraph.errors import UsageError
from teamgraph.runs.job import Job
from teamgraph.runs.work import Handoff


def values_in(command: Command[Any]) -> tuple[dict[str, Any], list[BaseMessage]]:
    """Its update: the values for the state, and the messages."""
    values = dict(command.update or {})
    messages = values.pop("messages", [])
    return values, convert_to_messages(messages if isinstance(messages, list) else [messages])


def handoff_in(command: Command[Any], job: Job, brief: str = "") -> Handoff | None:
    targets: Any = command.goto if isinstance(command.goto, list | tuple) else [command.goto]
    names = [target.node if isinstance(target, Send) else target for target in targets if target]
    if not names:
        return None
    valid = {**job.reach, **job.peers}
    if len(names) > 1 or names[0] not in valid:
        choice = f"It can go to one of: {', '.join(valid)}." if valid else "No network or workflow encloses it."
        raise UsageError(f"{job.path[-1]} hands over to {' and '.join(map(repr, names))}, which it cannot. {choice}")
    return Handoff(to=names[0], brief=brief, by=job.path[-1])


def passages_in(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    """The passages that search tools attached to their results."""
    artifacts = (getattr(message, "artifact", None) for message in messages)
    found = (each for artifact in artifacts if isinstance(artifact, Mapping) for each in artifact.get("passages") or ())
    return [each for each in found if isinstance(each, dict) and each.keys() >= {"path", "location", "text"}]
