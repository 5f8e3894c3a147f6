"""What an evaluation measured."""

import os
from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from teamgraph.errors import TeamgraphError
from teamgraph.insight.evaluation import display, export
from teamgraph.insight.evaluation.scores import Difference, Score
from teamgraph.insight.evaluation.trials import Trial
from teamgraph.insight.evaluation.verdict import verdict


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation:
    """Print it for the table, the verdict and the runs that did not pass."""

    teams: list[str]
    cases: int
    repeats: int
    trials: list[Trial]
    threshold: float | None = None
    stopped: str | None = None
    """Why not every run was made."""
    lone: list[str] = field(default_factory=list)
    """The teams that are one agent."""
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def _paired(self) -> dict[str, list[Trial]]:
        """After an early stop, a run that only some teams made would favour or burden them."""
        made = Counter((trial.number, trial.repeat) for trial in self.trials)
        whole = [trial for trial in self.trials if made[trial.number, trial.repeat] == len(self.teams)]
        return {team: [trial for trial in whole if trial.team == team] for team in self.teams if whole}

    @cached_property
    def scores(self) -> dict[str, Score]:
        return {team: Score.of(trials) for team, trials in self._paired.items()}

    @cached_property
    def differences(self) -> list[Difference]:
        """Against the first single agent, or else the first team."""
        paired, base = self._paired, (self.lone or self.teams)[0]
        return [Difference.of(paired[team], paired[base], len(paired) - 1) for team in paired if team != base]

    @property
    def verdict(self) -> str | None:
        if not self.differences:
            return None
        return verdict(self.scores, self.differences, about_teams=len(self.lone) == 1)

    @property
    def accuracy(self) -> float:
        """The first team's. It is 0 if nothing was measured."""
        return self.scores[self.teams[0]].accuracy if self.scores else 0.0

    @property
    def passed(self) -> bool:
        """Whether it ran to the end, and the first team reached the threshold. With none, all its runs must pass."""
        return not self.stopped and self.accuracy >= (1 if self.threshold is None else self.threshold)

    @property
    def failures(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.passed]

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.stopped:
            planned = self.cases * self.repeats * len(self.teams)
            notes.append(f"Stopped after {len(self.trials):,} of {planned:,} runs. {self.stopped}")
            if unpaired := len(self.trials) - sum(score.runs for score in self.scores.values()):
                notes.append(f"The scores leave out {unpaired:,} of those, whose cases not every team had finished.")
        if self.differences and (outages := sum(bool(trial.unanswered) for trial in self.trials)):
            notes.append(f"Runs that failed on a model call ({outages:,}) count as misses, and can tilt the verdict.")
        if self.differences and (spent := sum(trial.out_of_budget for trial in self.trials)):
            notes.append(f"Runs that reached their budget ({spent:,}) count as misses, and can tilt the verdict.")
        models = {team: {name for each in trials for name in each.models} for team, trials in self._paired.items()}
        if len({frozenset(names) for names in models.values() if names}) > 1:
            used = "; ".join(f"{team}: {', '.join(sorted(names)) or 'none'}" for team, names in models.items())
            notes.append(f"The models differ, so a gap may be theirs and not the design's ({used}).")
        return [*notes, *self.remarks]

    def to_dict(self) -> dict[str, Any]:
        """As `teamgraph eval --json` prints it."""
        plain = "cases", "repeats", "threshold", "passed", "stopped", "verdict", "notes"
        return {name: getattr(self, name) for name in plain} | {
            "scores": list(map(asdict, self.scores.values())),
            "differences": list(map(asdict, self.differences)),
            "trials": [trial.to_dict() for trial in self.trials],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """A `.json` file gets `to_dict()`, and a `.csv` file a row for each run."""
        export.save(self.to_dict(), path)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


class EvaluationStopped(TeamgraphError):
    """A model or the store cannot be used, so further runs would measure nothing. `evaluation` has those so far."""

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__(evaluation)
        self.evaluation = evaluation

    def __str__(self) -> str:
        return self.evaluation.stopped or ""
