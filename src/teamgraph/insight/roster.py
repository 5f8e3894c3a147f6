"""Whom and what a team has, so that the names in a case or a replay are checked before anything is spent."""

from collections.abc import Iterator
from dataclasses import dataclass

from teamgraph.members.agent import Agent
from teamgraph.members.member import Member
from teamgraph.teamfile.equipment import LateAgent
from teamgraph.teams.team import Team


def everyone(member: Member) -> Iterator[Member]:
    yield member
    for inner in equipped(member).inside:
        yield from everyone(inner)


def equipped(member: Member) -> Member:
    """A team file's agent gets its documents' and servers' tools late."""
    return member._equipped() if isinstance(member, LateAgent) else member


def agents_in(member: Member) -> list[Agent]:
    return [whole for each in dict.fromkeys(everyone(member)) if isinstance(whole := equipped(each), Agent)]


def _tools_in(member: Member) -> list[str]:
    held = (
        (*agent.tools, *(t for m in agent.middleware for t in getattr(m, "tools", ()))) for agent in agents_in(member)
    )
    return list(dict.fromkeys(tool.name for tools in held for tool in tools))


@dataclass(frozen=True)
class Roster:
    members: dict[str, list[str]]
    """Each with the tools that it, or anyone inside it, holds."""
    tools: list[str]
    renamed: dict[str, str]
    """The names that cases know tools by, where a single agent had to tell two apart."""
    opaque: bool
    """Whether it has a function or a graph, whose tools show only when they are called."""

    @classmethod
    def of(cls, team: Member) -> Roster:
        members = list(everyone(team))
        renamed: dict[str, str] = getattr(team, "renamed", {})
        return cls(
            {each.name: _tools_in(each) for each in members},
            [renamed.get(name, name) for name in _tools_in(team)],
            renamed,
            any(not isinstance(each, Agent | Team) for each in members),
        )
