"""The statistics say what the sample can show, and no more."""

from math import comb

import pytest

from teamgraph import Agent, as_member
from teamgraph.insight.evaluation import Case, evaluate
from teamgraph.insight.evaluation.intervals import of_difference
from teamgraph.testing import ScriptedModel


def compared(tasks, team_passes, single_passes, **options):
    def knows(passes):
        return lambda task: "right" if int(task) in passes else "wrong"

    single = Agent("single", model=ScriptedModel(lambda request: knows(single_passes)(request.last.text)))
    cases = [Case(str(number), answer="right") for number in range(tasks)]
    return evaluate([as_member(knows(team_passes), name="team"), single], cases, **options)


def test_repeats_and_copies_of_a_case_do_not_narrow_the_interval():
    once, thrice = (compared(10, range(8), range(5), repeats=repeats) for repeats in (1, 3))
    assert once.scores["team"].interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert thrice.scores["team"].interval == pytest.approx(once.scores["team"].interval)
    assert thrice.differences[0].interval == pytest.approx(once.differences[0].interval)
    copies = evaluate(as_member(lambda task: "ok", name="a"), [Case("Go.", answer="ok")] * 20)
    assert copies.scores["a"].interval[0] < 0.25


@pytest.mark.parametrize(
    ("tasks", "team", "single", "words"),
    [
        (12, range(12), range(3), "A team helps here: team is more accurate than single"),
        (12, range(3), range(12), "No team is needed here: single is more accurate"),
        (12, range(11), range(9), "do not show that a team is needed, and cannot rule out a gain of up to"),
        (12, range(12), range(12), "harder cases"),
        (12, range(3), range(2), "None passes even half"),
        (12, (), (), "No verdict: nothing passed"),
        (5, range(5), (), "No verdict: that takes at least 10"),
        (60, range(50), range(50), "No team is needed here: any gain over single is at most 5 points"),
    ],
)
def test_the_verdict(tasks, team, single, words):
    assert words in compared(tasks, team, single).verdict


@pytest.mark.parametrize("tasks", [10, 30, 100])
@pytest.mark.parametrize("disagreement", [0.1, 0.3, 0.6])
def test_equal_teams_are_rarely_told_apart(tasks, disagreement):
    """Summed over every possible outcome, which is too many to run."""
    chance = sum(
        comb(tasks, won + lost) * comb(won + lost, won) * (disagreement / 2) ** (won + lost)
        * (1 - disagreement) ** (tasks - won - lost)
        for won in range(tasks + 1)
        for lost in range(tasks + 1 - won)
        if of_difference(won / tasks, lost / tasks, tasks, 1)[0] > 0
    )  # fmt: skip
    assert chance < 0.03
