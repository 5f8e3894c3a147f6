"""Turns a function or a graph into a member."""

from collections.abc import Callable
from typing import Any

from langchain_core.tools import BaseTool
from langgraph.pregel import Pregel

from teamgraph.errors import UsageError
from teamgraph.members.function import FunctionMember
from teamgraph.members.graph import Graph, GraphMember
from teamgraph.members.member import Member
from teamgraph.runs.job import Share

MemberLike = Member | Graph | Callable[..., Any]


def as_member(
    thing: Graph | Callable[..., Any],
    *,
    name: str | None = None,
    description: str | None = None,
    input: Callable[..., Any] | None = None,
    output: Any = None,
    share: Share | None = None,
    state_schema: type | None = None,
) -> Member:
    """Teams do this themselves. Call it to give a name, a description or converters, or to run one alone.

    `input` makes a graph's input from the task. `output` is a function that takes the result from a graph's
    final state, or the Pydantic class of the result.
    """
    converter = None if isinstance(output, type) else output
    settings = {"share": share, "state_schema": state_schema, "output": None if converter else output}
    if isinstance(thing, Pregel):
        return GraphMember(thing, name, description, input, converter, **settings)
    if not callable(thing) or isinstance(thing, type):
        hint = " Compile it first." if hasattr(thing, "compile") else ""
        hint = " Give the tool to an Agent." if isinstance(thing, BaseTool) else hint
        raise UsageError(f"A member is an agent, a team, a function or a compiled graph, not {thing!r}.{hint}")
    if input or converter:
        raise UsageError("Converters are for graphs. A function can take and return what it likes.")
    return FunctionMember(thing, name, description, **settings)


def adopted(thing: MemberLike) -> Member:
    return thing if isinstance(thing, Member) else as_member(thing)
