"""Workers from Python, and mistakes in setting them up."""

import asyncio
import signal
import socket

import pytest

from teamgraph import UsageError, Workflow
from teamgraph.serve import create_app
from teamgraph.workers import Temporal, Worker
from tests.serve.servers import TOKEN, in_thread, until


def team(name="desk"):
    def greet(task, context):
        return f"{context} {task}"

    return Workflow([greet], name=name)


async def answer_from(app, workers):
    def ask():
        with in_thread(app) as client:
            return [client.run("world")["answer"] for _ in range(4)]

    working = [asyncio.create_task(worker.run()) for worker in workers]
    try:
        return set(await asyncio.to_thread(ask))
    finally:
        for each in working:
            each.cancel()
        await asyncio.wait(working)


async def test_teams_that_share_temporal_and_a_store_keep_to_their_own_workers(postgres_url, temporal):
    where = {"store": postgres_url, "temporal": temporal.address}
    workers = [Worker(team(), name=name, context=name, **where) for name in ("hello", "goodbye")]
    assert await answer_from(create_app(team(), name="hello", token=TOKEN, **where), workers) == {"hello world"}


async def test_temporals_own_settings_are_followed(postgres_url, temporal, monkeypatch, tmp_path):
    (tmp_path / "temporal.toml").write_text(f'[profile.ours]\naddress = "{temporal.address}"')
    for name, value in {"CONFIG_FILE": tmp_path / "temporal.toml", "PROFILE": "ours", "TASK_QUEUE": "mine"}.items():
        monkeypatch.setenv(f"TEMPORAL_{name}", str(value))
    app = create_app(team(), store=postgres_url, token=TOKEN, temporal=Temporal(temporal.address, task_queue="mine"))
    assert await answer_from(app, [Worker(team(), store=postgres_url, temporal=Temporal(), context="hi")]) == {
        "hi world"
    }


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [("NAMESPACE", "absent", 'no namespace "absent"'), ("TLS", "true", "Cannot use"), ("API_KEY", "k-1", "Cannot use")],
)
async def test_a_namespace_or_tls_that_the_server_lacks_is_explained(
    variable, value, cause, postgres_url, temporal, monkeypatch
):
    monkeypatch.setenv(f"TEMPORAL_{variable}", value)
    with pytest.raises(UsageError, match=cause):
        await Worker(team(), store=postgres_url, temporal=temporal.address).run()


def test_commands_wait_for_temporal_and_can_be_stopped_meanwhile(rig):
    rig.temporal.stop()
    try:
        processes = [rig.start(*command) for command in [["worker"], ["serve", "--port", "0"]] * 2]
        until(lambda: all("waiting_for_temporal" in rig.log(process) for process in processes))
        for process in processes[2:]:
            process.send_signal(signal.SIGINT)
            process.wait(10)
            assert "Traceback" not in rig.log(process)
    finally:
        rig.temporal.start()
    for process in processes[:2]:
        assert rig.log(rig.ready(process)).count("waiting_for_temporal") == 1


async def test_the_wait_for_temporal_ends(postgres_url, monkeypatch):
    monkeypatch.setattr("teamgraph.workers.temporal.queue._START_SECONDS", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="Is it running"):
            await Worker(team(), store=postgres_url, temporal=f"127.0.0.1:{unused.getsockname()[1]}").run()


def test_workers_need_a_shared_store(tmp_path):
    where = {"store": tmp_path / "runs.db", "temporal": "127.0.0.1:7233"}
    for make in (lambda: Worker(team(), **where), lambda: create_app(team(), token=TOKEN, **where)):
        with pytest.raises(UsageError, match="postgresql://"):
            make()
