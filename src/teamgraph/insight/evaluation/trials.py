"""One run of one case by one team."""

from dataclasses import dataclass, field
from typing import Any

from teamgraph.insight.evaluation.cases import Case
from teamgraph.insight.evaluation.checks import shortfalls
from teamgraph.insight.evaluation.expectations import Expectation, knows_route
from teamgraph.insight.evaluation.routes import follows, route_text, visits_in
from teamgraph.insight.roster import Roster
from teamgraph.names import matching
from teamgraph.runs.result import Result


@dataclass(frozen=True, kw_only=True)
class Trial:
    team: str
    case: Case
    number: int
    """Of the case, from 1."""
    repeat: int
    faults: list[str]
    """Why it did not pass."""
    route: str
    on_route: bool | None
    """`None` if the case has no route, or this team lacks its members."""
    tools: list[str]
    seconds: float
    result: Result = field(repr=False)

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def models(self) -> set[str]:
        return {event.data["model"] for event in self.result.trace if event.kind == "model_start"}

    @property
    def unanswered(self) -> set[str]:
        """In a failed run, the models whose calls ended in an error."""
        calls = (event.data for event in self.result.trace if event.kind == "model_end")
        return {call["model"] for call in calls if "error" in call} if self.result.status == "failed" else set()

    @property
    def out_of_budget(self) -> bool:
        return any(event.data.get("spent") for event in self.result.trace if event.kind == "run_end")

    def to_dict(self) -> dict[str, Any]:
        result = self.result
        return {
            "team": self.team,
            "case": self.number,
            "name": self.case.name,
            "repeat": self.repeat,
            "task": self.case.task,
            "passed": self.passed,
            "status": result.status,
            "faults": self.faults,
            "answer": result.answer if result.status == "done" else None,
            "route": self.route,
            "on_route": self.on_route,
            "tools": self.tools,
            **result.usage.to_dict(),
            "seconds": round(self.seconds, 3),
            "run": result.id,
        }


async def judged(expected: Expectation, result: Result, roster: Roster, **identity: Any) -> Trial:
    case, visits = expected.case, visits_in(result.trace)
    ended = [event.data for event in result.trace if event.kind == "tool_end"]
    tools = [roster.renamed.get(call["tool"], call["tool"]) for call in ended if "error" not in call]
    faults = await shortfalls(expected, result, tools)
    asked = [roster.renamed.get(each.tool, each.tool) for each in result.pending if each.tool]
    if case.approval and (asked or not faults) and not matching(case.approval, asked):
        faults.append(f"approval for {case.approval} was not asked")
    on_route = follows(visits, case.stages) if knows_route(roster, case) else None
    if on_route is False and expected.route_counts:
        faults.append(f"the route was {route_text(visits)}, not {' > '.join(map(' + '.join, case.stages))}")
    return Trial(
        case=case, faults=faults, route=route_text(visits), on_route=on_route, tools=tools, result=result, **identity
    )
