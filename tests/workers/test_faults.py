"""Workers, servers and services that die."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from openai import OpenAI

from benchmarks.fleet import faults
from benchmarks.fleet.rig import Rig
from tests.serve.servers import TOKEN, Client, answer_in, until


@pytest.mark.parametrize("fault", faults.FAULTS)
def test_every_run_finishes_with_no_saved_step_repeated_and_no_stale_write(fault, postgres, temporal, tmp_path):
    with Rig(postgres, temporal, tmp_path, faults.TEAM, CALL_SECONDS="1.5") as rig:
        came = faults.trial(rig, fault, 10, outage=2)
    assert (came.finished, came.repeated["saved"], came.stale_writes) == (10, 0, 0)
    assert bool(came.takeovers) == (fault in ("kill", "freeze", "term"))


def test_an_approval_survives_a_restart_of_everything_and_sent_twice_pays_once(rig):
    server = rig.start("serve", "--port", "0")
    rig.workers(1)
    with Client(rig.url(server), rig.folder) as client:
        paused = client.run("Pay rent")
    rig.kill()
    for service in (rig.postgres, rig.temporal):
        service.stop()
        service.start()
    servers = [rig.start("serve", "--port", "0") for _ in range(2)]
    (worker,) = rig.workers(1)
    with Client(rig.url(servers[0]), rig.folder) as one, Client(rig.url(servers[1]), rig.folder) as other:
        with ThreadPoolExecutor() as pool:
            sent = pool.map(lambda client: client.decide(paused["id"], paused["pending"][0]), (one, other))
        assert [each.status_code for each in sent] == [202, 202]
        assert one.stopped(paused["id"])["answer"] == "Paid 900."
        other.decide(paused["id"], paused["pending"][0])
        assert (other.stopped(paused["id"])["status"], one.deeds("rent")) == ("done", ["paid 900"])
    worker.send_signal(signal.SIGTERM)
    assert worker.wait(120) == 0


def test_clients_that_stream_through_a_takeover_end_with_the_right_answer_once(rig):
    """The worker dies in the middle of the answer, and the next one words it differently."""
    server = rig.start("serve", "--port", "0")
    (first,) = rig.workers(1)
    with Client(rig.url(server), rig.folder) as client, OpenAI(base_url=f"{client.url}/v1", api_key=TOKEN) as chat:
        chunks = chat.chat.completions.create(
            model="office", messages=[{"role": "user", "content": "Sign"}], stream=True
        )
        run, seen = client.runs()[0]["id"], []
        with client.following(run) as events:
            client.release("Sign")
            while not answer_in(seen):
                seen.append(next(events))
            first.kill()
            (second,) = rig.workers(1)
            seen += events
        answer = client.read(run)["answer"]
        assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == answer
    last_start = max(at for at, event in enumerate(seen) if event["kind"] == "run_start")
    assert answer_in(seen[:last_start]).startswith(str(first.pid))
    assert answer_in(seen[last_start:]) == answer == " ".join([str(second.pid)] * 20)


def test_a_run_is_accepted_while_temporal_is_down_and_the_log_says_when_no_worker_is_there(rig):
    server = rig.start("serve", "--port", "0")
    with Client(rig.url(server), rig.folder) as client:
        rig.temporal.stop()
        try:
            run = client.start("Write late")
        finally:
            rig.temporal.start()
        until(lambda: "no_workers" in rig.log(server))
        rig.workers(1)
        assert client.stopped(run)["answer"] == "late"
