"""Listing and deleting runs and threads."""

import operator
import subprocess
import sys
from typing import Annotated, TypedDict

import pytest

from teamgraph import RunFailed, UsageError, Workflow
from tests.scripts import says, uses
from tests.store.files import everything_in, holds, is_postgres, sql


class Notes(TypedDict):
    notes: Annotated[list[str], operator.add]


def send(text: str):
    return "Sent."


def test_runs_and_threads_are_listed_latest_first(store):
    assert (store.runs(), store.threads(), everything_in(store)) == ([], [], [])
    done = says("greeter", "Hello.").run("One.", thread="a", store=store)
    with pytest.raises(RunFailed):
        says("mute", "").run("Two.", thread="b", store=store)
    paused = uses("sender", send, approve=True, text="x").run("Three.", thread="a", store=store)
    assert [(run.team, run.task, run.status) for run in store.runs()] == [
        ("sender", "Three.", "paused"),
        ("mute", "Two.", "failed"),
        ("greeter", "One.", "done"),
    ]
    assert [run.id for run in store.runs(thread="a")] == [paused.id, done.id]
    assert [run.id for run in store.runs(limit=1)] == [paused.id]
    assert [(thread.id, thread.runs) for thread in store.threads()] == [("a", 2), ("b", 1)]
    assert store.result(paused.id).to_dict() == paused.to_dict()
    assert str(store.result(done.id).trace) == str(done.trace)


@pytest.mark.parametrize("busy", [False, True], ids=["idle store", "store in use"])
def test_nothing_of_a_deleted_thread_remains_and_other_threads_are_kept(busy, store):
    def forget(task):
        first = Workflow([says("greeter", "PRIVATE answer")], state_schema=Notes)
        first.run("PRIVATE question", thread="PRIVATE", state={"notes": ["PRIVATE note"]}, store=store)
        uses("sender", send, approve=True, text="PRIVATE").run("Send it.", thread="PRIVATE", store=store)
        store.delete_thread("PRIVATE")
        return holds(store, "PRIVATE")

    kept = uses("sender", send, approve=True, text="x")
    paused = kept.run("Go.", store=store)
    assert (Workflow([forget]).run("Go.", store=store).output if busy else forget("")) is False
    assert kept.resume(paused.id, paused.pending[0].approve(), store=store).answer == "sender: Sent."


def test_a_deleted_run_leaves_its_conversation_and_the_file(store):
    agent = says("agent", "Hello.")
    runs = [agent.run(task, thread="t", store=store) for task in ("First.", "PRIVATE", "Third.")]
    store.delete_run(runs[1].id)
    assert not holds(store, "PRIVATE")
    asked = [message.text for message in agent.run("Fourth.", thread="t", store=store).messages[::2]]
    assert asked == ["First.", "Third.", "Fourth."]


def test_old_threads_are_deleted_unless_they_have_a_recent_or_a_paused_run(store):
    agent, sender = says("agent", "Hello."), uses("sender", send, approve=True, text="x")
    for thread in ("old", "revived"):
        agent.run("Hi.", thread=thread, store=store)
    sender.run("Go.", thread="paused", store=store)
    sql(store, "UPDATE runs SET created = created - 3 * 86400")
    agent.run("Again.", thread="revived", store=store)
    assert (store.delete_old_threads(days=4), store.delete_old_threads(days=2)) == (0, 1)
    assert {(thread.id, thread.runs) for thread in store.threads()} == {("revived", 2), ("paused", 1)}


def test_unknown_and_busy_threads_are_not_deleted(store):
    def delete_own_thread(task):
        with pytest.raises(UsageError, match="going on"):
            store.delete_thread("t")
        return "Refused."

    assert Workflow([delete_own_thread]).run("Go.", thread="t", store=store).answer == "Refused."
    for use in (store.delete_thread, store.delete_run, store.result, store.cancel):
        with pytest.raises(UsageError, match="has no"):
            use("missing")


def test_checkpoints_are_kept_only_while_a_run_can_be_resumed(store):
    agent = uses("sender", send, approve=True, text="x")
    done, cancelled, paused = (agent.run("Go.", store=store) for _ in range(3))
    agent.resume(done.id, done.pending[0].approve(), store=store)
    store.cancel(cancelled.id)
    writes = "checkpoint_writes" if is_postgres(store) else "writes"
    assert sql(store, f"SELECT thread_id FROM checkpoints UNION SELECT thread_id FROM {writes}") == [(paused.id,)]


def test_reading_a_store_loads_no_langchain(store):
    says("agent", "Hello.").run("Hi.", store=store)
    script = """
import sys, teamgraph
store = teamgraph.Store(sys.argv[1])
print(store.result(store.runs()[0].id).trace, store.threads())
assert not any(name.startswith(("langchain", "langgraph")) for name in sys.modules)
"""
    assert "Hello." in subprocess.check_output([sys.executable, "-c", script, store], text=True)
