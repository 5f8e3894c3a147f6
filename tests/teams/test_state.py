import operator
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, TypedDict

import pytest
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langgraph.types import Command
from pydantic import BaseModel

from teamgraph import Agent, RunFailed, Supervisor, UsageError, Workflow
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.scripts import says, uses


class AsDict(TypedDict):
    notes: Annotated[list[str], operator.add]
    owner: str


class AsModel(BaseModel):
    notes: Annotated[list[str], operator.add] = []
    owner: str = "nobody"


@dataclass
class AsDataclass:
    notes: Annotated[list[str], operator.add] = field(default_factory=list)
    owner: str = "nobody"


def note(text: str, runtime: ToolRuntime):
    told = ToolMessage(f"saw {runtime.state['notes']}", tool_call_id=runtime.tool_call_id)
    return Command(update={"notes": [text], "messages": [told]})


def noter(name, **settings):
    return uses(name, note, text=name, **settings)


@pytest.mark.parametrize("schema", [AsDict, AsModel, AsDataclass])
def test_tools_read_and_update_shared_state_and_it_lasts_on_a_thread(schema, store):
    team = Workflow([[noter("a", delay=0.03), noter("b")], noter("c")], state_schema=schema)
    result = team.run("Go.", state={"owner": "me"}, thread="t", store=store)
    assert result.answer == "c: saw ['a', 'b']"
    assert result.state == {"notes": ["a", "b", "c"], "owner": "me"}
    assert team.run("Again.", thread="t", store=store).state == {"notes": ["a", "b", "c"] * 2, "owner": "me"}
    assert team.run("Elsewhere.", store=store).state["notes"] == ["a", "b", "c"]


def test_a_step_sees_the_updates_of_the_steps_it_needs_and_no_others():
    plan = delegate(step("3", "c", "Go.", needs=["1"], final=True), step("1", "a", "Go."), step("2", "b", "Go."))
    team = Supervisor(
        [noter("a", delay=0.03), noter("b"), noter("c")], model=ScriptedModel([plan]), state_schema=AsDict
    )
    result = team.run("Go.")
    assert (result.answer, result.state["notes"]) == ("c: saw ['a']", ["a", "b", "c"])


def claim(task):
    return Command(update={"owner": "one"})


def grab(task):
    return Command(update={"owner": "two"})


def test_parallel_writes_to_a_key_with_no_reducer_are_an_error_and_ordered_ones_are_not():
    with pytest.raises(RunFailed, match=r"claim and grab.*'owner'.*reducer"):
        Workflow([[claim, grab]], state_schema=AsDict).run("Go.")

    def supervised(*needs):
        plan = delegate(step("1", "claim", "Go."), step("2", "grab", "Go.", needs=needs))
        return Supervisor([claim, grab], model=ScriptedModel([plan, "Done."]), state_schema=AsDict)

    with pytest.raises(RunFailed, match="reducer"):
        supervised().run("Go.")
    assert supervised("1").run("Go.").state["owner"] == "two"


class Private(TypedDict):
    drafts: Annotated[list[str], operator.add]


def test_private_state_is_seen_by_no_other_member_and_lasts_on_a_thread(store):
    def draft(runtime: ToolRuntime):
        told = ToolMessage(str(len(runtime.state["drafts"])), tool_call_id=runtime.tool_call_id)
        return Command(update={"drafts": ["secret"], "messages": [told]})

    def keys(runtime: ToolRuntime):
        return sorted(runtime.state.keys() - {"messages"})

    helper = uses("helper", keys)
    keeper = Agent(
        "keeper",
        model=ScriptedModel(
            lambda r: r.last.text if r.last.type == "tool" else [call("helper", task="Go."), call("draft")]
        ),
        tools=[draft, helper.as_tool()],
        state_schema=Private,
    )
    team = Workflow([[keeper, uses("other", keys)]], state_schema=AsDict)
    assert team.run("Go.", thread="t", store=store).answer == '0\n\nother: ["notes"]'
    again = team.run("Go.", thread="t", store=store)
    assert again.answer.startswith("1")
    assert again.state == {"notes": []}
    assert helper.model.requests[1].last.text == '["notes"]'


def test_context_reaches_tools_and_never_the_model_or_the_store(tmp_path):
    def whoami(runtime: ToolRuntime):
        return len(runtime.context["password"])

    def function(task, context):
        return context["user"]

    agent = uses("agent", whoami)
    team = Workflow([[Workflow([agent], name="inner"), function]])
    result = team.run("Go.", context={"password": "hunter-two", "user": "me"}, store=tmp_path / "runs.db")
    assert result.answer == "agent: 10\n\nme"
    assert "hunter-two" not in repr(agent.model.requests)
    assert b"hunter-two" not in (tmp_path / "runs.db").read_bytes()


def test_state_can_be_edited_while_paused(store):
    team = Workflow([noter("a"), noter("b", approve=True), noter("c")], state_schema=AsDict)
    paused = team.run("Go.", store=store)
    assert paused.state == {"notes": ["a"]}
    done = team.resume(paused.id, [paused.pending[0].approve()], state={"notes": ["edited"]}, store=store)
    assert done.state == {"notes": ["edited", "b", "c"]}


class Booking(BaseModel):
    day: date


class Typed(TypedDict):
    booking: Booking


def test_typed_values_come_back_typed(store):
    def book(task):
        return Command(update={"booking": Booking(day=date(2030, 1, 2))})

    agent = says("agent", "Done.", instructions=lambda state: f"It is on {state['booking'].day:%A}.")
    result = Workflow([book, agent], state_schema=Typed).run("Go.", store=store)
    assert result.state == {"booking": Booking(day=date(2030, 1, 2))}
    assert agent.model.requests[0].messages[0].text == "It is on Wednesday."


@pytest.mark.parametrize(("state", "message"), [({"ownr": "x"}, "Keys: notes, owner"), ({"notes": 3}, "cannot take 3")])
def test_bad_state_is_refused_before_the_run(state, message):
    with pytest.raises(UsageError, match=message):
        Workflow([says("a", "x")], state_schema=AsDict).run("Go.", state=state)
