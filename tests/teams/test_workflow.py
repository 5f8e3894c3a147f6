import threading

import pytest
from pydantic import BaseModel

from teamgraph import RunFailed, UsageError, Workflow
from teamgraph.testing import call, handoff
from tests.scripts import events, says, streamed


def order(result):
    return "".join(event.agent for event in events(result, "start") if len(event.path) == 2)


def test_stages_run_in_order_with_no_routing_calls_and_the_last_one_streams():
    last = says("C", "the final words")
    pieces, result = streamed(Workflow([says("A", "from A"), says("B", "from B"), last]).stream("Go."))
    assert (order(result), result.usage.calls, pieces) == ("ABC", 3, ["the ", "final ", "words"])
    assert all(part in last.model.requests[0].text for part in ("Go.", "from A", "from B"))


def test_a_nested_list_runs_in_parallel():
    together = threading.Barrier(2, timeout=10)

    def left(task):
        together.wait()
        return "left"

    def right(task):
        together.wait()
        return "right"

    assert Workflow([[left, right]]).run("Go.").answer == "left\n\nright"


@pytest.mark.parametrize(("choice", "expected"), [("C", "ABCD"), ("D", "ABD")])
def test_an_agent_picks_d_or_c_and_then_d_with_no_extra_call(choice, expected):
    last = says("D", "done")
    stages = [says("A", "a"), says("B", handoff(choice, "What B found.")), says("C", "c"), last]
    result = Workflow(stages, branches={"B": ["C", "D"]}).run("Go.")
    assert (order(result), result.usage.calls) == (expected, len(expected))
    assert last.model.requests[0].text.count("What B found.") == 1


def test_an_agent_that_forgets_to_choose_is_asked_and_its_result_is_kept():
    last = says("D", "done")
    chooser = says("B", "What B found.", call("answer", reason="C is not needed.", next="D"))
    result = Workflow([chooser, says("C", "c"), last], branches={"B": ["C", "D"]}).run("Go.")
    assert order(result) == "BD"
    assert "What B found." in last.model.requests[0].text
    assert events(result, "handoff")[0].data["reason"] == "C is not needed."


class Review(BaseModel):
    good: bool


def test_write_review_revise_ends_with_the_approved_draft(store):
    writer = says("W", "draft 1", "draft 2")
    reviewer = says("R", call("answer", good=False), call("answer", good=True), output=Review)
    team = Workflow([writer, reviewer], branches={"R": lambda review: "END" if review.good else "W"}, answer="W")
    pieces, result = streamed(team.stream("Go.", store=store))
    assert (order(result), result.answer, "".join(pieces)) == ("WRWR", "draft 2", "draft 2")
    assert '"good": false' in writer.model.requests[1].text


def test_a_loop_pauses_after_max_rounds_and_a_resume_allows_as_many_again(store):
    team = Workflow([says("W", "draft"), says("R", "bad")], branches={"R": lambda review: "W"}, max_rounds=2)
    result = team.run("Go.", store=store)
    assert (result.status, result.usage.calls) == ("paused", 4)
    assert "W has run 2 times" in result.reason
    assert team.resume(result.id, store=store).usage.calls == 8


def test_a_branch_into_a_parallel_stage_runs_only_the_chosen_member():
    stages = [says("A", "a"), [says("B", "b"), says("C", "c")], says("D", "d")]
    assert order(Workflow(stages, branches={"A": lambda result: "C"}).run("Go.")) == "ACD"


def test_a_branch_to_nobody_lists_the_members():
    with pytest.raises(UsageError, match="Members: A, B"):
        Workflow([says("A", "a"), says("B", "b")], branches={"A": ["X"]})
    with pytest.raises(RunFailed, match="Members: A, B"):
        Workflow([says("A", "a"), says("B", "b")], branches={"A": lambda result: "X"}).run("Go.")


def test_a_failed_stage_is_resumed_without_repeating_its_neighbours(store):
    first, sibling, flaky = says("A", "a"), says("B", "b", delay=0.05), says("C", RuntimeError("down"), "c")
    team = Workflow([first, [sibling, flaky]])
    with pytest.raises(RunFailed, match="down") as failure:
        team.run("Go.", store=store)
    assert team.resume(failure.value.result.id, store=store).answer == "b\n\nc"
    assert [len(each.model.requests) for each in (first, sibling, flaky)] == [1, 1, 2]


def test_a_function_can_ask_for_the_results_apart_from_the_task():
    def shout(results):
        return results[-1].result.upper()

    assert Workflow([says("A", "quiet"), shout]).run("Go.").answer == "QUIET"
