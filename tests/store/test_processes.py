"""Several processes on one store."""

import threading

import pytest
from langgraph.types import interrupt

from teamgraph import Agent, Decision, UsageError, Workflow, idempotency_key
from teamgraph.testing import ScriptedModel
from tests.scripts import events, says, uses
from tests.serve.servers import until


def started(processes, target, *args):
    process = processes.Process(target=target, args=args)
    process.start()
    return process


def ended(*running):
    for process in running:
        process.join(300)
    return {process.exitcode for process in running}


def send(store, thread, tasks, together):
    """The agent answers with the number of user turns that it was sent."""
    agent = Agent("agent", model=ScriptedModel(lambda r: str(sum(m.type == "human" for m in r.messages)), delay=0.01))
    together.wait(300)
    for task in tasks:
        agent.run(task, thread=thread, store=store)


def test_twenty_processes_that_make_and_write_one_store_lose_nothing(processes, store):
    together = processes.Barrier(20)
    assert ended(*[started(processes, send, store, f"t{n}", "abc", together) for n in range(20)]) == {0}
    assert len(store.threads()) == 20
    for thread in store.threads():
        results = [store.result(run.id) for run in store.runs(thread=thread.id)]
        assert [message.text for message in results[0].messages] == list("a1b2c3")
        assert [len(result.trace) for result in results] == [6] * 3


def test_ten_messages_from_ten_processes_to_one_thread_take_turns(processes, store):
    together = processes.Barrier(10)
    assert ended(*[started(processes, send, store, "t", [task], together) for task in "abcdefghij"]) == {0}
    said = [message.text for message in says("agent", "Bye.").run("Bye.", thread="t", store=store).messages[:-2]]
    assert (sorted(said[::2]), said[1::2]) == (list("abcdefghij"), [str(n) for n in range(1, 11)])


def paying(ledger, *, approve=True, then=lambda: None, extra=()):
    def pay(amount: int):
        with ledger.open("a") as file:
            print(idempotency_key(), file=file)
        then()
        return f"paid {amount}"

    return Workflow([says("first", "One."), uses("payer", pay, approve=approve, amount=5), *extra])


def approve_all(store, ledger, run_id, decisions, together):
    together.wait(300)
    assert paying(ledger).resume(run_id, decisions, store=store).answer == "payer: paid 5"


def test_one_approval_sent_from_four_other_processes_pays_once(processes, store, tmp_path):
    ledger, together = tmp_path / "ledger", processes.Barrier(4)
    paused = paying(ledger).run("Go.", store=store)
    work = store, ledger, paused.id, [paused.pending[0].approve()], together
    assert ended(*[started(processes, approve_all, *work) for _ in range(4)]) == {0}
    assert (len(ledger.read_text().split()), store.result(paused.id).usage.calls) == (1, 3)


def hang_in_the_tool(store, ledger, approve, stuck):
    def hang():
        stuck.set()
        threading.Event().wait()

    team = paying(ledger, approve=approve, then=hang)
    result = team.run("Go.", thread="t", store=store)
    if approve:
        result = team.resume(result.id, result.pending[0].approve(), store=store)
    assert result.status == "cancelled"


@pytest.fixture
def hanging(processes, store, tmp_path):
    """Gives another process that is in the middle of its tool, and its run's id."""

    def start(approve=False):
        stuck = processes.Event()
        process = started(processes, hang_in_the_tool, store, tmp_path / "ledger", approve, stuck)
        assert stuck.wait(300)
        return process, store.runs()[0].id

    return start


def killed(process, run_id):
    process.kill()
    process.join()
    return run_id


def assert_thread_goes_on(store):
    agent = says("agent", "Still here.")
    assert agent.run("Hello?", thread="t", store=store).answer == "Still here."
    assert "first gave: One." in agent.model.requests[0].text
    assert "pay(amount=5): outcome unknown" in agent.model.requests[0].text


def test_a_run_is_cancelled_from_another_process(hanging, store):
    process, run_id = hanging()
    assert store.summary(run_id).status == "running"
    store.cancel(run_id)
    assert (ended(process), store.summary(run_id).status) == ({0}, "cancelled")
    assert_thread_goes_on(store)


def test_a_cancel_from_another_process_just_before_a_pause_wins(processes, store):
    async def ask(task):
        # It blocks the event loop, so the run cannot notice the cancel before it pauses.
        assert ended(started(processes, store.cancel, store.runs()[0].id)) == {0}
        return interrupt("Well?")

    assert Workflow([ask]).run("Go.", store=store).status == "cancelled"


def test_a_killed_run_is_listed_as_failed_and_its_tool_runs_again_with_the_same_key(hanging, store, tmp_path):
    run_id = killed(*hanging())
    until(lambda: store.summary(run_id).status != "running")  # On PostgreSQL, once its lease has lapsed.
    assert (store.summary(run_id).status, store.result(run_id).status) == ("failed", "failed")
    done = paying(tmp_path / "ledger", approve=False).resume(run_id, store=store)
    first, second = (tmp_path / "ledger").read_text().split()
    assert (done.answer, first) == ("payer: paid 5", second)
    assert [event.agent for event in events(done, "model_start")] == ["first", "payer", "payer"]


def test_an_approved_tool_that_was_killed_is_asked_about_again_and_the_old_approval_is_void(hanging, store, tmp_path):
    ledger, run_id = tmp_path / "ledger", killed(*hanging(approve=True))
    (old,) = events(store.result(run_id), "decision")
    again = paying(ledger).resume(run_id, Decision(old.data["id"], "approve"), store=store)
    assert ("outcome is unknown" in again.pending[0].note, len(ledger.read_text().split())) == (True, 1)
    assert paying(ledger).resume(run_id, again.pending[0].approve(), store=store).answer == "payer: paid 5"


def test_a_new_message_closes_a_killed_run(hanging, store):
    run_id = killed(*hanging())
    assert_thread_goes_on(store)
    assert store.summary(run_id).status == "cancelled"


@pytest.mark.parametrize(
    ("change", "named"),
    [({"extra": [says("auditor", "Fine.")]}, "now has: the agent auditor"), ({"approve": False}, "pay with approval")],
)
def test_a_changed_team_is_refused_and_the_run_stays_as_it_was(change, named, store, tmp_path):
    ledger = tmp_path / "ledger"
    paused = paying(ledger).run("Go.", store=store)
    with pytest.raises(UsageError, match=f"team has changed.*{named}"):
        paying(ledger, **change).resume(paused.id, paused.pending[0].approve(), store=store)
    assert (store.result(paused.id).pending, ledger.exists()) == (paused.pending, False)
