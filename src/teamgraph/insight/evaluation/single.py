"""One agent that has everything a team has, except colleagues."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.tools import BaseTool

from teamgraph.errors import UsageError
from teamgraph.insight.roster import equipped
from teamgraph.members.agent import Agent, Instructions
from teamgraph.members.hosted import MemberTool
from teamgraph.members.member import Member
from teamgraph.members.tools import Tool
from teamgraph.runs.job import Model
from teamgraph.teams.team import Team


@dataclass
class _Held:
    owner: str
    tool: Tool
    needs_approval: bool


class SingleAgent(Agent):
    """It has the members' tools, instructions and middleware. A tool that any of them must ask for, it must too."""

    def __init__(self, team: Member, model: Model | None) -> None:
        parts = list(_parts(team))
        agents = list(dict.fromkeys(part for part in parts if isinstance(part, Agent)))
        held = _distinct([part for part in parts if isinstance(part, _Held)])
        middleware = list({id(each): each for agent in agents for each in agent.middleware}.values())
        uses = Counter(each.tool.name for each in held)
        names = [each.tool.name if uses[each.tool.name] == 1 else f"{each.owner}_{each.tool.name}" for each in held]
        self.renamed = {name: each.tool.name for name, each in zip(names, held, strict=True) if name != each.tool.name}
        if twice := [name for name, count in Counter(each.name for each in middleware).items() if count > 1]:
            raise _cannot(f"two members each have a {twice[0]} of their own")
        if self.renamed and middleware:
            # Middleware that guards a tool knows it by name.
            raise _cannot(f"two tools are named {min(self.renamed.values())}, and middleware may rely on that name")
        if own := next((agent for agent in agents if agent.state_schema not in (None, team.state_schema)), None):
            raise _cannot(f"{own.name} has state of its own")
        from_middleware = {tool.name for each in middleware for tool in getattr(each, "tools", ())}
        super().__init__(
            "single agent",
            instructions=_instructions(agents),
            model=model,
            tools=[_as_given(each.tool, name) for name, each in zip(names, held, strict=True)],
            approve=[
                *(name for name, each in zip(names, held, strict=True) if each.needs_approval),
                *(name for agent in agents for name in agent.approve & from_middleware),
            ],
            output=team.output,
            middleware=middleware,
            state_schema=team.state_schema,
        )


def _cannot(why: str) -> UsageError:
    return UsageError(f"Cannot make a single agent of this team: {why}. Write one, and compare the two by name.")


def _parts(member: Member) -> Iterator[Agent | _Held]:
    """Teams and subagents are dissolved. A function or a graph cannot be, and becomes a tool."""
    member = equipped(member)
    if isinstance(member, Team):
        for inner in member.inside:
            yield from _parts(inner)
    elif isinstance(member, Agent):
        yield member
        for tool in member.tools:
            guarded = tool.name in member.approve
            # The consent for a subagent covers all that it does, so it stays behind that one door.
            if isinstance(tool.wired, MemberTool) and isinstance(tool.wired.member, Agent | Team) and not guarded:
                yield from _parts(tool.wired.member)
            else:
                yield _Held(member.name, tool, guarded)
    else:
        yield _Held(member.name, Tool.of(member.as_tool(), member.name), False)


def _distinct(held: Sequence[_Held]) -> list[_Held]:
    found: dict[tuple[str, int], _Held] = {}
    for each in held:
        found.setdefault(each.tool.identity, each).needs_approval |= each.needs_approval
    return list(found.values())


def _as_given(tool: Tool, name: str) -> BaseTool:
    return tool.wired.model_copy(update={"name": name, "return_direct": tool.returns_directly})


def _instructions(agents: Sequence[Agent]) -> Instructions:
    def written(state: dict[str, Any]) -> str:
        own = (each.instructions(state) if callable(each.instructions) else each.instructions for each in agents)
        roles = (f"- {each.name}: {each.description} {text or ''}" for each, text in zip(agents, own, strict=True))
        return "\n".join(["You do all of these jobs yourself:", *map(str.strip, roles)])

    return written if any(callable(agent.instructions) for agent in agents) else written({})
