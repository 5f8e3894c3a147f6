"""What a store must not hold, and what its data must not do."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import TypedDict

import pytest
from langchain.tools import ToolRuntime
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command, interrupt
from pydantic import SecretStr

from teamgraph import Agent, RunFailed, Workflow
from teamgraph.testing import ScriptedModel, call
from tests.scripts import says, uses
from tests.store.files import holds, sql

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


LEAKS = {
    "a tool's result": lambda: uses("agent", leak),
    "a tool's error": lambda: uses("agent", crash),
    "a function's error": lambda: Workflow([lambda task: crash()]),
    "a model's error": lambda: says("agent", RuntimeError(KEY)),
    "a model's reply": lambda: says("agent", f"It is {KEY}."),
    "a call's arguments": lambda: uses("agent", confirm, approve=True, note=KEY),
    "a question": lambda: Workflow([lambda task: interrupt(f"Is it {KEY}?")]),
    "the state": lambda: Workflow([save]),
}


@pytest.mark.parametrize("source", LEAKS)
def test_no_api_key_is_stored(source, store, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    team = Workflow([LEAKS[source](), uses("last", confirm, approve=True)], name="team", state_schema=Login)
    with suppress(RunFailed):
        result = team.run(f"Use {KEY}.", store=store)
        while result.pending:
            assert not holds(tmp_path, KEY)
            (pending,) = result.pending
            result = team.resume(result.id, pending.approve() if pending.tool else pending.reply(KEY), store=store)
    assert holds(tmp_path, "Use [API key].")
    assert not holds(tmp_path, KEY)


def test_a_key_that_was_given_to_the_model_in_code_is_not_stored(store, tmp_path):
    class Keyed(ScriptedModel):
        api_key: SecretStr

    key = "sk-in-code-9876543210"
    Agent("agent", model=Keyed([f"It is {key}."], api_key=key)).run(f"Is it {key}?", store=store)
    assert not holds(tmp_path, key)


def test_context_is_not_in_the_checkpoints_of_a_paused_run_and_is_given_again_on_resume(store, tmp_path):
    def measure(runtime: ToolRuntime):
        return len(runtime.context["password"])

    agent = says("agent", call("measure"), call("confirm"), call("measure"), lambda request: request.last.text,
                 tools=[measure, confirm], approve=[confirm])  # fmt: skip
    paused = agent.run("Go.", store=store, context={"password": "hunter-two"})
    assert not holds(tmp_path, "hunter-two")
    assert agent.resume(paused.id, paused.pending[0].approve(), store=store, context={"password": "abc"}).answer == "3"


built = []


@dataclass
class Stranger:
    def __post_init__(self):
        built.append(self)


@pytest.mark.parametrize("form", ["msgpack", "json", "pickle"])
@pytest.mark.parametrize(("table", "column"), [("writes", "value"), ("checkpoints", "checkpoint")])
def test_stored_data_cannot_make_the_loader_build_a_class(form, table, column, store):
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
