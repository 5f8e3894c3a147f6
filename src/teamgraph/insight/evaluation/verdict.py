"""What a comparison shows, in plain words, and no more than it shows."""

from collections.abc import Mapping, Sequence
from math import ceil

from teamgraph.insight.evaluation.intervals import tasks_to_show
from teamgraph.insight.evaluation.scores import Difference, Score

# With fewer, the intervals' approximation calls chance a difference too often.
FEWEST_TASKS = 10
NEGLIGIBLE = 0.05
_WORTH_FINDING = 0.1


def verdict(scores: Mapping[str, Score], differences: Sequence[Difference], *, about_teams: bool) -> str:
    """`about_teams` says that the baseline is a single agent and the others are teams."""
    base, tasks = differences[0].baseline, differences[0].tasks
    if tasks < FEWEST_TASKS:
        return f"No verdict: that takes at least {FEWEST_TASKS} different tasks, and this has {tasks}."
    if not any(score.passed for score in scores.values()):
        return "No verdict: nothing passed. Check the cases, the tools and the model."
    most = max(each.interval[1] for each in differences)
    if ahead := [each for each in differences if each.interval[0] > 0]:
        best = scores[max(ahead, key=lambda each: each.difference).team]
        opening = f"{'A team helps here: ' * about_teams}{best.team} is more accurate than {base}"
        said = [f"{opening}{_price(best, scores[base])}."]
        if len(differences) > 1:
            said.append(f"Each is tested against {base} only, so this does not rank the others.")
    elif most < 0:
        said = [f"{'No team is needed here: ' * about_teams}{base} is more accurate than {_names(differences)}."]
    elif most <= NEGLIGIBLE:
        said = [f"{'No team is needed here: ' * about_teams}any gain over {base} is at most {_points(most)}."]
    else:
        said = _undecided(scores, differences, about_teams)
    if all(score.accuracy == 1 for score in scores.values()):
        said.append("Everything passed, so harder cases would say more.")
    elif all(score.accuracy < 0.5 for score in scores.values()):
        said.append("None passes even half of its runs, so look at the faults before choosing.")
    return " ".join(said)


def _undecided(scores: Mapping[str, Score], differences: Sequence[Difference], about_teams: bool) -> list[str]:
    base = scores[differences[0].baseline]
    top = max(differences, key=lambda each: each.interval[1])
    claim = "a team is needed" if about_teams else f"anything is more accurate than {base.team}"
    said = [f"These cases do not show that {claim}, and cannot rule out a gain of up to {_points(top.interval[1])}."]
    if behind := [each for each in differences if each.interval[1] < 0]:
        said.append(f"They do show that {base.team} is more accurate than {_names(behind)}.")
    if all(score.tokens > base.tokens for score in scores.values() if score is not base):
        said.append(f"Meanwhile, {base.team} uses the fewest tokens.")
    needed = tasks_to_show(_WORTH_FINDING, (top.better_on + top.worse_on) / top.tasks, len(differences))
    if needed > top.tasks:
        said.append(f"To show a gap of {_points(_WORTH_FINDING)} would take about {ceil(needed / 10) * 10} tasks.")
    return said


def _price(team: Score, base: Score) -> str:
    return f", for {team.tokens / base.tokens:.1f} times the tokens" if base.tokens else ""


def _points(share: float) -> str:
    return f"{(points := ceil(round(share * 100, 6)))} point{'s' * (points != 1)}"


def _names(differences: Sequence[Difference]) -> str:
    return " and ".join(each.team for each in differences)
