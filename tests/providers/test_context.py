"""Requests that outgrow the context window, or whose start changes for another reason."""

from itertools import count
from typing import TypedDict

import pytest
from langchain.agents.middleware import ModelFallbackMiddleware, dynamic_prompt

from teamgraph import Agent, RunFailed
from teamgraph.models.names import chat_model
from teamgraph.testing import call
from tests.providers.cast import forecast, forecaster
from tests.providers.servers.base import Refusal
from tests.scripts import events

CLAUDE = "anthropic:claude-sonnet-5-6"


def read(page: int, notes: str = "") -> str:
    """Gives a page."""
    return "Seen." if notes else f"Page {page}. " + "word " * 600


def only_overflows(server):
    return server.refusals and all("context" in each or "too long" in each for each in server.refusals)


def test_long_results_are_shortened_and_the_trace_says_so(server, model, way):
    server.window = 8000
    server.replies(*(call("read", page=page) for page in range(4)), "Done.")
    result = way.run(Agent("a", model=model, tools=[read]))
    assert result.answer == "Done."
    assert only_overflows(server)
    assert "is sent a condensed history: tool results shortened" in repr(result.trace)
    results = [each.text for each in server.exchanges[-1].request.messages if each.type == "tool"]
    assert [text[:7] for text in results] == [f"Page {page}." for page in range(4)]
    assert results[-1] == read(3)
    assert all("[Cut" not in each.text for each in result.messages)


def test_oldest_calls_go_with_their_results_when_shortening_is_not_enough(server, model):
    server.window = 8000
    server.replies(*(call("read", page=page, notes="note " * 300) for page in range(7)), "Done.")
    result = Agent("a", model=model, tools=[read]).run("Read the book.")
    assert result.answer == "Done."
    assert only_overflows(server)
    assert "tool calls left out" in events(result, "condense")[-1].data["reason"]
    last = server.exchanges[-1].request.messages
    assert last[1].text.startswith("Read the book.")
    assert last[-2].tool_calls[0]["args"]["page"] == 6


def test_long_thread_is_condensed(server, model):
    server.window, server.script = 4000, forecast
    agent = forecaster(model=model)
    for day in range(5):
        result = agent.run(f"Day {day}? " + "please " * 130, thread="t")
    assert only_overflows(server)
    assert "earlier turns condensed" in repr(result.trace)
    assert "Day 0?" in server.exchanges[-1].request.text


def test_task_that_fits_at_no_size_fails_at_once(server, model):
    server.window = 100
    with pytest.raises(RunFailed, match="does not fit its model's context window"):
        Agent("a", model=model).run("word " * 100)
    assert len(server.exchanges) == 1


def thoughts(exchange):
    return [each.additional_kwargs["thought"] for each in exchange.request.messages if each.type == "ai"]


def test_thinking_is_dropped_only_after_the_first_change(server):
    server.window = 8000
    server.replies(*(call("read", page=page) for page in range(3)), "Done.")
    Agent("a", model=CLAUDE, tools=[read]).run("Go.")
    assert thoughts(server.exchanges[-1]) == [server.exchanges[0].reply.thought, "", ""]


def test_thinking_is_dropped_when_instructions_change_on_resume(server, way, tmp_path):
    class Settings(TypedDict):
        unit: str

    agent = forecaster(
        model=CLAUDE, approve=["weather"], state_schema=Settings, instructions=lambda state: f"Use {state['unit']}."
    )
    server.replies(call("weather", city="Oslo"), call("weather", city="Rome"), "Rain.")
    store = tmp_path / "runs.db"
    result = way.run(agent, state={"unit": "Celsius"}, store=store)
    result = way.resume(agent, result.id, [result.pending[0].approve()], state={"unit": "Kelvin"}, store=store)
    result = way.resume(agent, result.id, [result.pending[0].approve()], store=store)
    assert result.answer == "Rain."
    assert thoughts(server.exchanges[-1]) == ["", server.exchanges[1].reply.thought]


@pytest.mark.parametrize("output_version", [None, "v1"])
def test_thinking_is_dropped_when_middleware_changes_the_prompt(server, way, output_version):
    numbers = count()
    model = chat_model(CLAUDE).model_copy(update={"output_version": output_version})
    server.script = forecast
    agent = forecaster(model=model, middleware=[dynamic_prompt(lambda request: f"Call {next(numbers)}.")])
    assert way.run(agent).status == "done"
    assert thoughts(server.exchanges[-1]) == [""]


@pytest.mark.parametrize("spare", ["deepseek:deepseek-flash", "openai:gpt-5.6-luna", "anthropic:claude-opus-5-6"])
def test_fallback_model_is_not_sent_another_models_reasoning(server, model, spare):
    server.replies(call("weather", city="Oslo"), Refusal("Not today.", 403), "Rain.")
    assert forecaster(model=model, middleware=[ModelFallbackMiddleware(spare)]).run("Go.").answer == "Rain."
    if model.partition(":")[0] != spare.partition(":")[0]:
        assert "in private" not in server.exchanges[-1].sent
