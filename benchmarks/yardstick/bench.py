"""Starts the simulated model and the contenders' processes, and has them do jobs. Every answer is checked here."""

import asyncio
import itertools
import json
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp

from benchmarks.yardstick import job
from benchmarks.yardstick.contenders import Contender
from benchmarks.yardstick.environments import python_of, variables

LONGEST_JOB_S = 600


class Failed(Exception):
    """A contender did not do its job, so there is no figure to give."""


@dataclass(frozen=True)
class Figures:
    seconds: float
    first_word: float
    cpu: float
    calls: int
    tokens_in: int
    tokens_out: int
    tokens_repeated: int

    @property
    def weighted(self) -> int:
        return self.tokens_in + 4 * self.tokens_out


class Worker:
    """A contender's process. It does one job at a time for each URL."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._waiting: dict[str, asyncio.Future[dict[str, Any]]] = {}
        self._listening = asyncio.create_task(self._listen())

    async def _listen(self) -> None:
        async for line in self._process.stdout:
            reply = json.loads(line)
            if not (waiting := self._waiting[reply["url"]]).done():
                waiting.set_result(reply)

    async def ask(self, url: str, question: str) -> dict[str, Any]:
        reply = self._waiting[url] = asyncio.get_running_loop().create_future()
        self._process.stdin.write(json.dumps({"url": url, "question": question}).encode() + b"\n")
        await asyncio.wait([reply, self._listening], timeout=LONGEST_JOB_S, return_when=asyncio.FIRST_COMPLETED)
        return reply.result() if reply.done() else {"error": "Its process ended or hangs."}


@dataclass(frozen=True)
class Lane:
    """One instance of a contender, with an address of its own at the model."""

    contender: Contender
    worker: Worker
    client: aiohttp.ClientSession
    url: str

    async def do(self, topics: int, form: job.Form = "whole", *, paced: bool = False, first: int = 0) -> Figures:
        async with self.client.put(f"{self.url}/paced", json=paced):
            pass
        reply = await self.worker.ask(f"{self.url}/v1", job.question(topics, form, first))
        if "error" in reply or not job.delivered(reply["answer"], topics, form):
            why = reply.get("error") or f"Its answer starts {reply['answer'][:200]!r}."
            raise Failed(f"{self.contender.label} did not deliver the report ({topics} topics, {form}). {why}")
        async with self.client.get(f"{self.url}/stats") as response:
            stats = await response.json()
        at_the_model = stats.pop("answer_began")
        first_word = reply["first_word"] or at_the_model
        return Figures(reply["ended"] - reply["began"], first_word - reply["began"], reply["cpu"], **stats)


class Bench:
    def __init__(self, stack: AsyncExitStack) -> None:
        self._stack, self._numbers = stack, itertools.count()
        self._home = Path(stack.enter_context(TemporaryDirectory()))
        self._workers: dict[Contender, Worker] = {}

    async def open(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        model = await self._start(Path(sys.executable), "standin", str(port))
        self._root = f"http://127.0.0.1:{port}"
        self._client = await self._stack.enter_async_context(aiohttp.ClientSession(raise_for_status=True))
        while model.returncode is None:
            with suppress(aiohttp.ClientConnectionError):
                async with self._client.get(f"{self._root}/stats"):
                    return
            await asyncio.sleep(0.1)
        raise Failed("The simulated model did not start.")

    async def lane(self, contender: Contender) -> Lane:
        if contender not in self._workers:
            python = python_of(contender.environment)
            process = await self._start(python, "worker", contender.function, json.dumps(dict(contender.settings)))
            self._workers[contender] = Worker(process)
        return Lane(contender, self._workers[contender], self._client, f"{self._root}/{next(self._numbers)}")

    async def _start(self, python: Path, module: str, *arguments: str) -> asyncio.subprocess.Process:
        pipes = dict.fromkeys(("stdin", "stdout"), asyncio.subprocess.PIPE)
        command = python, "-m", f"benchmarks.yardstick.{module}", *arguments
        process = await asyncio.create_subprocess_exec(*command, cwd=self._home, env=variables(self._home), **pipes)
        self._stack.push_async_callback(_end, process)
        return process


async def _end(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()


@asynccontextmanager
async def opened() -> AsyncIterator[Bench]:
    async with AsyncExitStack() as stack:
        bench = Bench(stack)
        await bench.open()
        yield bench
