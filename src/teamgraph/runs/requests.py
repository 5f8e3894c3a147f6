"""What models were sent, kept so that no message is stored once for every call.

Each piece of work has a list of messages: the earlier turns that its member sees, which the conversation already
holds, and then each new message when it is first sent. A request is stored as ranges of that list.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from teamgraph.runs.events import Event
from teamgraph.runs.history import History

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage

    from teamgraph.runs.job import Job

Json = dict[str, Any]

_ROLES = {"human": "user", "ai": "assistant", "AIMessageChunk": "assistant"}
# How a reply ended, and how to read its content.
_METADATA = (
    "finish_reason",
    "stop_reason",
    "stopReason",
    "done_reason",
    "incomplete_details",
    "model_provider",
    "output_version",
)
_DELETED: Json = {"role": "user", "content": "[An earlier turn. Part of this thread has since been deleted.]"}


@dataclass(frozen=True)
class OwnCall:
    """What our agent loop knows of the model call that it is making, and LangChain's callbacks do not."""

    named: str
    """The model, as the user named it."""
    tools: list[Json]
    mend: Callable[[BaseMessage], BaseMessage]
    """Gives the reply as the agent will read it."""


own_call: ContextVar[OwnCall | None] = ContextVar("teamgraph_own_call", default=None)


def plain(message: BaseMessage) -> Json:
    said: Json = {"role": _ROLES.get(message.type, message.type), "content": message.content}
    if message.type == "tool":
        said["tool_call_id"] = getattr(message, "tool_call_id", "")
    elif said["role"] == "assistant":
        if calls := getattr(message, "tool_calls", None):
            said["tool_calls"] = [{key: call[key] for key in ("id", "name", "args")} for call in calls]
        if reasoning := message.additional_kwargs.get("reasoning_content"):
            said["reasoning"] = reasoning
    return said


def plain_reply(message: BaseMessage) -> Json:
    extras = {
        "invalid_tool_calls": getattr(message, "invalid_tool_calls", None),
        "metadata": {key: value for key in _METADATA if (value := message.response_metadata.get(key))},
    }
    if message.additional_kwargs.get("refusal"):
        extras["metadata"] = {"finish_reason": "content_filter"}
    return plain(message) | {key: value for key, value in extras.items() if value}


def definitions(tools: Iterable[Any]) -> list[Json]:
    return [each.get("function", each) for each in tools if isinstance(each, dict)]


def _owner(event: Event) -> str:
    return event.span.rpartition("/")[0]


class Requests:
    """Packs requests into the data of `model_start` events, and unpacks them."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._new: dict[str, list[Json]] = defaultdict(list)
        self._toolsets: list[list[Json]] = []
        for event in events:
            if event.kind == "model_start":
                self._new[_owner(event)] += event.data.get("new", ())
                if "definitions" in event.data:
                    self._toolsets.append(event.data["definitions"])

    def pack(self, job: Job, messages: Sequence[Json], tools: list[Json]) -> Json:
        """The events must be logged in the order of these calls."""
        earlier, new = job.history.seen_by(job.path), self._new[job.span]
        known = [*earlier, *new]
        ranges: list[list[int]] = []
        for message in messages:
            if ranges and (last := ranges[-1])[1] < len(known) and known[last[1]] == message:
                last[1] += 1
                continue
            if message not in known:
                known.append(message)
            index = known.index(message)
            if ranges and ranges[-1][1] == index:
                ranges[-1][1] += 1
            else:
                ranges.append([index, index + 1])
        data: Json = {"sent": ranges, "new": known[len(earlier) + len(new) :]}
        new += data["new"]
        if earlier:
            data["earlier"] = [len(job.history.conversation), len(earlier)]
        if tools:
            if tools not in self._toolsets:
                self._toolsets.append(tools)
                data["definitions"] = tools
            data["tools"] = self._toolsets.index(tools)
        return data

    def messages(self, event: Event, history: History) -> list[Json]:
        length, seen = event.data.get("earlier", (0, 0))
        earlier = history.seen_by(event.path) if length == len(history.conversation) else [_DELETED] * seen
        known = [*earlier, *self._new[_owner(event)]]
        return [message for start, stop in event.data.get("sent", ()) for message in known[start:stop]]

    def tools(self, event: Event) -> list[Json]:
        return self._toolsets[event.data["tools"]] if "tools" in event.data else []
