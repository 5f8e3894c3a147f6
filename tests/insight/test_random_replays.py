"""Random teams and replies. For more seeds, set TEAMGRAPH_TEST_SEEDS=300."""

import os

import pytest

from teamgraph import Budget, RunFailed
from teamgraph.insight import assert_replays, diagnose, record
from tests.runs.chaos import Chaos


def finished(chaos):
    try:
        result = chaos.team.run("Go.", thread="t", budget=Budget(calls=40, depth=9))
        for _ in range(20):
            if result.pending:
                decisions = [decide(each, chaos.chance) for each in result.pending]
                result = chaos.team.resume(result.id, decisions)
    except RunFailed as failure:
        result = failure.result
    return result


def decide(pending, chance):
    if pending.kind == "question":
        return pending.reply("Yes.")
    edits = [pending.edit({"n": 3})] if "n" in pending.args else []
    return chance.choice([pending.approve(), pending.approve(), pending.reject(), *edits])


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEAMGRAPH_TEST_SEEDS", 25))))
def test_any_run_can_be_shown_and_a_finished_one_replays_to_the_same_end_with_no_call(seed, tmp_path):
    chaos = Chaos(seed)
    for _ in range(2):
        result = finished(chaos)
        assert all(map(str, [result.trace, *result.trace.calls, *diagnose(result)]))
        assert len(result.trace.calls) == result.usage.calls
        if result.status != "done":
            continue
        before = len(chaos.model.requests), len(chaos.payments)
        record(result, tmp_path / "run.yaml")
        again = assert_replays(chaos.team, tmp_path / "run.yaml")
        assert (again.answer, again.state) == (result.answer, result.state)
        assert (len(chaos.model.requests), len(chaos.payments)) == before
