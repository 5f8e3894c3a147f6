"""A model with instructions and tools."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel

from teamgraph.errors import UsageError
from teamgraph.members.hosted import MemberTool
from teamgraph.members.loop import Loop
from teamgraph.members.member import Member
from teamgraph.members.moves import Answer, HandOver, Move
from teamgraph.members.session import Toolkit
from teamgraph.members.tools import Middleware, Tool, ToolLike, listed
from teamgraph.models.names import chat_model
from teamgraph.runs.job import Job, Model, Share
from teamgraph.runs.work import Work

Instructions = str | Callable[[dict[str, Any]], str]


class Agent(Member):
    """`description` tells others when to call on it, and `instructions` tell it how to work.

    `instructions` may be a function of the state. `tools` are plain functions or LangChain tools; `approve`
    lists those that need a person's consent, and each call has `tool_timeout` seconds. `output` types the
    result. `handoffs` names members of enclosing teams that it may hand control to. `state_schema` declares
    state of its own. With no `model` or `share` it takes its team's.
    """

    kind = "agent"

    def __init__(
        self,
        name: str,
        description: str = "",
        *,
        instructions: Instructions = "",
        model: Model | None = None,
        tools: Sequence[ToolLike] = (),
        approve: Sequence[str | ToolLike] = (),
        output: type[BaseModel] | None = None,
        handoffs: Sequence[str | Member] = (),
        share: Share | None = None,
        middleware: Sequence[Middleware] = (),
        state_schema: type | None = None,
        tool_timeout: float | None = 300,
    ) -> None:
        super().__init__(name, description, model=model, share=share, output=output, state_schema=state_schema)
        self.instructions = instructions
        self.handoffs = [name_of(each) for each in listed(handoffs, "handoffs", self.name)]
        given = listed(tools, "tools", self.name)
        self.tools = [Tool.of(tool, self.name) for tool in given]
        self._answer = Answer(output) if output else None
        self.middleware = listed(middleware, "middleware", self.name)
        names = [tool.name for tool in self.tools]
        names += [tool.name for each in self.middleware for tool in getattr(each, "tools", ())]
        self.approve = frozenset(
            names[given.index(each)] if each in given else name_of(each)
            for each in listed(approve, "approve", self.name)
        )
        if unknown := self.approve - set(names):
            raise UsageError(
                f"{self.name}'s approve lists {min(unknown)!r}, which is not one of its tools. "
                f"Tools: {', '.join(names) or 'none'}."
            )
        self._by_wire_name = self._distinct_tools()
        self._loop = Loop(self.name, Toolkit(self._by_wire_name, self.approve, tool_timeout), self.middleware)

    def _distinct_tools(self) -> dict[str, Tool]:
        found: dict[str, Tool] = {}
        for tool in self.tools:
            if found.setdefault(tool.wired.name, tool) is not tool:
                raise UsageError(f"{self.name} has two tools named {tool.name!r}. Rename one.")
        return found

    @property
    def inside(self) -> Sequence[Member]:
        return [tool.wired.member for tool in self.tools if isinstance(tool.wired, MemberTool)]

    def check(self, model: Model | None, reach: Sequence[str] | None) -> None:
        chat_model(self.model or model)
        super().check(model, reach)
        for target in self.handoffs:
            if reach is not None and target not in reach:
                raise UsageError(
                    f'"{self.name}" hands over to "{target}", which is not a member of a network or workflow '
                    f"around it. Members: {', '.join(reach) or 'none'}."
                )

    def outline(self) -> list[str]:
        tools = (f"the tool {tool.name}{' with approval' * (tool.name in self.approve)}" for tool in self.tools)
        return [*super().outline(), *sorted(f"{tool} of {self.name}" for tool in tools)]

    def hands_to(self) -> set[str]:
        return super().hands_to() | set(self.handoffs)

    async def work(self, job: Job) -> Work:
        targets = {**job.peers, **{name: job.reach[name] for name in self.handoffs if name in job.reach}}
        moves: list[Move] = [HandOver(targets, job)] if targets else []
        system = system_prompt(self.instructions, job) or f"You are {self.name}. {self.description}".strip()
        if self._answer:
            moves.append(self._answer)
            system += f"\nGive your final result by calling `{self._answer.name}`."
        for move in moves:
            if move.name in self._by_wire_name:
                raise UsageError(f"{self.name}'s tool {move.name!r} has a name that teamgraph needs here. Rename it.")
        work, _ = await self._loop.run(job, system, moves)
        return work


def system_prompt(instructions: Instructions, job: Job) -> str:
    if job.run.change.instructions is not None and job.path[-1:] == (job.run.change.member,):
        instructions = job.run.change.instructions
    return (instructions(job.state.values()) if callable(instructions) else instructions or "").strip()


def name_of(given: Any) -> str:
    return given if isinstance(given, str) else getattr(given, "name", None) or getattr(given, "__name__", repr(given))
