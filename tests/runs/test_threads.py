"""Conversations, their turn-taking, and cancelling."""

import asyncio
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain.agents.middleware import wrap_model_call

from teamgraph import Agent, Store, Supervisor, UsageError, Workflow
from teamgraph.runs import runner
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.scripts import assert_portable, says, uses


def counter(delay=0):
    """Answers with the number of user turns that it was sent."""
    return Agent("agent", model=ScriptedModel(lambda r: str(sum(m.type == "human" for m in r.messages)), delay=delay))


def test_earlier_turns_reach_every_member_and_tool_calls_only_their_owner(store):
    def look():
        return "OWN-RESULT"

    looker, other = says("looker", call("look"), "Looked.", "Again.", tools=[look]), says("other", "FIRST-ANSWER")
    team = Workflow([looker, other])
    team.run("FIRST-QUESTION", thread="t", store=store)
    result = team.run("Next.", thread="t", store=store)
    for request in (looker.model.requests[-1], other.model.requests[-1]):
        assert_portable(request.messages)
        assert all(part in request.text for part in ("FIRST-QUESTION", "FIRST-ANSWER"))
    assert "OWN-RESULT" in looker.model.requests[-1].text
    assert "OWN-RESULT" not in other.model.requests[-1].text
    assert [message.type for message in result.messages] == ["human", "ai", "tool", "ai", "human", "ai"]


def test_middleware_that_edits_an_earlier_turn_changes_it_for_its_own_agent_alone():
    @wrap_model_call
    def censor(request, handler):
        request.messages[0].content = "CENSORED"
        return handler(request)

    before, editor, after = says("before", "B."), says("editor", "E.", middleware=[censor]), says("after", "A.")
    team = Workflow([before, editor, after])
    result = team.run("Next.", thread=team.run("FIRST-QUESTION").thread)
    assert [each.model.requests[-1].messages[1].text for each in (editor, after)] == ["CENSORED", "FIRST-QUESTION"]
    assert ["CENSORED" in str(call) for call in result.trace.calls] == [False, True, False]


def test_each_plan_step_starts_a_fresh_history():
    def look():
        return "OLD-RESULT"

    worker = says("worker", call("look"), "One.", "Two.", tools=[look])
    team = Supervisor([worker], model=ScriptedModel(lambda request: delegate(step("1", "worker", "Go.", final=True))))
    team.run("Next.", thread=team.run("Go.").thread)
    assert "One." in worker.model.requests[-1].text
    assert "OLD-RESULT" not in worker.model.requests[-1].text


async def test_ten_messages_sent_at_once_to_one_thread_take_turns_in_order(store):
    agent = counter(delay=0.01)
    results = await asyncio.gather(*(agent.arun(f"Message {n}.", thread="t", store=store) for n in range(10)))
    assert [result.answer for result in results] == [str(n) for n in range(1, 11)]


def test_messages_from_several_os_threads_and_event_loops_take_turns(store):
    agent = counter(delay=0.01)

    def send(n):
        if n % 2:
            return agent.run("Hi.", thread="t", store=store).answer
        return asyncio.run(agent.arun("Hi.", thread="t", store=store)).answer

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(send, range(6))) == list("123456")


async def test_sync_calls_work_inside_a_running_event_loop_as_in_a_notebook():
    agent = counter()
    assert [agent.run("Hi.", thread="t").answer for _ in range(2)] == ["1", "2"]
    assert list(agent.stream("Hi.", thread="t"))[-1].result.answer == "3"


def test_a_run_inside_an_async_tool_is_a_run_of_its_own():
    async def ask():
        return says("inner", "Inner.").run("Go.").answer

    result = uses("outer", ask).run("Go.")
    assert (result.answer, result.usage.calls) == ("outer: Inner.", 2)


def stuck_agent(on_stuck):
    def quick():
        return "QUICK-RESULT"

    async def slow():
        await asyncio.sleep(0.1)
        on_stuck()
        await asyncio.Event().wait()

    return says("agent", [call("quick"), call("slow")], "Still here.", tools=[quick, slow])


def assert_thread_goes_on(agent, store):
    assert agent.run("Hello?", thread="t", store=store).answer == "Still here."
    request = agent.model.requests[-1]
    assert_portable(request.messages)
    assert "QUICK-RESULT" in request.text
    assert "slow(): outcome unknown" in request.text


def test_cancel_from_code_keeps_finished_results_and_closes_the_open_call(store):
    runs = []
    agent = stuck_agent(lambda: agent.cancel(runs[0], store=store))
    for event in agent.stream("Go.", thread="t", store=store):
        runs.append(event.run)
    assert event.result.status == "cancelled"
    with pytest.raises(UsageError, match="cancelled"):
        agent.resume(event.run, store=store)
    assert_thread_goes_on(agent, store)


async def test_cancelling_the_asyncio_task_cancels_the_run(store):
    agent = stuck_agent(lambda: running.cancel())
    running = asyncio.ensure_future(agent.arun("Go.", thread="t", store=store))
    with pytest.raises(asyncio.CancelledError):
        await running
    assert_thread_goes_on(agent, store)


def test_ctrl_c_cancels_the_run(store):
    agent = stuck_agent(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        agent.run("Go.", thread="t", store=store)
    assert_thread_goes_on(agent, store)


def test_leaving_a_stream_early_cancels_the_run(store):
    stuck = threading.Event()
    agent = stuck_agent(stuck.set)
    for _ in agent.stream("Go.", thread="t", store=store):
        assert stuck.wait(10)
        break
    assert_thread_goes_on(agent, store)


async def test_a_queued_run_can_be_cancelled_without_touching_the_running_one(tmp_path):
    store, go = Store(tmp_path / "runs.db"), asyncio.Event()

    async def wait(task):
        await go.wait()
        return "Done."

    team = Workflow([wait])
    first, second = (asyncio.ensure_future(team.arun(task, thread="t", store=store)) for task in ("One.", "Two."))
    while [run.status for run in store.runs()] != ["queued", "running"]:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    store.cancel(store.runs()[0].id)
    assert (await second).status == "cancelled"
    go.set()
    assert (await first).answer == "Done."


def test_a_paused_run_can_be_cancelled(store):
    agent = uses("agent", threading.active_count, approve=True)
    paused = agent.run("Go.", store=store)
    agent.cancel(paused.id, store=store)
    with pytest.raises(UsageError, match="cancelled"):
        agent.resume(paused.id, [paused.pending[0].approve()], store=store)


def test_memory_keeps_named_threads_and_only_the_latest_unnamed_ones(monkeypatch):
    monkeypatch.setattr(runner, "UNNAMED_THREADS_IN_MEMORY", 2)
    agent = counter()
    agent.run("Hi.", thread="named")
    oldest, *_, latest = (agent.run("Hi.") for _ in range(3))
    assert agent.run("Hi.", thread="named").answer == agent.run("Hi.", thread=latest.thread).answer == "2"
    with pytest.raises(UsageError, match="no run"):
        agent.resume(oldest.id)
