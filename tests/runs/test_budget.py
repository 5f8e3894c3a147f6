import asyncio
import subprocess
import sys
from itertools import count

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage

from teamgraph import Agent, Budget, RunFailed, RunNotDone, Supervisor, UsageError, Workflow
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.scripts import says, uses


def endless(name="agent", steps=10**6, **model):
    """Never stops, in ever new ways."""
    done = []

    def tick(n: int):
        done.append(n)
        return n

    def script(request):
        n = sum(message.type == "tool" for message in request.messages)
        return call("tick", n=n) if n < steps else "Done."

    return Agent(name, model=ScriptedModel(script, **model), tools=[tick]), done


def test_the_default_budget_pauses_an_endless_agent_and_the_answer_says_why(caplog):
    result = endless()[0].run("Go.")
    assert (result.status, result.usage.calls) == ("paused", 100)
    with pytest.raises(RunNotDone, match="limit on calls, 100"):
        _ = result.answer
    assert not caplog.records


def test_the_budget_is_kept_across_resumes_and_raising_it_repeats_no_step(store):
    agent, done = endless(steps=6)
    paused = agent.run("Go.", budget=Budget(calls=3), store=store)
    assert agent.resume(paused.id, store=store).usage.calls == 3
    assert agent.resume(paused.id, budget=Budget(calls=5), store=store).usage.calls == 5
    assert agent.resume(paused.id, budget=Budget(calls=7), store=store).answer == "Done."
    assert done == list(range(6))


def test_parallel_steps_never_overshoot_the_calls(store):
    workers = [endless(f"w{n}", steps=3, delay=0.01) for n in range(6)]
    plan = delegate(*(step(str(n), f"w{n}", "Go.", final=True) for n in range(6)))
    team = Supervisor([agent for agent, _ in workers], model=ScriptedModel([plan]))
    paused = team.run("Go.", budget=Budget(calls=10), store=store)
    assert sum(len(agent.model.requests) for agent, _ in workers) + 1 == paused.usage.calls == 10
    assert team.resume(paused.id, budget=Budget(), store=store).usage.calls == 25
    assert [done for _, done in workers] == [[0, 1, 2]] * 6


def test_tokens_are_bounded():
    result = endless()[0].run("Go.", budget=Budget(tokens=500))
    assert "limit on tokens" in result.reason
    assert 500 <= result.usage.input_tokens + result.usage.output_tokens < 1000


def test_cost_is_counted_and_bounded():
    result = endless(model_name="gpt-4o")[0].run("Go.", budget=Budget(cost=0.002))
    assert "limit on cost" in result.reason
    usage = result.usage
    assert usage.cost == pytest.approx((usage.input_tokens * 2.5 + usage.output_tokens * 10) / 1e6)
    assert 0.002 <= usage.cost < 0.004


def test_a_stored_run_keeps_its_cost_and_is_read_without_the_price_list(tmp_path):
    result = Agent("a", model=ScriptedModel(["Hi."], model_name="gpt-4o")).run("Go.", store=tmp_path / "runs.db")
    code = "import sys, teamgraph; sys.modules['genai_prices'] = None; "
    code += f"print(teamgraph.Store('runs.db').result({result.id!r}).usage.cost)"
    assert float(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)) == result.usage.cost > 0


def test_cached_tokens_that_an_endpoint_counts_apart_are_priced(store):
    counts = {"input_tokens": 10, "output_tokens": 0, "total_tokens": 10, "input_token_details": {"cache_read": 500}}
    model = ScriptedModel([AIMessage("Hi.", usage_metadata=counts)], model_name="gpt-4o")
    assert Agent("a", model=model).run("Go.", store=store).usage.cost == pytest.approx((10 * 2.5 + 500 * 1.25) / 1e6)


def test_a_cost_limit_on_an_unpriced_model_is_an_error_and_its_cost_is_unknown():
    agent = says("agent", "Hi.")
    with pytest.raises(RunFailed, match="no known price"):
        agent.run("Go.", budget=Budget(cost=1))
    assert not agent.model.requests
    assert agent.run("Go.").usage.cost is None


async def test_time_is_bounded_even_in_the_middle_of_a_call_and_finished_work_is_kept(store):
    attempts = count()

    async def stall(task):
        if next(attempts) == 0:
            await asyncio.Event().wait()
        return "Done."

    first = says("first", "One.")
    team = Workflow([first, stall])
    paused = await team.arun("Go.", budget=Budget(seconds=1.5), store=store)
    assert (paused.status, "seconds" in paused.reason) == ("paused", True)
    assert (await team.aresume(paused.id, store=store)).status == "paused"
    assert (await team.aresume(paused.id, budget=Budget(seconds=60), store=store)).answer == "Done."
    assert len(first.model.requests) == 1


def test_pauses_do_not_count_as_time(monkeypatch):
    import time

    agent = uses("agent", abs_value, approve=True)
    paused = agent.run("Go.", budget=Budget(seconds=60))
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 86_400)
    assert agent.resume(paused.id, [paused.pending[0].approve()]).status == "done"


def abs_value():
    return 1


def most_at_once(result):
    flying = most = 0
    for event in result.trace:
        flying += {"model_start": 1, "model_end": -1}.get(event.kind, 0)
        most = max(most, flying)
    return most


def test_parallel_bounds_calls_in_flight_and_a_waiting_parent_holds_no_slot():
    leaves = [says(f"a{n}", "x", delay=0.05) for n in range(3)]
    theirs = [create_agent(ScriptedModel(["x"], delay=0.05), name=f"g{n}") for n in range(3)]
    parent = uses("parent", Workflow([[*leaves, *theirs]]).as_tool(), task="Go.")
    result = parent.run("Go.", budget=Budget(parallel=2))
    assert (most_at_once(result), result.usage.calls) == (2, 8)


def test_model_calls_inside_sync_tools_are_counted_and_bounded():
    flying, most = [], []

    def script(request):
        import time

        flying.append(1)
        most.append(len(flying))
        time.sleep(0.03)
        flying.pop()
        return AIMessage("inner")

    inner = ScriptedModel(script)

    def ask(n: int):
        return inner.invoke("Hi.").text

    agent = says("agent", [call("ask", n=n) for n in range(4)], "Done.", tools=[ask])
    result = agent.run("Go.", budget=Budget(parallel=1, calls=4))
    assert (result.status, len(inner.requests), max(most)) == ("paused", 3, 1)
    assert agent.resume(result.id, budget=Budget(parallel=1)).usage.calls == 6


@pytest.mark.parametrize(
    "limits", [{"calls": -1}, {"calls": 1.5}, {"parallel": 0}, {"cost": float("nan")}, {"depth": None}]
)
def test_a_senseless_budget_is_refused(limits):
    with pytest.raises(UsageError, match=next(iter(limits))):
        Budget(**limits)
