"""A real server in a thread, a real browser, and the team that the console's tests talk to."""

import asyncio
import os
import shutil
import socket
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
import uvicorn
from fastapi import FastAPI
from langgraph.types import interrupt
from playwright.sync_api import expect, sync_playwright

from teamgraph import Agent, Supervisor
from teamgraph.documents import markers
from teamgraph.serve import Limits, create_app
from teamgraph.testing import ScriptedModel, call, delegate, step

TOKEN = "console-token"
HANDBOOK = Path(__file__).parents[2] / "examples" / "handbook"
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    names = [os.environ.get("TEAMGRAPH_BROWSER", ""), "chromium", "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("No Chromium is on PATH. Install it, or name a browser in TEAMGRAPH_BROWSER.")
    # Generous, so that a busy machine fails no test.
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


class Site:
    """The app, mounted under a prefix, since that is where an absolute address would break."""

    def __init__(self, member, store, **options):
        self._member, self._options, self._port = member, {"store": store, "token": TOKEN, **options}, 0
        self.start()
        self.origin = f"http://127.0.0.1:{self._port}"
        self.address = f"{self.origin}/teams/desk/"

    def start(self, **changes):
        console = create_app(self._member, limits=Limits(grace=0), **self._options | changes)
        host = FastAPI(lifespan=console.lifespan)
        host.mount("/teams/desk", console)
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(host, log_config=None, ws="none", timeout_graceful_shutdown=1))
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(listener),), daemon=True)
        self._thread.start()
        while self._thread.is_alive() and not self._server.started:
            time.sleep(0.01)

    async def _serve(self, listener):
        self._loop = asyncio.get_running_loop()
        await self._server.serve([listener])

    def cut_connections(self):
        for connection in list(self._server.server_state.connections):
            self._loop.call_soon_threadsafe(connection.transport.abort)

    def stop(self):
        self._server.should_exit = True
        self.cut_connections()
        self._thread.join()

    def api(self, path, body=None):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        method = "GET" if body is None else "POST"
        reply = httpx2.request(method, f"{self.address}api/{path}", json=body, headers=headers, timeout=300)
        return reply.raise_for_status().json()

    def run(self, task, **more):
        """As another client would, and until the run stops."""
        return self.api(f"runs/{self.api('runs', {'task': task, **more})['id']}?wait=240")


class Desk:
    """The first word of a message chooses the plan. Work stays in progress while its gate is shut."""

    def __init__(self, delay=0.0):
        self.searches, self.writing = threading.Event(), threading.Event()
        self.searches.set()
        self.writing.set()
        self.paid = []
        self.is_down = False
        self.report = "The report."
        self._model = lambda script: ScriptedModel(script, delay=delay, model_name="gpt-4o-mini")  # It has a price.

    def team(self, **options):
        async def look_up(query: str) -> str:
            """Look something up."""
            await _opened(self.searches)
            return f"Notes on {query}"

        def pay(payee: str, amount: int) -> str:
            """Pay an invoice."""
            self.paid.append((payee, amount))
            return f"Paid {amount} to {payee}."

        def planner(task):
            """Books a day."""
            return f"Booked for {interrupt('Which day suits you?')!r}."

        async def counter(task):
            """Makes many calls."""
            model = ScriptedModel(lambda request: "One more.")
            for _ in range(int(task)):
                await model.ainvoke("Count.")
            return "Counted."

        researcher = self._model(lambda request: _after_tool(request) or call("look_up", query=_task(request)))
        members = [
            Agent("researcher", "Looks things up.", tools=[look_up], model=researcher),
            Agent("clerk", "Pays invoices.", tools=[pay], approve=[pay], model=self._model(_clerk)),
            Agent("writer", "Writes the report.", model=_Gated(lambda request: self.report, gate=self.writing)),
            planner,
            counter,
        ]
        return Supervisor(
            members, name="desk", description="Does office work.", model=self._model(self._lead), **options
        )

    def _lead(self, request):
        if self.is_down:
            return RuntimeError("The model is down.")
        verb, _, rest = request.last.text.partition(" ")
        research = [step("a", "researcher", f"leave {rest}"), step("b", "researcher", f"travel {rest}")]
        plans = {
            "Settle": [*research, step("p", "clerk", "900", needs=["a", "b"]), _writing("p")],
            "Compare": [*research, _writing("a", "b")],
            "Repeat": [step("a", "researcher", "leave"), step("b", "researcher", "leave"), _writing("a", "b")],
            "Write": [_writing()],
            "Pay": [step(f"p{n}", "clerk", amount, final=True) for n, amount in enumerate(rest.split())],
            "Book": [step("d", "planner", rest, final=True)],
            "Count": [step("c", "counter", rest, final=True)],
        }
        if verb in plans:
            return delegate(*plans[verb])
        return "You said: " + " / ".join(message.text for message in request.messages if message.type == "human")


class _Gated(ScriptedModel):
    """Stops after its first word."""

    gate: object

    async def _astream(self, *args, **options):
        async for chunk in super()._astream(*args, **options):
            yield chunk
            await _opened(self.gate)


async def _opened(gate):
    while not gate.is_set():  # noqa: ASYNC110 - the gate is set from the test's thread
        await asyncio.sleep(0.02)


def _writing(*needs):
    return step("w", "writer", "Write it up.", needs=needs, final=True)


def _task(request):
    return request.last.text.rpartition("Your task: ")[2]


def _after_tool(request):
    return request.last.type == "tool" and request.last.text


def _clerk(request):
    return _after_tool(request) or call("pay", payee="Hotel", amount=int(_task(request)))


def citing_model():
    """For the research team: it searches for the question, and cites the first passage found."""

    def script(request):
        if "delegate" in request.tools:
            return delegate(step("a", "researcher", request.last.text), _writing("a"))
        if request.tools and request.last.type != "tool":
            return call(next(iter(request.tools)), query=_task(request))
        return f"手册里有明确的规定。{markers(request.last.text)[0]}"

    return ScriptedModel(script)
