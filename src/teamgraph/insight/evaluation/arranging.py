"""The same members as a supervisor, as a network, and as one agent with all of their tools."""

import copy
from typing import Any

from langchain.agents.middleware import HumanInTheLoopMiddleware

from teamgraph.errors import UsageError
from teamgraph.insight.evaluation.single import SingleAgent
from teamgraph.insight.roster import agents_in, everyone
from teamgraph.members.agent import Agent
from teamgraph.members.member import Member
from teamgraph.runs.job import Model
from teamgraph.teams.network import Network
from teamgraph.teams.supervisor import Supervisor


def designs(team: Member) -> dict[str, Member]:
    """`team` itself comes first, under the name of its kind. It is not changed."""
    if not team.inside:
        raise UsageError(f"{team.name} has no members to arrange in other ways. Compare a team, or name several.")
    for member in everyone(team):
        if isinstance(member, Supervisor) and _asks_first(member):
            raise UsageError(
                f"{member.name}'s plans need approval, and the other designs would do the same work without it. "
                "Compare a copy that does not ask."
            )
    model = _model(team)
    single = {"single agent": SingleAgent(team, model)}
    if isinstance(team, Agent):
        # Its own tools, approvals and middleware would have no place in a team of its subagents.
        return {"subagents": team, **single}
    found = {team.kind: team}
    shared: dict[str, Any] = {key: getattr(team, key) for key in ("name", "share", "state_schema", "output")}
    if not isinstance(team, Supervisor):
        found["supervisor"] = Supervisor(list(map(_without_handoffs, team.inside)), model=model, **shared)
    if not isinstance(team, Network):
        found["network"] = Network(team.inside, model=model, **shared)
    return found | single


def _asks_first(team: Supervisor) -> bool:
    return team.approve_plan or any(isinstance(each, HumanInTheLoopMiddleware) for each in team._loop._middleware)


def _model(team: Member) -> Model | None:
    """The team's own, unless nobody uses that."""
    models = [agent.model for agent in agents_in(team)]
    used = team.model or isinstance(team, Supervisor) or not models or not all(models)
    return team.model if used else models[0]


def _without_handoffs(member: Member) -> Member:
    """Under a supervisor there is nobody to hand over to."""
    if isinstance(member, Agent) and member.handoffs:
        member = copy.copy(member)
        member.handoffs = []
    return member
