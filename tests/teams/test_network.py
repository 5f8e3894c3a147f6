from itertools import count
from typing import TypedDict

import pytest
from langgraph.types import Command

from teamgraph import Budget, Network, UsageError
from teamgraph.testing import call, handoff
from tests.scripts import assert_portable, events, says, streamed, uses


def balance():
    return 42


def test_a_specialist_takes_three_calls_and_the_follow_up_goes_straight_to_it_in_two(store):
    triage, billing = says("triage", handoff("billing", "They want their balance.")), uses("billing", balance)
    team = Network([triage, billing])
    first = team.run("My balance?", thread="t", store=store)
    second = team.run("And now?", thread="t", store=store)
    assert (first.answer, first.usage.calls, second.usage.calls) == ("billing: 42", 3, 2)
    assert len(triage.model.requests) == 1
    assert all(part in billing.model.requests[0].text for part in ("My balance?", "They want their balance."))
    for request in billing.model.requests:
        assert_portable(request.messages)
    assert team.run("Other.", thread="u", store=store).usage.calls == 3


def test_routes_limit_whom_a_member_can_hand_over_to():
    first = says("a", handoff("c"), handoff("b"))
    last = says("b", "Mine.")
    result = Network([last, first, says("c", "Never.")], start="a", routes={"a": ["b"], "b": []}).run("Go.")
    assert result.answer == "Mine."
    assert "Choose from: b." in first.model.requests[1].last.text
    assert not last.model.requests[0].tools


def test_an_unknown_route_is_refused_with_the_members_names():
    with pytest.raises(UsageError, match=r'"writer" hands over to "reviwer", which is not a member.*writer, reviewer'):
        Network([says("writer", "x"), says("reviewer", "x")], routes={"writer": ["reviwer"]})


def test_a_tool_called_with_a_handoff_runs_and_its_result_is_kept():
    second = says("b", "Done.")
    first = says("a", [handoff("b"), call("balance")], tools=[balance])
    result = Network([first, second], share="full").run("Go.")
    assert result.usage.calls == 2
    assert "balance({}): 42" in second.model.requests[0].text


def test_the_first_of_two_handoffs_wins_and_the_second_is_refused():
    result = Network([says("a", [handoff("b"), handoff("c")]), says("b", "B."), says("c", "C.")]).run("Go.")
    assert result.answer == "B."
    assert [message.text.startswith("Refused") for message in result.messages if message.type == "tool"].count(
        True
    ) == 1


def test_handing_back_and_forth_is_nudged_and_then_paused_and_can_be_resumed(store):
    a, b = says("a", handoff("b", "Yours.")), says("b", handoff("a", "No, yours."))
    team = Network([a, b])
    result = team.run("Go.", store=store)
    assert (result.status, len(events(result, "nudge"))) == ("paused", 1)
    assert all(word in result.reason for word in ("loop", "a", "b"))
    assert result.usage.calls <= 12
    assert "nothing new" in a.model.requests[-1].last.text
    b.model.script = lambda request: "Fine, mine."
    assert team.resume(result.id, store=store).answer == "Fine, mine."


def test_a_member_that_gets_control_back_sees_its_own_earlier_working_and_others_do_not():
    a = says("a", call("balance"), handoff("b", "Check it."), "Done.", tools=[balance])
    b = says("b", handoff("a", "Checked."))
    Network([a, b]).run("Go.")
    assert "42" in a.model.requests[-1].text
    assert "42" not in b.model.requests[0].text


class Ticket(TypedDict):
    priority: int


def test_a_handoff_carries_a_state_update_that_is_validated():
    a = says("a", handoff("b", priority="high"), handoff("b", priority=2))

    def b(task, state):
        return f"priority {state['priority']}"

    result = Network([a, b], state_schema=Ticket).run("Go.")
    assert "cannot take 'high'" in a.model.requests[1].last.text
    assert (result.answer, result.state) == ("priority 2", {"priority": 2})


def test_functions_that_hand_over_for_ever_are_bounded():
    numbers = count()

    def ping(task):
        return Command(goto="pong", update={"messages": [("ai", str(next(numbers)))]})

    def pong(task):
        return Command(goto="ping", update={"messages": [("ai", str(next(numbers)))]})

    assert "limit on calls" in Network([ping, pong]).run("Go.", budget=Budget(calls=10)).reason


def test_words_said_with_a_handoff_are_progress_and_not_the_answer():
    team = Network([says("a", ["Let me pass you on.", handoff("研究員")]), says("研究員", "答案在此。")])
    pieces, result = streamed(team.stream("Go."))
    assert "".join(pieces) == result.answer == "答案在此。"
    assert [(event.agent, event.data["to"]) for event in events(result, "handoff")] == [("a", "研究員")]
