"""What a store must not hold, and what its data must not do."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypedDict

import pytest
from langchain.tools import ToolRuntime
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import SecretStr

from teamgraph import Agent, RunFailed, Workflow
from teamgraph.testing import ScriptedModel, call
from tests.scripts import says, uses
from tests.store.files import holds, is_postgres, sql

KEY = "sk-made-up-0123456789"


class Login(TypedDict):
    token: str


def confirm(note: str = ""):
    return "Confirmed."


def leak():
    return f"The key is {KEY}."


def crash():
    raise RuntimeError(f"Bad key {KEY}")


def save(task):
    return Command(update={"token": KEY})


class Kept(MessagesState):
    kept: Any


def graph_that_keeps(value):
    """Pauses with the value in a channel of its own, and then says what it kept."""

    def tell(state):
        interrupt("Go on?")
        return {"messages": [("ai", repr(state["kept"]))]}

    steps = [("keep", lambda state: {"kept": value}), ("tell", tell)]
    return StateGraph(Kept).add_sequence(steps).add_edge(START, "keep").compile(name="keeper")


@pytest.mark.parametrize("value", ["a\0b", float("nan"), 1e22, 10**30, True])
def test_a_graphs_bare_values_come_back_as_they_were(value, store):
    team = Workflow([graph_that_keeps(value)])
    paused = team.run("Go.", store=store)
    assert team.resume(paused.id, paused.pending[0].reply("Yes."), store=store).answer == repr(value)


LEAKS = {
    "a tool's result": lambda: uses("agent", leak),
    "a tool's error": lambda: uses("agent", crash),
    "a function's error": lambda: Workflow([lambda task: crash()]),
    "a model's error": lambda: says("agent", RuntimeError(KEY)),
    "a model's reply": lambda: says("agent", f"It is {KEY}."),
    "a call's arguments": lambda: uses("agent", confirm, approve=True, note=KEY),
    "a question": lambda: Workflow([lambda task: interrupt(f"Is it {KEY}?")]),
    "the state": lambda: Workflow([save]),
    "a graph's own state": lambda: Workflow([graph_that_keeps(KEY)]),
}


@pytest.mark.parametrize("source", LEAKS)
def test_no_api_key_is_stored(source, store, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    team = Workflow([LEAKS[source](), uses("last", confirm, approve=True)], name="team", state_schema=Login)
    with suppress(RunFailed):
        result = team.run(f"Use {KEY}.", store=store)
        while result.pending:
            assert not holds(store, KEY)
            (pending,) = result.pending
            result = team.resume(result.id, pending.approve() if pending.tool else pending.reply(KEY), store=store)
    assert holds(store, "Use [API key].")
    assert not holds(store, KEY)


def test_a_key_that_was_given_to_the_model_in_code_is_not_stored(store):
    class Keyed(ScriptedModel):
        api_key: SecretStr

    key = "sk-in-code-9876543210"
    Agent("agent", model=Keyed([f"It is {key}."], api_key=key)).run(f"Is it {key}?", store=store)
    assert not holds(store, key)


def test_context_is_not_in_the_checkpoints_of_a_paused_run_and_is_given_again_on_resume(store):
    def measure(runtime: ToolRuntime):
        return len(runtime.context["password"])

    agent = says("agent", call("measure"), call("confirm"), call("measure"), lambda request: request.last.text,
                 tools=[measure, confirm], approve=[confirm])  # fmt: skip
    paused = agent.run("Go.", store=store, context={"password": "hunter-two"})
    assert not holds(store, "hunter-two")
    assert agent.resume(paused.id, paused.pending[0].approve(), store=store, context={"password": "abc"}).answer == "3"


SQLITE_COLUMNS = {"writes": ("writes", "value"), "checkpoints": ("checkpoints", "checkpoint")}
POSTGRES_COLUMNS = {"writes": ("checkpoint_writes", "blob"), "checkpoints": ("checkpoint_blobs", "blob")}
built = []


@dataclass
class Stranger:
    def __post_init__(self):
        built.append(self)


@pytest.mark.parametrize("form", ["msgpack", "json", "pickle"])
@pytest.mark.parametrize("part", ["writes", "checkpoints"])
def test_stored_data_cannot_make_the_loader_build_a_class(form, part, store):
    table, column = (POSTGRES_COLUMNS if is_postgres(store) else SQLITE_COLUMNS)[part]
    data = {
        "msgpack": JsonPlusSerializer().dumps_typed(Stranger())[1],
        "json": json.dumps({"lc": 2, "type": "constructor", "id": [*__name__.split("."), "Stranger"]}).encode(),
        "pickle": f"c{__name__}\nStranger\n)R.".encode(),
    }[form]
    trusting = JsonPlusSerializer(pickle_fallback=True, allowed_json_modules=True, allowed_msgpack_modules=True)
    assert isinstance(trusting.loads_typed((form, data)), Stranger)
    built.clear()
    agent = uses("agent", confirm, approve=True)
    paused = agent.run("Go.", store=store)
    sql(store, f"UPDATE {table} SET type = ?, {column} = ?", form, data)
    with suppress(RunFailed):
        agent.resume(paused.id, paused.pending[0].approve(), store=store)
    assert not built
