"""Faults at depth and in every kind of team, and faults that meet a pause, a cancel or a resume."""

import asyncio
import threading
from collections import defaultdict
from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt

from teamgraph import Budget, Network, RunFailed, Supervisor, Workflow, as_member, idempotency_key
from teamgraph.testing import ScriptedModel, call, delegate, handoff, step
from tests.scripts import assert_portable, events, says, uses


def look(at: str = ""):
    return f"saw {at}"


def supervised(*members, **settings):
    plan = delegate(*(step(str(n), member.name, "Go.", final=True) for n, member in enumerate(members)))
    lead = ScriptedModel(lambda request: f"Sorry: {request.last.text}" if request.last.type == "tool" else plan)
    return Supervisor(members, model=lead, **settings)


@pytest.fixture(params=["supervisor", "network", "workflow", "tool"])
def nest(request):
    """Puts a member two levels down."""
    inner = {
        "supervisor": supervised,
        "network": lambda member: Network([member]),
        "workflow": lambda member: Workflow([member]),
        "tool": lambda member: uses("caller", member.as_tool(), task="Go."),
    }[request.param]
    return lambda member: Workflow([inner(member)], name="top")


def test_a_handoff_to_nobody_is_told_the_valid_names_and_three_in_a_row_fail():
    desk = says("desk", handoff("nobody"), handoff("研究員"))
    assert Network([desk, says("研究員", "Found.")]).run("Go.").answer == "Found."
    assert "Choose from: 研究員" in desk.model.requests[1].last.text
    with pytest.raises(RunFailed, match="3 unusable replies"):
        Network([says("desk", handoff("nobody")), says("other", "Hi.")]).run("Go.")


def test_a_loop_at_depth_pauses_the_whole_run_and_a_resume_goes_on(nest, store):
    agent = says("looper", call("look"), tools=[look])
    team = nest(agent)
    paused = team.run("Go.", store=store)
    assert (paused.status, "looper keeps calling look" in paused.reason) == ("paused", True)
    agent.model.script = lambda request: "Enough."
    assert team.resume(paused.id, store=store).answer.endswith("Enough.")


def test_a_spent_budget_at_depth_resumes_with_no_step_repeated(nest, store):
    team = nest(says("agent", *(call("look", at=at) for at in "abc"), "Done.", tools=[look]))
    result = team.run("Go.", budget=Budget(calls=1), store=store)
    while result.status == "paused":
        result = team.resume(result.id, budget=Budget(calls=result.usage.calls + 1), store=store)
    assert result.answer.endswith("Done.")
    assert [e.data["args"]["at"] for e in events(result, "tool_start") if e.agent == "agent"] == list("abc")


def test_a_name_in_any_script_works_at_depth_with_approvals(nest, store):
    team = nest(uses("研究員", look, approve=True, at="東京"))
    paused = team.run("Go.", store=store)
    assert paused.pending[0].agent == "研究員"
    assert team.resume(paused.id, paused.pending[0].approve(), store=store).answer.endswith("研究員: saw 東京")


def test_a_budget_spent_between_corrections_still_ends_in_three_bad_replies(store):
    agent = says("agent", "")
    paused = agent.run("Go.", budget=Budget(calls=2), store=store)
    with pytest.raises(RunFailed, match="3 unusable replies"):
        agent.resume(paused.id, budget=Budget(), store=store)


def test_a_reply_sent_twice_does_not_answer_the_same_tools_next_question(store):
    def book():
        return f"{interrupt('Which day?')} at {interrupt('What time?')}"

    agent = uses("agent", book)
    first = agent.run("Go.", store=store)
    monday = first.pending[0].reply("Monday")
    second = agent.resume(first.id, monday, store=store)
    assert agent.resume(first.id, monday, store=store).pending == second.pending
    assert agent.resume(first.id, second.pending[0].reply("noon"), store=store).answer == "agent: Monday at noon"


@pytest.mark.parametrize("value", [None, "", 0, False, {}, {"day": "Monday"}, ["a"]])
def test_any_json_value_is_a_reply(value, store):
    team = Workflow([lambda task: repr(interrupt("Well?"))])
    paused = team.run("Go.", store=store)
    assert team.resume(paused.id, paused.pending[0].reply(value), store=store).answer == repr(value)


def test_a_request_is_still_pending_after_a_siblings_failure(store):
    broken = [True]

    def flaky(task):
        if broken:
            raise OSError("The disk is away.")
        return "Back."

    team = Workflow([[uses("agent", look, approve=True), flaky]])
    with pytest.raises(RunFailed, match="disk is away") as failure:
        team.run("Go.", store=store)
    broken.clear()
    paused = team.resume(failure.value.result.id, store=store)
    assert team.resume(paused.id, paused.pending[0].approve(), store=store).answer == "agent: saw \n\nBack."


def test_an_approval_that_is_given_as_the_time_runs_out_is_not_lost_or_used_twice(store):
    agent = uses("agent", look, approve=True)
    paused = agent.run("Go.", store=store)
    approval = paused.pending[0].approve()
    late = agent.resume(paused.id, approval, budget=Budget(seconds=0), store=store)
    assert "seconds" in late.reason
    done = agent.resume(paused.id, approval, budget=Budget(), store=store)
    assert (done.answer, len(events(done, "tool_start"))) == ("agent: saw ", 1)


def test_a_run_with_no_time_left_starts_nothing(store):
    agent = says("agent", "Hi.")
    assert (agent.run("Go.", budget=Budget(seconds=0), store=store).status, agent.model.requests) == ("paused", [])


@pytest.mark.parametrize("way", ["ainvoke", "astream"])
async def test_a_model_call_that_a_tools_time_limit_cuts_off_frees_its_slot(way):
    slow = ScriptedModel(["Late."], delay=600)

    async def ask():
        return await slow.ainvoke("Hi.") if way == "ainvoke" else [chunk async for chunk in slow.astream("Hi.")]

    agent = uses("agent", ask, settings={"tool_timeout": 0.2})
    result = await asyncio.wait_for(agent.arun("Go.", budget=Budget(parallel=1)), 60)
    assert "No result within" in result.answer


def test_a_sync_tool_that_outlives_its_cancelled_run_makes_no_more_model_calls(store):
    inner, cancelled, over = ScriptedModel(lambda request: "Hi."), threading.Event(), threading.Event()

    def busy():
        cancelled.wait(60)
        with suppress(Exception):
            inner.invoke("Hi.")
        over.set()

    agent = uses("agent", busy)
    for event in agent.stream("Go.", store=store):
        if event.kind == "tool_start":
            agent.cancel(event.run, store=store)
    cancelled.set()
    over.wait(10)
    assert (event.result.status, inner.requests) == ("cancelled", [])


@pytest.mark.parametrize("odd", ["half a pair \ud83d", "nul \0", 10**30, float("inf")])
def test_values_that_no_file_format_likes_do_not_end_a_run(odd, store):
    got = []

    def echo(value: str | int | float):
        got.append(value)
        return value

    agent = says("agent", [AIMessage(str(odd)), call("echo", value=odd)], f"Done: {odd}", tools=[echo], approve=[echo])
    team = supervised(agent)
    paused = team.run("Go.", store=store, thread="t")
    assert team.resume(paused.id, paused.pending[0].approve(), store=store).answer.startswith("Done")
    assert got == [odd.replace("\ud83d", "?") if isinstance(odd, str) else odd]
    for request in agent.model.requests:
        assert_portable(request.messages)


def test_a_badly_encoded_file_name_in_a_result_or_an_error_can_be_sent_to_a_provider():
    def listing(task=""):
        return "caf\udce9.txt"

    def read():
        raise OSError(listing())

    agent = says("agent", [call("listing"), call("read")], "Done.", tools=[listing, read])
    Workflow([listing, agent]).run("Go.")
    assert agent.model.requests[1].text.encode().count(b"caf?.txt") == 3


@pytest.mark.parametrize("question", [threading.Lock(), {(1, 2): 3}], ids=["an object", "a tuple as a key"])
def test_a_question_that_is_not_json_leaves_the_thread_usable(question, store):
    team = Workflow([lambda task: interrupt(question) if task == "Ask." else "Hi."])
    with suppress(RunFailed):
        team.run("Ask.", thread="t", store=store)
    assert team.run("Hello?", thread="t", store=store).answer == "Hi."


def test_an_async_tool_that_exits_fails_its_run_and_no_other(store):
    async def leave():
        raise SystemExit(3)

    with pytest.raises(RunFailed, match="SystemExit"):
        uses("agent", leave).run("Go.", store=store)
    assert says("agent", "Hi.").run("Go.", store=store).answer == "Hi."


@pytest.mark.parametrize("kind", ["agent", "graph"])
def test_calls_in_a_users_graph_have_keys_of_their_own_that_last_over_a_resume(kind, store):
    keys = defaultdict(list)

    def pay(to: str):
        """Pay someone."""
        keys[to].append(idempotency_key())
        return interrupt("Sure?")

    both = [call("pay", to="a"), call("pay", to="b")]
    model = ScriptedModel([both, "Done."])
    if kind == "agent":
        graph = create_agent(model, [pay], name="theirs")
    else:
        builder = StateGraph(MessagesState).add_edge(START, "plan")
        builder.add_sequence([
            ("plan", lambda state: {"messages": [model.invoke(state["messages"])]}),
            ("tools", ToolNode([pay])),
            ("tip", lambda state: {"messages": [AIMessage(pay("c"))]}),
            ("fee", lambda state: {"messages": [AIMessage(pay("d"))]}),
        ])  # fmt: skip
        graph = builder.compile(name="theirs")
    team = Workflow([graph])
    result = team.run("Go.", store=store)
    while result.pending:
        result = team.resume(result.id, [each.reply("Yes.") for each in result.pending], store=store)
    assert all(len(made) > 1 and len(set(made)) == 1 for made in keys.values())
    assert len({made[0] for made in keys.values()}) == len(keys) > 1


def test_a_member_that_a_users_graph_calls_twice_alike_keeps_its_keys_apart_over_resumes(store):
    keys = []

    def pay(task):
        keys.append(idempotency_key())
        return interrupt("Sure?")

    again = call("pay", task="Pay.")
    team = Workflow([create_agent(ScriptedModel([again, again, "Done."]), [as_member(pay).as_tool()], name="theirs")])
    result = team.run("Go.", store=store)
    while result.pending:
        result = team.resume(result.id, result.pending[0].reply("Yes."), store=store)
    assert keys[0] == keys[1] != keys[2] == keys[3]
