"""A provider is down, slow or refuses the key."""

import socket
import traceback

import pytest

from teamgraph import Agent, RunFailed, Supervisor, UsageError
from teamgraph.testing import call, delegate, step
from tests.providers.cast import forecaster, stored_bytes
from tests.providers.servers.base import KEY, Page, Refusal, Reply

LONG = "A reply that is long enough to be broken off in the middle of its words. " * 3
PLAN = delegate(step("a", "forecaster", "Look.", final=True))


def failure(run, *args, **options):
    with pytest.raises(RunFailed) as caught:
        run(*args, **options)
    return caught.value


def key_variable(model):
    return f"{model.partition(':')[0].upper()}_API_KEY"


def test_passing_errors_are_retried_and_count_as_one_call(server, model, way):
    server.replies(Refusal("Slow down.", 429), Refusal("Oops.", 500), "Hello.")
    result = way.run(Agent("a", model=model))
    assert (result.answer, result.usage.calls) == ("Hello.", 1)


@pytest.mark.parametrize(("status", "words"), [(429, "rate limit"), (503, "is down")])
def test_lasting_error_gets_three_tries_in_all_and_can_be_resumed(server, model, way, status, words):
    server.replies(PLAN, call("weather", city="Oslo"), Refusal("Try later.", status))
    team = Supervisor([forecaster()], model=model)
    failed = failure(way.run, team)
    assert all(part in str(failed) for part in ("forecaster", words, str(status), "Try later."))
    assert len(server.exchanges) == 2 + 3
    server.replies("Rain.")
    assert way.resume(team, failed.result.id).answer == "Rain."
    assert len(server.exchanges) == 2 + 3 + 1


@pytest.mark.parametrize(
    ("model", "refusal"),
    [
        ("deepseek:deepseek-flash", Refusal("Insufficient Balance", 402)),
        ("openai:gpt-4.1-mini", Refusal("You exceeded your current quota.", 429, "insufficient_quota")),
        ("anthropic:claude-sonnet-5-6", Refusal("Your credit balance is too low to access the Anthropic API.")),
    ],
)
def test_spent_credit_ends_the_run_and_is_not_put_to_the_supervisor(server, model, refusal):
    server.replies(PLAN, refusal)
    assert "forecaster's model has no credit" in str(failure(Supervisor([forecaster()], model=model).run, "Go."))
    # The client tries every 429 again, and teamgraph adds no tries of its own.
    assert len(server.exchanges) == (4 if refusal.status == 429 else 2)


@pytest.mark.parametrize(
    ("model", "way"),
    [("deepseek:deepseek-flash", True), ("anthropic:claude-sonnet-5-6", False)],
    indirect=["way"],
)
def test_stall_is_given_up_and_can_be_resumed(server, model, way, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_TIMEOUT", "0.1")
    server.replies(Reply(fault="stall"))
    agent = Agent("a", model=model)
    failed = failure(way.run, agent)
    assert "TEAMGRAPH_TIMEOUT" in str(failed)
    assert len(server.exchanges) <= 3
    monkeypatch.delenv("TEAMGRAPH_TIMEOUT")
    server.replies("Hello.")
    assert way.resume(agent, failed.result.id).answer == "Hello."


@pytest.mark.parametrize("way", [True], indirect=True)
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("drop", "broke off"),
        ("end", "broke off"),
        ("error", "overloaded"),
        ("hang", "TEAMGRAPH_TIMEOUT"),
        ("trickle", "TEAMGRAPH_TIMEOUT"),
    ],
)
def test_stream_that_breaks_midway_is_no_answer_and_can_be_resumed(server, model, way, fault, words, monkeypatch):
    if words == "TEAMGRAPH_TIMEOUT":
        monkeypatch.setenv("TEAMGRAPH_TIMEOUT", "0.1")
    server.replies(Reply(LONG, fault=fault))
    agent = Agent("a", model=model)
    failed = failure(way.run, agent)
    assert "a's model" in str(failed)
    assert words in str(failed)
    monkeypatch.delenv("TEAMGRAPH_TIMEOUT", raising=False)
    server.replies("Whole.")
    assert way.resume(agent, failed.result.id).answer == "Whole."
    assert "broken off" not in server.exchanges[-1].sent


@pytest.mark.parametrize(
    "page", [Page("text/html", "<html>Sign in</html>"), Page("application/json", '{"error": {"message": "No."}}')]
)
def test_reply_that_is_not_the_providers_ends_the_run(server, model, way, page):
    server.replies(PLAN, page)
    assert "forecaster's model" in str(failure(way.run, Supervisor([forecaster()], model=model)))
    assert len(server.exchanges) == 2


def test_address_that_nobody_serves_is_named():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        failed = failure(Agent("a", model=f"small@http://me:opensesame@{address}/v1").run, "Go.")
    assert f"could not be reached at http://{address}" in str(failed)
    assert "opensesame" not in str(failed)


def test_wrong_key_fails_at_once_and_shows_nowhere(server, model, way, monkeypatch, tmp_path, caplog):
    wrong, store = "sk-mistyped-0a1b2c3d4e5f6789", tmp_path / "runs.db"
    monkeypatch.setenv(key_variable(model), wrong)
    agent = Agent("a", model=model)
    failed = failure(way.run, agent, store=store)
    assert str(failed) == f"a's model refused the API key. Check {key_variable(model)}, then resume or run again."
    assert len(server.exchanges) == 1
    shown = [failed.result.trace.to_json(), *traceback.format_exception(failed), caplog.text, str(stored_bytes(store))]
    assert not any(part in text for text in shown for part in (wrong[:10], wrong[-6:]))
    monkeypatch.setenv(key_variable(model), KEY)
    assert way.resume(agent, failed.result.id, store=store).answer == "Hello."
    assert KEY.encode() not in stored_bytes(store)


def test_key_quoted_in_another_error_shows_nowhere(server, model, tmp_path):
    server.replies(Refusal(f"The key {KEY} ({KEY[:10]}****{KEY[-6:]}) may not use this model.", 403))
    failed = failure(Agent("a", model=model).run, "Go.", store=tmp_path / "runs.db")
    assert "may not use this model" in str(failed)
    shown = f"{failed} {failed.result.trace.to_json()} {stored_bytes(tmp_path / 'runs.db')}"
    assert KEY[:10] not in shown
    assert KEY[-6:] not in shown


@pytest.mark.parametrize("key", ["", " ", "sk-你的密钥12345", "sk-first1\nsk-second2"])
def test_missing_or_unsendable_key_is_refused_before_any_call(server, model, key, monkeypatch):
    monkeypatch.setenv(key_variable(model), key)
    with pytest.raises(UsageError, match=key_variable(model)) as caught:
        Supervisor([forecaster(model=model)], model=f"small@{server.url}/openai").run("Go.")
    assert "sk-" not in str(caught.value)
    assert not server.exchanges


def test_key_pasted_with_a_line_end_works(model, monkeypatch):
    monkeypatch.setenv(key_variable(model), f" {KEY}\r\n")
    assert Agent("a", model=model).run("Go.").answer == "Hello."
