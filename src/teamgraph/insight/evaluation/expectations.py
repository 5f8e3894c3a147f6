"""What a case asks of each team. In a comparison it asks the same of all."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from teamgraph.insight.evaluation.cases import Case, Check
from teamgraph.insight.roster import Roster
from teamgraph.names import matching
from teamgraph.teamfile.places import choices


@dataclass(frozen=True)
class Expectation:
    case: Case
    tools: Sequence[Sequence[str]]
    """Of each of these lists, one tool must be called."""
    checks: Sequence[Check]
    route_counts: bool


def expectation(case: Case, rosters: Mapping[str, Roster], check: Check | None) -> Expectation:
    teams = list(rosters.values())
    members = {name: tools for team in reversed(teams) for name, tools in team.members.items()}
    _require(case, case.members, members, "member")
    if not any(team.opaque for team in teams):
        known = dict.fromkeys(name for team in teams for name in team.tools)
        _require(case, [*case.tool_names, *filter(None, [case.approval])], known, "tool")
    if case.approval and (case.phrases or case.matches):
        raise case.error("A run that stops for approval has no answer. Expect one or the other.")

    def all_hold(tool: str) -> bool:
        return all(team.opaque or matching(tool, team.tools) for team in teams)

    tools = [[name] for name in case.tool_names if all_hold(name)]
    checks = [each for each in (case.check, check) if each]
    if tools or checks or case.phrases or case.matches or case.approval:
        # A route is a means, and differs by design: held to it, teams would have one more way to fail than one agent.
        return Expectation(case, tools, checks, route_counts=len(teams) == 1)
    if not case.members and not case.tool_names:
        unread = f" These are not read: {', '.join(case.extra)}." if case.extra else ""
        raise case.error(f'The case expects nothing. Give it an "answer", "tools", a "route" or a "check".{unread}')
    if case.members and all(knows_route(team, case) for team in teams):
        return Expectation(case, [], [], route_counts=True)
    # For a team without these members, to reach a specialist is to use its tools. So it is that for all of them.
    tools = [list(filter(all_hold, members[matching(name, members) or ""])) for name in case.members]
    if not tools or not all(tools):
        raise case.error(
            "The case cannot be compared fairly: not every team has the members or tools that it expects. "
            'Give it an "answer" or a "check".'
        )
    return Expectation(case, tools, [], route_counts=False)


def knows_route(team: Roster, case: Case) -> bool:
    return bool(case.members) and all(matching(name, team.members) for name in case.members)


def _require(case: Case, names: Sequence[str], known: Collection[str], noun: str) -> None:
    for name in names:
        if not matching(name, known):
            raise case.error(f'There is no {noun} "{name}". {choices(name, known, f"{noun.title()}s")}')
