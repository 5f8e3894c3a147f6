"""Real servers on loopback, in a process or a thread of their own, and a client for them."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx2
import uvicorn

TOKEN = "token-for-tests-1"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
TEAM = f"{Path(__file__).with_name('teams.py')}:office"
SERVE = ["-m", "teamgraph", "serve", "--team", TEAM, "--store", "runs.db"]


def unique():
    return uuid.uuid4().hex[:8]


def until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


def events_in(response):
    """Each event's data, with its `id`."""
    fields = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        fields[name] = value
        if not line and "data" in fields:
            event = json.loads(fields.pop("data"))
            assert event["kind"] == fields["event"]
            yield event | {"id": fields["id"]}


def answer_in(events):
    return "".join(event["data"]["text"] for event in events if event["kind"] == "answer")


class Client(httpx2.Client):
    def __init__(self, url, folder, process=None):
        super().__init__(base_url=url, headers=AUTHORIZED, timeout=120, trust_env=False)
        self.url, self.folder, self.process = url, folder, process

    def start(self, task, **fields):
        response = self.post("/api/runs", json={"task": task, **fields})
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def read(self, run):
        return self.get(f"/api/runs/{run}").raise_for_status().json()

    def stopped(self, run):
        return self.get(f"/api/runs/{run}", params={"wait": 100}).raise_for_status().json()

    def run(self, task, **fields):
        return self.stopped(self.start(task, **fields))

    def runs(self, **filters):
        return self.get("/api/runs", params=filters).raise_for_status().json()["runs"]

    def decide(self, run, request, kind="approve", value=None):
        decision = {"id": request["id"], "kind": kind, "value": value}
        return self.post(f"/api/runs/{run}/resume", json={"decisions": [decision]})

    @contextmanager
    def following(self, run, last=""):
        with self.stream("GET", f"/api/runs/{run}/events", headers={"Last-Event-ID": last}) as response:
            yield events_in(response.raise_for_status())

    def events(self, run, last=""):
        with self.following(run, last) as events:
            return list(events)

    def deeds(self, about):
        path = self.folder / "deeds.txt"
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        return [deed for task, _, deed in (line.partition(": ") for line in lines) if task.endswith(about)]

    def holding(self, gate, **fields):
        """Start a run, and wait until it is in a tool that `release` ends."""
        before = self.deeds(gate).count("holding")
        run = self.start(f"Hold {gate}", **fields)
        until(lambda: self.deeds(gate).count("holding") > before)
        return run

    def release(self, gate):
        (self.folder / gate).touch()

    def log(self):
        return [json.loads(line) for line in (self.folder / "log").read_text().splitlines()]


@contextmanager
def in_process(folder, *options, token=TOKEN):
    with (folder / "log").open("w") as log:
        settings = {"cwd": folder, "env": os.environ | {"TEAMGRAPH_TOKEN": token}, "stderr": log, "text": True}
        process = subprocess.Popen(
            [sys.executable, *SERVE, "--port", "0", *options], stdout=subprocess.PIPE, **settings
        )
    with process:
        try:
            url, _, printed = process.stdout.readline().strip().partition("/#token=")
            assert printed, (folder / "log").read_text()
            with Client(url, folder, process) as client:
                client.headers["Authorization"] = f"Bearer {token or printed}"
                yield client
        finally:
            process.kill()


@contextmanager
def in_thread(app, prefix=""):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", loop="asyncio"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(f"http://127.0.0.1:{listener.getsockname()[1]}{prefix}", Path.cwd()) as client:
                until(lambda: server.started or not thread.is_alive())
                yield client
        finally:
            server.should_exit = True
            thread.join()
