"""Each rule on a team with the fault planted, and on the nearest team without it."""

from dataclasses import replace
from itertools import accumulate

import pytest

from teamgraph import Agent, Supervisor, Workflow
from teamgraph.insight import diagnose
from teamgraph.runs.trace import Trace
from teamgraph.testing import ScriptedModel, call, delegate, deliver, step
from tests.insight.newsroom import Newsroom
from tests.scripts import says, uses

LONG = " ".join(f"Fact number {number} holds." for number in range(30))


def look(query: str = "") -> str:
    return f"About {query}."


def led(members, *replies):
    return Supervisor(members, model=ScriptedModel(list(replies)))


def repeated_call(planted):
    return says("a", call("look", query="x"), call("look", query="x" if planted else "y"), "Done.", tools=[look])


def repeated_across_agents(planted):
    return Workflow([[uses("a", look, query="x"), uses("b", look, query="x" if planted else "y")]])


def repeated_step(planted):
    again = step("2", "a", "Find x." if planted else "Find y.", final=True)
    finder = Agent(
        "a",
        model=ScriptedModel(lambda r: "Found." if r.last.type == "tool" else call("look", query=r.text)),
        tools=[look],
    )
    return led([finder], delegate(step("1", "a", "Find x.")), delegate(again))


def unused_step(planted):
    write = step("2", "b", "Write.", needs=[] if planted else ["1"], final=True)
    return led([says("a", "Facts."), says("b", "Report.")], delegate(step("1", "a", "Find."), write))


def hidden_stage(planted):
    return Workflow([says("a", "Facts."), says("b", "Report.")], share=lambda work: None if planted else work.result)


def retyped_answer(planted):
    return led([says("a", LONG)], delegate(step("1", "a", "Find.")), f"Here it is: {LONG}" if planted else deliver("1"))


def retyped_into_a_task(planted):
    write = step("2", "b", f"Use this: {LONG}" if planted else "Use it.", needs=["1"], final=True)
    return led([says("a", LONG), says("b", "Short.")], delegate(step("1", "a", "Find.")), delegate(write))


def retyped_by_a_stage(planted):
    return Workflow([says("a", LONG), says("b", LONG if planted else LONG.replace("holds", "stands", 5))])


def tools_not_used(planted):
    return says("a", *([] if planted else [call("look")]), "It is 7.", tools=[look])


def growing(planted):
    def read(page: int) -> str:
        return f"Page {page}. " + "word " * (2000 if planted else 20)

    return says("a", *(call("read", page=page) for page in range(5)), "Done.", tools=[read])


def flaky(works: bool = False) -> str:
    if not works:
        raise OSError("Down.")
    return "7"


def error_not_admitted(planted):
    return says("a", call("flaky"), "It is 7." if planted else "抱歉，查询失败。", tools=[flaky])


def error_not_retried(planted):
    return says("a", call("flaky"), *([] if planted else [call("flaky", works=True)]), "It is 7.", tools=[flaky])


FAULTS = [
    (repeated_call, "repeated work", "look"),
    (repeated_across_agents, "repeated work", "look"),
    (repeated_step, "repeated work", "a"),
    (unused_step, "unused result", "a"),
    (hidden_stage, "unused result", "a"),
    (retyped_answer, "re-typed result", "a"),
    (retyped_into_a_task, "re-typed result", "a"),
    (retyped_by_a_stage, "re-typed result", "a"),
    (tools_not_used, "tools not used", "a"),
    (growing, "growing context", "scripted"),
    (error_not_admitted, "ignored error", "flaky"),
    (error_not_retried, "ignored error", "flaky"),
]


@pytest.mark.parametrize(("team", "rule", "first"), FAULTS, ids=[fault[0].__name__ for fault in FAULTS])
def test_a_planted_fault_is_found_and_its_absence_is_not(team, rule, first):
    assert diagnose(team(False).run("Go.")) == []
    result = team(True).run("Go.")
    (finding,) = diagnose(result)
    assert finding.rule == rule
    assert next(span.name for span in result.trace.spans if span.number == finding.events[0]) == first
    assert f"#{finding.events[0]}" in str(finding)
    assert finding.advice in str(finding)


def paced(team, slow):
    """The run's trace on a clock of our own, where only the slow calls take long."""
    events = team.run("Go.").trace.events
    times = accumulate(60 if slow(event) else 1 if event.kind == "model_end" else 0 for event in events)
    return Trace([replace(event, time=time) for event, time in zip(events, times, strict=True)])


@pytest.mark.parametrize(
    ("slow", "found"),
    [
        (lambda event: event.kind == "tool_end", ["look took 60.0 s of the run's 64.0."]),
        (lambda event: event.kind == "model_end" and event.agent == "c", ["c took 60.0 s of the run's 63.0."]),
        (lambda event: event.kind == "model_end", []),
    ],
)
def test_a_step_that_dominates_the_time(slow, found):
    team = Workflow([uses("a", look), says("b", "B."), says("c", "C.")])
    assert [finding.problem for finding in diagnose(paced(team, slow))] == found


def test_a_long_thread_is_a_growing_context():
    agent = says("a", "word " * 1000)
    results = [agent.run("More.", thread="t") for _ in range(25)]
    assert diagnose(results[5]) == []
    assert [finding.advice for finding in diagnose(results[-1])] == ["Start a new thread for each new topic."]


def test_a_follow_up_may_rest_on_an_earlier_tool_result():
    agent = says("a", call("look"), "Seven.", "As I said, seven.", tools=[look])
    assert [diagnose(agent.run(task, thread="t")) for task in ("What?", "Again?")] == [[], []]


def test_a_resumed_run_has_repeated_nothing():
    room = Newsroom(approve=["search"])
    result = room.team.run("Go.")
    while result.pending:
        result = room.team.resume(result.id, result.pending[0].approve())
    assert (result.status, diagnose(result)) == ("done", [])
