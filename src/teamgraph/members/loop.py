"""LangChain's agent loop, with teamgraph's behaviour as middleware. Agents and supervisors both run on it."""

from annotationlib import Format, get_annotations
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import Annotated, Any, NotRequired, cast

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, PIIMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage, get_buffer_string
from langgraph.channels import DeltaChannel
from langgraph.graph import add_messages
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from teamgraph.members import model_calls, replaying, tool_calls
from teamgraph.members.moves import Answer, HandOver, Move, Record, typed_from_text
from teamgraph.members.session import Session, Toolkit, current_session
from teamgraph.members.sharing import opening, working_of
from teamgraph.members.tools import Middleware, Tool, with_async_hooks
from teamgraph.models.names import chat_model
from teamgraph.runs.conversation import from_messages, text_and_attachments, user_turn
from teamgraph.runs.job import Job
from teamgraph.runs.work import Work


def _add_messages(messages: Any, writes: Sequence[Any]) -> Any:
    return reduce(add_messages, writes, messages)


def _add_records(records: list[Record], writes: Sequence[list[Record]]) -> list[Record]:
    return [*records, *(record for write in writes for record in write)]


# Delta channels store each message once. Plain ones store the whole list again at every step.
class _State(AgentState[Any]):
    messages: Annotated[list[AnyMessage], DeltaChannel(_add_messages)]
    records: NotRequired[Annotated[list[Record], DeltaChannel(_add_records)]]


class _Teamgraph(AgentMiddleware[Any, Any, Any]):
    def __init__(self, *, innermost: bool) -> None:
        self._calls, self._innermost = model_calls.ModelCalls(), innermost

    async def awrap_model_call(self, request: model_calls.Request, handler: model_calls.Handler) -> ModelResponse[Any]:
        send = partial(_send, handler) if self._innermost else handler
        return await self._calls.reply(current_session.get(), request, send)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: tool_calls.Handler) -> Command[Any]:
        return await tool_calls.ToolCall(current_session.get(), request).make(handler)


class _ProviderRules(AgentMiddleware[Any, Any, Any]):
    async def awrap_model_call(self, request: model_calls.Request, handler: model_calls.Handler) -> ModelResponse[Any]:
        return await _send(handler, request)


async def _send(handler: model_calls.Handler, request: model_calls.Request) -> ModelResponse[Any]:
    session = current_session.get()
    return await replaying.reply_to(session, model_calls.as_providers_need(session, request), handler)


class Loop:
    def __init__(self, owner: str, toolkit: Toolkit, middleware: Sequence[Middleware] = ()) -> None:
        self._middleware = [with_async_hooks(each) for each in middleware]
        self._outer = _Teamgraph(innermost=not self._middleware)
        self._own_tools = [tool.wired for tool in toolkit.tools.values()]
        theirs = [Tool.of(tool, owner) for each in self._middleware for tool in getattr(each, "tools", ())]
        keys = {key for each in self._middleware for key in get_annotations(each.state_schema, format=Format.STRING)}
        self._toolkit = replace(
            toolkit,
            tools={**toolkit.tools, **{tool.wired.name: tool for tool in theirs}},
            graph_keys=frozenset(keys - {"messages"}),
        )

    @cached_property
    def _graph(self) -> Any:
        # LangChain takes two thread hops for each layer, so ours are one unless users' come between them.
        inner = [*self._middleware, _ProviderRules()] if self._middleware else []
        # Each request names its own model, since an agent takes that of whichever team it is working in.
        return create_agent(
            cast("BaseChatModel", None),
            self._own_tools,
            middleware=[self._outer, *inner],
            state_schema=_State,
        )

    async def run(self, job: Job, system: str, moves: Sequence[Move]) -> tuple[Work, list[Record]]:
        first, earlier = opening(job), job.history.turns(job.path, shared=not self._middleware)
        if earlier and any(isinstance(each, PIIMiddleware) for each in self._middleware):
            first, earlier = _as_one_turn(earlier, first), []
        live = not (self._toolkit.tools or moves or self._middleware)
        by_name = {move.name: move for move in moves}
        token = current_session.set(Session(job, self._toolkit, system, earlier, by_name, live, [*self._toolkit.tools]))
        try:
            if live:
                ended = await self._one_reply(job, first)
            else:  # The run's budget is the limit, not LangGraph's count of steps.
                ended = await self._graph.ainvoke({"messages": [first]}, {"recursion_limit": 10**9})
        finally:
            current_session.reset(token)
        done = ended.get("records", [])
        return _work(job, ended["messages"], done, by_name), done

    async def _one_reply(self, job: Job, first: HumanMessage) -> dict[str, Any]:
        """With nothing to call there is no loop, and its graph and checkpoints would cost more than the call."""
        if job.run.flush:
            await job.run.flush()  # LangGraph saves a task's result in the background, and a crash would repeat it.
        request: model_calls.Request = ModelRequest(model=chat_model(job.model), messages=[first])
        return {"messages": (await self._outer.awrap_model_call(request, _invoke)).result}


async def _invoke(request: model_calls.Request) -> ModelResponse[Any]:
    messages = [*filter(None, [request.system_message]), *request.messages]
    return ModelResponse([await request.model.bind(**request.model_settings).ainvoke(messages)])


def _as_one_turn(earlier: Sequence[Sequence[AnyMessage]], first: HumanMessage) -> HumanMessage:
    """PIIMiddleware cleans only the latest user turn, and earlier ones would pass it by."""
    text, attachments = text_and_attachments(first.content)
    transcript = get_buffer_string([message for turn in earlier for message in turn])
    return HumanMessage(user_turn(f"The conversation so far:\n{transcript}\n\n{text}", attachments)["content"])


def _work(job: Job, messages: Sequence[AnyMessage], done: Sequence[Record], moves: dict[str, Move]) -> Work:
    result = str(messages[-1].text)
    end: Record = model_calls.ending(done) or {}
    if not end and isinstance(answer := moves.get(Answer.name), Answer):
        end = typed_from_text(answer.output, result) or {}
        result = end.get("answer", result)
    handoff = end.get("handoff")
    calls = [each for each in messages if isinstance(each, ToolMessage) or getattr(each, "tool_calls", None)]
    return Work(
        agent=job.path[-1],
        result=result or (handoff["brief"] if handoff and job.choosing else ""),
        output=end.get("output"),
        handoff=handoff,
        author=end.get("author", []),
        working=working_of([_without_endings(each) for each in calls]),
        rounds=from_messages(calls, by=job.path),
        updates=[update for record in done for update in record.get("updates", ())],
        passages=[passage for record in done for passage in record.get("passages", ())],
    )


def _without_endings(message: AnyMessage) -> AnyMessage:
    """The result and the brief are shown anyway."""
    if not isinstance(message, AIMessage):
        return message
    calls = [call for call in message.tool_calls if call["name"] not in (Answer.name, HandOver.name)]
    return message if len(calls) == len(message.tool_calls) else message.model_copy(update={"tool_calls": calls})
