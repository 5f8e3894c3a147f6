"""Anyone's compiled LangGraph graph as a member."""

from collections.abc import Callable, Iterable
from dataclasses import is_dataclass, replace
from enum import Enum
from typing import Any, TypeAliasType, get_args, get_origin, get_type_hints

from langchain_core.messages import AIMessage, AnyMessage, convert_to_messages
from langgraph.errors import ParentCommand
from langgraph.pregel import Pregel
from pydantic import BaseModel
from typing_extensions import is_typeddict  # typing's own does not know LangGraph's MessagesState.

from teamgraph.errors import ModelError, UsageError
from teamgraph.members.commands import passages_in, values_in
from teamgraph.members.function import Callback, opaque_input, plain_task, shared_results, work_from
from teamgraph.members.member import Member
from teamgraph.members.sharing import call_line, opening, working_of
from teamgraph.models.failures import provider_failure
from teamgraph.models.portable import portable, why_incomplete
from teamgraph.runs.job import Job
from teamgraph.runs.work import Work

Graph = Pregel[Any, Any, Any, Any]


class GraphMember(Member):
    kind = "graph"

    def __init__(
        self,
        graph: Graph,
        name: str | None,
        description: str | None,
        input: Callable[..., Any] | None,
        result: Callable[[Any], Any] | None,
        **settings: Any,
    ) -> None:
        if not name and graph.name == "LangGraph":
            raise UsageError('A graph needs a name to be a member. Use as_member(graph, name="…", description="…").')
        super().__init__(name or graph.get_name(), description or "", **settings)
        if "messages" not in graph.channels and not (input and result):
            raise UsageError(
                f"{self.name}'s graph has no `messages`, so it needs converters: "
                "as_member(graph, input=lambda task: {…}, output=lambda state: …)."
            )
        # With a saver of its own, parallel calls would share one history, and mix up their approvals.
        self._graph = graph.copy({"checkpointer": None})
        self._input, self._result = Callback(input) if input else None, result

    def stored_types(self) -> set[type]:
        found: set[type] = set()
        _collect(getattr(getattr(self._graph, "builder", None), "schemas", ()), found)
        return {kind for kind in found if not is_typeddict(kind)} | ({self.output} if self.output else set())

    def input_of(self, job: Job) -> dict[str, str]:
        return opaque_input(job, self._input)

    async def work(self, job: Job) -> Work:
        called: list[Work] = []
        start = await self._start(job)
        try:
            with replace(job, outlet=None, called=called, foreign=True).current():
                ended = await self._graph.ainvoke(start)
        except ParentCommand as bubbled:
            work = work_from(bubbled.args[0], self, job, called)
            work.working = _logged_working(job)
            work.passages += passages_in(values_in(bubbled.args[0])[1])
            return work
        except Exception as error:
            if failure := provider_failure(error, self.name):
                raise failure from None
            raise
        messages = _this_turn(ended)
        work = work_from(self._result(ended) if self._result else self._last_word(ended), self, job, called)
        work.working = working_of(messages)
        work.passages += passages_in(messages)
        return work

    async def _start(self, job: Job) -> Any:
        if self._input:
            value = job.task if "results" in self._input.wants else plain_task(job)
            return await self._input(value, job, shared_results(job))
        earlier = [message for turn in job.history.turns(job.path) for message in turn]
        return {"messages": portable([*earlier, opening(job)])}

    def _last_word(self, ended: Any) -> Any:
        if (typed := ended.get("structured_response")) is not None:
            return typed
        messages = _this_turn(ended)
        if not messages or not messages[-1].text.strip():
            raise ModelError(f"{self.name}'s graph ended with no reply.")
        if isinstance(messages[-1], AIMessage) and (why := why_incomplete(messages[-1])):
            raise ModelError(f"{self.name}'s reply {why}.")
        return messages[-1]


def _this_turn(ended: Any) -> list[AnyMessage]:
    messages: list[Any] = convert_to_messages(ended.get("messages") or []) if isinstance(ended, dict) else []
    asked = max((index for index, each in enumerate(messages) if each.type == "human"), default=-1)
    return messages[asked + 1 :]


def _logged_working(job: Job) -> str:
    """A graph that leaves by a command returns no state, so its tool calls are known only from the log."""
    own = [event for event in job.run.log.events if event.span.rpartition("/")[0] == job.span]
    results = {event.span: event.data.get("result", "") for event in own if event.kind == "tool_end"}
    calls = (event for event in own if event.kind == "tool_start")
    return "\n".join(call_line(each.data["tool"], each.data["args"], results.get(each.span, "")) for each in calls)


def _collect(hints: Iterable[Any], found: set[type], within: tuple[TypeAliasType, ...] = ()) -> None:
    """The classes that a graph's state declares. Its checkpoints may build these, and no others."""
    for hint in hints:
        _collect(get_args(hint), found, within)
        if isinstance(alias := get_origin(hint) or hint, TypeAliasType) and alias not in within:
            _collect([alias.__value__], found, (*within, alias))
        if not isinstance(hint, type) or hint in found or hint.__module__.startswith("langchain_core."):
            continue
        if issubclass(hint, BaseModel):
            found.add(hint)
            _collect((field.annotation for field in hint.model_fields.values()), found)
        elif is_dataclass(hint) or is_typeddict(hint) or issubclass(hint, Enum | tuple):
            found.add(hint)
            _collect(get_type_hints(hint).values(), found)
