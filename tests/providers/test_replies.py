"""Replies that cannot be used as they are."""

import pytest

from teamgraph import Agent, RunFailed
from teamgraph.testing import call
from tests.providers.cast import assert_history_kept, forecaster
from tests.providers.servers.base import Reply
from tests.scripts import events


@pytest.mark.parametrize(("finish", "words"), [("length", "cut off"), ("filter", "filtered")])
def test_incomplete_reply_is_never_the_answer(server, model, way, finish, words):
    server.replies(Reply("Half an ans", finish=finish))
    with pytest.raises(RunFailed, match=words):
        way.run(Agent("a", model=model))
    assert not server.refusals


def test_cut_off_call_and_empty_reply_are_asked_for_again(server, model, way):
    cut = Reply(calls=[("weather", '{"city": "Os')], finish="length")
    server.replies(cut, call("weather", city="Oslo"), Reply(), "Rain.")
    result = way.run(forecaster(model=model))
    assert result.answer == "Rain."
    assert [event.data["args"] for event in events(result, "tool_start")] == [{"city": "Oslo"}]


@pytest.mark.parametrize("broken", ['{"city": "Zanzi', "city=Zanzi"])
def test_broken_arguments_are_neither_run_nor_sent_again(server, model, way, broken):
    server.replies(Reply("Let me see.", [("weather", broken), ("weather", '{"city": "Oslo"}')]), "Rain.")
    result = way.run(forecaster(model=model))
    assert result.answer == "Rain."
    assert [event.data["args"] for event in events(result, "tool_start")] == [{"city": "Oslo"}]
    assert "Zanzi" not in server.exchanges[-1].sent
    assert_history_kept(server.exchanges, thinks="gpt-4" not in model)


def test_arguments_that_are_no_object_are_asked_for_again(server, model, way):
    server.replies(Reply(calls=[("weather", '["Zanzi"]')]), call("weather", city="Oslo"), "Rain.")
    assert way.run(forecaster(model=model)).answer == "Rain."
    assert "Zanzi" not in server.exchanges[-1].sent


def test_call_of_a_tool_with_an_illegal_name_is_mended(server, model, way):
    server.replies(call("查 天气!", city="Oslo"), "Sorry.")
    assert way.run(forecaster(model=model)).answer == "Sorry."
    assert "Tools: weather" in server.exchanges[-1].request.last.text
    assert_history_kept(server.exchanges, thinks="gpt-4" not in model)


def test_tool_without_parameters_may_be_called_with_no_arguments_at_all(server, model, way):
    def now() -> str:
        """Tells the time."""
        return "Noon."

    server.replies(Reply(calls=[("now", "")]), "It is noon.")
    assert way.run(Agent("a", model=model, tools=[now])).answer == "It is noon."
    assert server.exchanges[-1].request.last.text == "Noon."


def test_half_a_surrogate_pair_in_a_reply_does_not_fail_the_next_request(server):
    def look(word: str) -> str:
        return word

    server.replies(Reply(calls=[("look", '{"word": "a\\ud83d"}')]), "Done.")
    assert Agent("a", model="deepseek:deepseek-flash", tools=[look]).run("Go.").answer == "Done."
    assert server.exchanges[-1].request.last.text == "a?"
