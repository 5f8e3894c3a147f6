"""A team's trials, summed up, and set against another's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from teamgraph.insight.evaluation import intervals
from teamgraph.insight.evaluation.intervals import Interval
from teamgraph.insight.evaluation.trials import Trial
from teamgraph.names import folded


def by_task(trials: Sequence[Trial]) -> dict[str, list[bool]]:
    """A case that is listed twice is a repeat too."""
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for trial in trials:
        outcomes[repr((folded(trial.case.task), trial.case.state))].append(trial.passed)
    return outcomes


@dataclass(frozen=True, kw_only=True)
class Score:
    """Calls, tokens and cost are means for one run."""

    team: str
    runs: int
    passed: int
    failed: int
    """Runs that ended in an error or were cancelled."""
    paused: int
    """Runs that did not pass, and stopped for a person, a budget or a loop."""
    accuracy: float
    interval: Interval
    route_accuracy: float | None
    calls: float
    tokens: float
    cost: float | None
    seconds: float
    """The median, since the first run may have had to load a model."""

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Score:
        usages = [trial.result.usage for trial in trials]
        costs = [usage.cost for usage in usages if usage.cost is not None]
        routes = [trial.on_route for trial in trials if trial.on_route is not None]
        missed = [trial.result.status for trial in trials if not trial.passed]
        passed = len(trials) - len(missed)
        size = intervals.effective_size(list(map(len, by_task(trials).values())))
        return cls(
            team=trials[0].team,
            runs=len(trials),
            passed=passed,
            failed=missed.count("failed") + missed.count("cancelled"),
            paused=missed.count("paused"),
            accuracy=passed / len(trials),
            interval=intervals.of_share(passed / len(trials), size),
            route_accuracy=fmean(routes) if routes else None,
            calls=fmean(usage.calls for usage in usages),
            tokens=fmean(usage.input_tokens + usage.output_tokens for usage in usages),
            cost=fmean(costs) if len(costs) == len(trials) else None,
            seconds=median(trial.seconds for trial in trials),
        )


@dataclass(frozen=True, kw_only=True)
class Difference:
    """A team's accuracy less the baseline's, on the same tasks."""

    team: str
    baseline: str
    difference: float
    interval: Interval
    better_on: int
    worse_on: int
    tasks: int

    @classmethod
    def of(cls, trials: Sequence[Trial], baseline: Sequence[Trial], comparisons: int) -> Difference:
        ours, theirs = by_task(trials), by_task(baseline)
        gaps = [sum(ours[task]) - sum(theirs[task]) for task in ours]
        won, lost = (sum(max(0, sign * gap) for gap in gaps) / len(trials) for sign in (1, -1))
        size = intervals.effective_size(list(map(len, ours.values())))
        return cls(
            team=trials[0].team,
            baseline=baseline[0].team,
            difference=won - lost,
            interval=intervals.of_difference(won, lost, size, comparisons),
            better_on=sum(gap > 0 for gap in gaps),
            worse_on=sum(gap < 0 for gap in gaps),
            tasks=len(gaps),
        )
