import os
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from teamgraph import Agent, Store
from teamgraph.serve import Limits
from teamgraph.testing import ScriptedModel
from tests.serve.servers import answer_in, in_process, in_thread, until
from tests.serve.teams import clerk, hold


def test_a_server_that_is_killed_with_50_runs_in_flight_finishes_them_all_after_a_restart(tmp_path):
    with in_process(tmp_path, "--running", "50") as before:
        paused = before.run("Pay bill")
        runs = [before.start(f"Hold {number} gate", thread=f"t{number}") for number in range(50)]
        until(lambda: before.deeds("gate").count("holding") == 50)
        # These two are only accepted: every place is taken.
        before.decide(paused["id"], paused["pending"][0])
        queued = before.start("Recall", thread="t0")
        with before.following(runs[0]) as stream:
            seen = [next(stream) for _ in range(12)]
    before.release("gate")
    with in_process(tmp_path) as after:
        assert [after.stopped(run)["answer"] for run in runs] == ["Released."] * 50
        assert after.stopped(queued)["answer"].endswith("Released.")
        assert after.stopped(paused["id"])["answer"] == "Paid 900."
        seen += after.events(runs[0], seen[-1]["id"])
        trace = after.get(f"/api/runs/{runs[0]}/trace").json()["events"]
    assert Counter(after.deeds("gate")) == {"prepared": 50, "holding": 100}
    assert after.deeds("bill") == ["paid 900"]
    assert [event["time"] for event in seen if event["kind"] not in ("text", "answer")] == [e["time"] for e in trace]
    assert answer_in(seen) == "Released."


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_ends_streams_exits_cleanly_and_leaves_runs_for_the_next_start(tmp_path):
    with in_process(tmp_path, "--grace", "0", token="") as before:
        run = before.holding("gate", thread="one")
        queued = before.start("Recall", thread="one")
        with before.following(run) as stream, before.following(queued) as waiting:
            before.process.send_signal(signal.SIGTERM)
            assert list(stream)[-1]["data"]["status"] == "queued"
            assert list(waiting) == []
        assert before.process.wait() == 0
    assert {line["level"] for line in before.log()} == {"info"}
    before.release("gate")
    with in_process(tmp_path, token="") as after:
        assert after.headers["Authorization"] != before.headers["Authorization"]
        assert after.stopped(queued)["answer"].endswith("Released.")
    assert after.deeds("gate") == ["prepared", "holding", "holding"]


def test_runs_that_end_within_the_grace_are_finished(office_app):
    agent = Agent("writer", model=ScriptedModel(["Written."], delay=0.5))
    with in_thread(office_app(agent, limits=Limits(grace=100))) as client:
        run = client.start("Write.")
    assert Store("runs.db").result(run).answer == "Written."


def test_a_run_that_was_left_is_resumed_from_python_too(office_app):
    app = office_app()
    with in_thread(app) as client:
        run = client.holding("gate")
    client.release("gate")
    assert app.service.member.resume(run, store="runs.db").answer == "Released."


def test_a_run_that_was_cancelled_meanwhile_stays_cancelled(office_app):
    with in_thread(office_app()) as client:
        run = client.holding("gate")
    Store("runs.db").cancel(run)
    with in_thread(office_app()) as client:
        assert client.stopped(run)["status"] == "cancelled"


def test_a_run_whose_team_has_changed_fails_and_says_how(office_app):
    with in_thread(office_app(name="desk")) as client:
        run = client.holding("gate")
    with in_thread(office_app(Agent("other", model=ScriptedModel([])), name="desk")) as client:
        failed = client.stopped(run)
    assert failed["status"] == "failed"
    assert "no longer has: the supervisor office" in failed["reason"]
    client.release("gate")
    with in_thread(office_app(name="desk")) as client:
        client.post(f"/api/runs/{run}/resume")
        assert client.stopped(run)["answer"] == "Released."


def test_a_decision_that_waited_for_a_busy_run_survives_a_restart(office_app):
    with in_thread(office_app()) as client:
        run = client.run("Split bill")
        large, small = run["pending"]
        client.decide(run["id"], small)
        until(lambda: "holding" in client.deeds("bill"))
        client.decide(run["id"], large)
    client.release("bill")
    with in_thread(office_app()) as client:
        assert client.stopped(run["id"])["status"] == "done"
    assert sorted(client.deeds("bill")) == ["holding", "holding", "paid 5", "paid 900"]


def test_an_approved_call_that_a_stop_cut_short_is_not_made_again_unasked(office_app):
    def agent():
        return Agent("clerk", tools=[hold], approve=[hold], model=ScriptedModel(clerk))

    with in_thread(office_app(agent())) as client:
        run = client.run("Hold gate")
        client.decide(run["id"], run["pending"][0])
        until(lambda: client.deeds("gate"))
    with in_thread(office_app(agent())) as client:
        client.decide(run["id"], run["pending"][0])
        assert "outcome is unknown" in client.stopped(run["id"])["pending"][0]["note"]
    assert client.deeds("gate") == ["holding"]


@pytest.mark.skipif(sys.platform != "linux", reason="It forks, to spare six starts of Python")
def test_a_run_that_kills_every_server_is_given_up(tmp_path):
    script = """
import os
from starlette.testclient import TestClient
from teamgraph.serve import create_app
from tests.serve.teams import office

app = create_app(office, store="runs.db", token="t")

def serve():
    with TestClient(app, "http://localhost", headers={"Authorization": "Bearer t", "Idempotency-Key": "1"}) as client:
        run = client.post("/api/runs", json={"task": "Crash now"}).json()
        client.get(f"/api/runs/{run['id']}?wait=100")

for _ in range(6):
    if not os.fork():
        serve()
        os._exit(0)
    os.wait()
"""
    settings = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}}
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300, **settings)
    (run,) = Store(tmp_path / "runs.db").runs()
    assert (run.status, run.reason[:34]) == ("failed", "Its process ended 5 times in a row")
