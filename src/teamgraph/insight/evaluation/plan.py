"""Everything that can be found wrong before the first model call."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from teamgraph.errors import UsageError
from teamgraph.insight.evaluation.arranging import designs
from teamgraph.insight.evaluation.cases import Case, Check
from teamgraph.insight.evaluation.expectations import Expectation, expectation
from teamgraph.insight.evaluation.files import load_cases
from teamgraph.insight.roster import Roster, everyone
from teamgraph.members.adopt import MemberLike, adopted
from teamgraph.members.agent import Agent
from teamgraph.members.member import Member
from teamgraph.models.names import chat_model, is_embedded
from teamgraph.names import checked_name, folded
from teamgraph.runs.job import Model
from teamgraph.runs.state import State
from teamgraph.teams.supervisor import Supervisor

Teams = MemberLike | Mapping[str, MemberLike] | list[MemberLike]
Cases = str | os.PathLike[str] | Iterable[Case]


@dataclass(frozen=True)
class Plan:
    teams: dict[str, Member]
    rosters: dict[str, Roster]
    expectations: list[Expectation]

    @classmethod
    def of(cls, given: Teams, cases: Cases, compare: bool, check: Check | None) -> Plan:
        cases = load_cases(cases) if isinstance(cases, str | os.PathLike) else list(cases)
        if not cases or not all(isinstance(case, Case) for case in cases):
            raise UsageError('Cases are the path of a file, or a list such as [Case("2 + 2?", answer="4")].')
        if check is not None and not callable(check):
            raise UsageError(f"The check is a function, not {check!r}.")
        teams = _named(given)
        if compare and len(teams) == 1:
            teams = designs(*teams.values())
        for team in teams.values():
            team.prepare()
            for case in cases:
                _check_state(team, case)
        rosters = {name: Roster.of(team) for name, team in teams.items()}
        return cls(teams, rosters, [expectation(case, rosters, check) for case in cases])

    @property
    def lone(self) -> list[str]:
        def is_lone(team: Member) -> bool:
            return isinstance(team, Agent) and (hasattr(team, "renamed") or len(list(everyone(team))) == 1)

        return [name for name, team in self.teams.items() if is_lone(team)]

    @property
    def uses_local_model(self) -> bool:
        return any(_uses_local_model(team, None) for team in self.teams.values())

    def remarks(self, repeats: int) -> list[str]:
        every, said = self.expectations, []
        if any(each.case.members and not each.route_counts for each in every):
            said.append("Route is scored apart from accuracy, so that all are held to the same checks.")
        if by_tools := sum(bool(each.tools) and not set(each.case.tool_names) & set(each.tools[0]) for each in every):
            said.append(f"Cases with only a route ({by_tools:,}) pass when a tool of each of its members is called.")
        if unshared := {name for each in every for name in each.case.tool_names if [name] not in each.tools}:
            said.append(f"Not every team has these tools, so none is expected to call them: {_listed(unshared)}.")
        if repeats > 1 or len({folded(each.case.task) for each in every}) < len(every):
            said.append("Runs of the same task count as one in the intervals.")
        if unread := {key for each in every if not each.checks for key in each.case.extra}:
            said.append(f"Not checked: {_listed(unread)}.")
        return said


def _listed(names: Iterable[str]) -> str:
    return ", ".join(sorted(names))


def _named(given: Teams) -> dict[str, Member]:
    if isinstance(given, Mapping):
        pairs = [(checked_name(name), adopted(team)) for name, team in given.items()]
    else:
        pairs = [(team.name, team) for team in map(adopted, given if isinstance(given, list | tuple) else [given])]
    if not pairs or len(dict(pairs)) < len(pairs):
        raise UsageError('Give one team, or several with different names, as in {"old": old, "new": new}.')
    return dict(pairs)


def _check_state(team: Member, case: Case) -> None:
    if case.state:
        try:
            State().entering((team.name,), team.state_schema).changes(case.state, '"state"', edit=True)
        except UsageError as error:
            raise case.error(str(error)) from None


def _uses_local_model(member: Member, inherited: Model | None) -> bool:
    model = member.model or inherited
    if isinstance(member, Agent | Supervisor) and is_embedded(chat_model(model)):
        return True
    return any(_uses_local_model(inner, model) for inner in member.inside)
