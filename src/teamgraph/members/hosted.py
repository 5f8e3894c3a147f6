"""A member in someone else's shape: as a LangChain tool, and as a LangGraph graph."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import StructuredTool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from teamgraph.errors import UsageError
from teamgraph.members.member import Member
from teamgraph.names import identifier
from teamgraph.runs.conversation import as_messages, from_messages, text_and_attachments
from teamgraph.runs.embedded import Call
from teamgraph.runs.work import Work


class _Task(BaseModel):
    task: str = Field(min_length=1, description="The whole task. Nothing else of this conversation is passed on.")


class MemberTool(StructuredTool):
    """Called by a model, it gives text, with a typed result as the artifact. Called directly, the result itself."""

    member: Member = Field(exclude=True)

    def run(self, *args: Any, **kwargs: Any) -> Any:
        return self._typed(super().run(*args, **kwargs))

    async def arun(self, *args: Any, **kwargs: Any) -> Any:
        return self._typed(await super().arun(*args, **kwargs))

    def _typed(self, given: Any) -> Any:
        if self.member.output and isinstance(given, str) and given.startswith("{"):
            return self.member.output.model_validate_json(given)
        return given


def member_tool(member: Member, name: str | None, description: str | None, input: type[BaseModel] | None) -> MemberTool:
    if input is not None and not (isinstance(input, type) and issubclass(input, BaseModel)):
        raise UsageError(f"The input of {member.name}'s tool is a Pydantic class, not {input!r}.")

    def call(arguments: dict[str, Any]) -> Call:
        return Call(
            member,
            json.dumps(to_jsonable_python(arguments), ensure_ascii=False) if input else arguments["task"],
        )

    def result(work: Work) -> tuple[str, Any]:
        output = member.output.model_validate_json(work.result) if member.output and not work.handoff else None
        return work.result, output

    def use(**arguments: Any) -> tuple[str, Any]:
        return result(call(arguments).make())

    async def ause(**arguments: Any) -> tuple[str, Any]:
        return result(await call(arguments).amake())

    wire_name = identifier(name or member.name)
    # The model must still be able to tell whom a name like "member_3f2a91c4" stands for.
    named = "" if name or wire_name == member.name.replace(" ", "_") else f"{member.name}: "
    return MemberTool(
        name=wire_name,
        description=description or f"{named}{member.description or f'Gives a task to {member.name}.'}",
        args_schema=input or _Task,
        func=use,
        coroutine=ause,
        response_format="content_and_artifact",
        member=member,
    )


def member_graph(member: Member) -> CompiledStateGraph[Any, Any, Any, Any]:
    def answer(work: Work) -> dict[str, Any]:
        return {"messages": as_messages([{"role": "assistant", "content": work.result, "by": work.author}])}

    def node(state: MessagesState) -> dict[str, Any]:
        return answer(_call_for(member, state["messages"]).make())

    async def anode(state: MessagesState) -> dict[str, Any]:
        return answer(await _call_for(member, state["messages"]).amake())

    name = identifier(member.name)
    graph = StateGraph(MessagesState).add_node(name, RunnableLambda(node, anode, name=name))
    return graph.add_edge(START, name).compile(name=name)


def _call_for(member: Member, messages: Sequence[BaseMessage]) -> Call:
    """The last user message is the task. Replies after it are the work of the host's earlier nodes."""
    last = next((index for index in reversed(range(len(messages))) if messages[index].type == "human"), None)
    if last is None:
        raise UsageError(f"{member.name}'s graph needs a user message in `messages`.")
    task, attachments = text_and_attachments(messages[last].content)
    replies = (each for each in messages[last + 1 :] if not isinstance(each, ToolMessage) and each.text.strip())
    given = [Work(agent=each.name or "assistant", task=task, result=str(each.text)) for each in replies]
    return Call(member, task, attachments, from_messages(messages[:last]), given)
