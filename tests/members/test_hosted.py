"""Members as tools and graphs in other people's programs, and other people's graphs as members."""

import asyncio
import operator
import sqlite3
from contextlib import closing
from itertools import count
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from teamgraph import Agent, Budget, Network, RunNotDone, Supervisor, UsageError, Workflow, as_member
from teamgraph.testing import ScriptedModel, call, delegate, handoff, step
from tests.scripts import events, says, uses


class Number(BaseModel):
    value: float


def secret():
    """Look it up."""
    return "INNER-WORKING"


async def test_subagents_run_in_parallel_and_give_only_their_result_while_their_calls_stay_in_the_run():
    together = asyncio.Barrier(2)

    async def meet():
        await asyncio.wait_for(together.wait(), 10)
        return "INNER-WORKING"

    left, right = (says(name, call("meet"), f"from {name}", tools=[meet]) for name in ("left", "right"))
    main = says(
        "main",
        [call("left", task="Go left."), call("right", task="Go right.")],
        "Done.",
        tools=[left.as_tool(), right.as_tool()],
    )
    result = await main.arun("PRIVATE-REQUEST")
    assert [message.text for message in main.model.requests[1].messages[3:]] == ["from left", "from right"]
    assert "INNER-WORKING" not in main.model.requests[1].text
    assert left.model.requests[0].last.text == "Go left."
    assert result.usage.calls == 6
    assert "meet() → INNER-WORKING" in str(result.trace)


def test_a_subagent_takes_typed_arguments_and_its_callers_model():
    model = ScriptedModel([call("root", value=9), call("answer", value=3), lambda request: request.last.text])
    root = Agent("root", output=Number).as_tool(input=Number)
    assert Agent("main", model=model, tools=[root]).run("Go.").answer == '{"value": 3.0}'
    assert model.requests[1].last.text == '{"value": 9.0}'


def test_a_failed_subagent_is_a_tool_error():
    assert "boom" in uses("main", says("sub", RuntimeError("boom")).as_tool(), task="Go.").run("Go.").answer


async def test_the_tool_can_be_called_directly_and_gives_a_typed_result():
    tool = says("研究員", call("answer", value=3), output=Number).as_tool()
    assert tool.name.isascii()
    assert "研究員" in tool.description
    assert tool.invoke({"task": "Go."}) == await tool.ainvoke({"task": "Go."}) == Number(value=3)


@pytest.mark.parametrize("way", ["sync", "async"])
def test_the_tool_works_in_anyones_agent(way):
    def whoami(runtime: ToolRuntime):
        return runtime.context

    model = ScriptedModel([call("workflow", task="Go."), lambda request: request.last.text])
    host = create_agent(model, [Workflow([uses("sub", whoami)]).as_tool()])
    start = {"messages": [("user", "Hi.")]}
    ended = host.invoke(start, context="me") if way == "sync" else asyncio.run(host.ainvoke(start, context="me"))
    assert ended["messages"][-1].text == "sub: me"


@pytest.mark.parametrize("way", ["sync", "async"])
def test_members_called_inside_a_users_tool_keep_their_results_across_a_pause(way, store):
    paid = []

    def pay():
        paid.append(1)
        return "paid"

    first, second = says("first", "one"), uses("second", pay, approve=True)

    def both():
        return first.as_tool().invoke({"task": "A."}) + second.as_tool().invoke({"task": "B."})

    async def aboth():
        return await first.as_tool().ainvoke({"task": "A."}) + await second.as_tool().ainvoke({"task": "B."})

    main = uses("main", both if way == "sync" else aboth)
    paused = main.run("Go.", store=store)
    done = main.resume(paused.id, [paused.pending[0].approve()], store=store)
    assert (done.answer, done.usage.calls, paid) == ("main: onesecond: paid", 5, [1])


def test_a_team_is_a_node_in_a_users_graph_with_their_sync_checkpointer(tmp_path):
    billing = says("billing", "Forty-two.")
    team = Network([says("triage", handoff("billing")), billing])
    host = StateGraph(MessagesState).add_node("first", lambda state: {"messages": [("ai", "HOST-NOTE")]})
    host.add_node("team", team.graph).add_edge(START, "first").add_edge("first", "team")
    with closing(sqlite3.connect(tmp_path / "host.db", check_same_thread=False)) as connection:
        graph = host.compile(checkpointer=SqliteSaver(connection))
        config = {"configurable": {"thread_id": "t"}}
        graph.invoke({"messages": [("user", "My balance?")]}, config)
        ended = graph.invoke({"messages": [("user", "Again?")]}, config)
    assert [message.text for message in ended["messages"]][-3:] == ["Again?", "HOST-NOTE", "Forty-two."]
    assert all(part in billing.model.requests[1].text for part in ("My balance?", "Again?", "HOST-NOTE"))
    assert len(team.members["triage"].model.requests) == 1


@pytest.mark.parametrize("way", ["sync", "async"])
def test_an_approval_pauses_the_hosts_graph(way):
    paid = []

    def pay(amount: int):
        paid.append(amount)

    lead = ScriptedModel([delegate(step("1", "payer", "Pay.", final=True))])
    team = Supervisor([uses("payer", pay, approve=True, amount=5)], model=lead)
    graph = StateGraph(MessagesState).add_node("team", team.graph).add_edge(START, "team").compile(InMemorySaver())
    config = {"configurable": {"thread_id": "t"}}

    def invoke(given):
        return graph.invoke(given, config) if way == "sync" else asyncio.run(graph.ainvoke(given, config))

    (asked,) = invoke({"messages": [("user", "Pay.")]})["__interrupt__"]
    assert (asked.value["tool"], asked.value["args"], paid) == ("pay", {"amount": 5}, [])
    assert "__interrupt__" in invoke(Command(resume="perhaps"))
    invoke(Command(resume={"kind": "edit", "value": {"amount": 6}}))
    assert paid == [6]


def test_the_graph_is_bounded_outside_the_runner():
    numbers = count()

    def tick():
        return next(numbers)

    agent = says("agent", call("tick"), tools=[tick])
    with pytest.raises(RunNotDone, match="limit on calls, 100"):
        agent.graph.invoke({"messages": [("user", "Go.")]})
    assert len(agent.model.requests) == 100


def test_a_bare_call_that_needs_approval_says_what_to_use():
    with pytest.raises(UsageError, match="resume"):
        uses("agent", secret, approve=True).as_tool().invoke({"task": "Go."})


def test_a_users_agent_is_counted_traced_bounded_and_resumed(store):
    model = ScriptedModel([call("secret"), "Found."])
    team = Workflow([create_agent(model, [secret], name="theirs", checkpointer=InMemorySaver())])
    paused = team.run("Go.", budget=Budget(calls=1), store=store)
    assert paused.status == "paused"
    done = team.resume(paused.id, budget=Budget(calls=2), store=store)
    assert (done.answer, done.usage.calls) == ("Found.", 2)
    assert [(event.agent, event.data["result"]) for event in events(done, "tool_end")] == [("theirs", "INNER-WORKING")]


class Order(BaseModel):
    item: str


class Shop(TypedDict):
    order: Order
    log: Annotated[list[str], operator.add]


def test_a_graph_with_its_own_state_joins_through_converters_and_can_ask_a_question(store):
    def confirm(state):
        return {"log": [f"{interrupt('How many?')} {state['order'].item}"]}

    graph = StateGraph(Shop).add_node(confirm).add_edge(START, "confirm").compile(name="shop")
    with pytest.raises(UsageError, match="converters"):
        Workflow([graph])
    team = Workflow(
        [as_member(graph, input=lambda task: {"order": Order(item=task)}, output=lambda state: state["log"][0])]
    )
    paused = team.run("pens", store=store)
    assert (paused.pending[0].agent, paused.pending[0].question) == ("shop", "How many?")
    assert team.resume(paused.id, [paused.pending[0].reply(3)], store=store).answer == "3 pens"


def test_a_teams_graph_inside_a_users_graph_inside_a_team_shares_one_budget():
    host = StateGraph(MessagesState).add_node("team", says("inner", "Deep.").graph).add_edge(START, "team")
    result = Workflow([host.compile(name="host")]).run("Go.")
    assert (result.answer, result.usage.calls) == ("Deep.", 1)
    assert events(result, "model_start")[0].path == ("workflow", "host", "inner")


def test_a_function_gives_typed_results_and_is_described_by_its_docstring():
    def measure(task):
        """Measures the task.

        Not this part."""
        return Number(value=len(task))

    member = as_member(measure, output=Number)
    assert (member.description, member.run("four").output) == ("Measures the task.", Number(value=4))
    with pytest.raises(UsageError, match="'other'"):
        as_member(lambda task, other: "")
