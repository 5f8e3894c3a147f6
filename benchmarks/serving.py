"""`teamgraph serve` under load, and killed under load: python -m benchmarks.serving

Each run is the yardstick's job on four topics, ten model calls in all, at a hosted model's pace. Its client starts it,
streams its events to the end and checks the answer. The store is a SQLite file that is synced at every step.
"""

import argparse
import asyncio
import json
import math
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import psutil

from benchmarks.yardstick import job

TOPICS = 4
TOKEN = secrets.token_hex(16)


@contextmanager
def started(*arguments: str, **settings) -> Iterator[subprocess.Popen]:
    with subprocess.Popen([sys.executable, "-m", *arguments], text=True, **settings) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def model_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with started("benchmarks.yardstick.standin", str(port)) as process:
        while process.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"


@dataclass
class Server:
    process: psutil.Process
    url: str

    def client(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            self.url,
            headers={"Authorization": f"Bearer {TOKEN}"},
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            raise_for_status=True,
        )

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def processor_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])


@contextmanager
def team_server(model: str, folder: Path) -> Iterator[Server]:
    options = ["--team", "benchmarks.yardstick.team:team", "--model", model, "--store", str(folder / "runs.db")]
    with (folder / "log").open("a") as log:
        settings = {"env": os.environ | {"TEAMGRAPH_TOKEN": TOKEN}, "stdout": subprocess.PIPE, "stderr": log}
        with started("teamgraph", "serve", *options, "--port", "0", **settings) as process:
            if not (link := process.stdout.readline()):
                sys.exit((folder / "log").read_text())
            yield Server(psutil.Process(process.pid), link.partition("/#")[0])


async def start(client: aiohttp.ClientSession) -> str:
    async with client.post("/api/runs", json={"task": job.question(TOPICS)}) as response:
        return (await response.json())["id"]


async def finish(client: aiohttp.ClientSession, run: str) -> None:
    async with client.get(f"/api/runs/{run}/events") as response:
        lines = (await response.text()).splitlines()
    events = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")]
    answer = "".join(event["data"]["text"] for event in events if event["kind"] == "answer")
    if events[-1]["data"].get("status") != "done" or not job.delivered(answer, TOPICS):
        raise RuntimeError(f"Run {run} did not deliver the report: {events[-1]}")


async def timed_run(client: aiohttp.ClientSession) -> float:
    began = time.perf_counter()
    await finish(client, await start(client))
    return time.perf_counter() - began


async def wave(server: Server, count: int, lone: float | None = None) -> float:
    """Start them all at once. Gives the 95th percentile."""
    used, peak = server.processor_seconds(), 0.0
    async with server.client() as client:
        runs = asyncio.gather(*(timed_run(client) for _ in range(count)))
        while not runs.done():
            peak = max(peak, server.megabytes())
            await asyncio.wait([runs], timeout=0.2)
    times = sorted(runs.result())
    slow, each = times[math.ceil(0.95 * count) - 1], (server.processor_seconds() - used) / count
    print(
        f"{count:>5} at once: median {times[count // 2]:.1f} s, 95th percentile {slow:.1f} s "
        f"({slow / (lone or slow):.2f} times a lone run), peak {peak:.0f} MB, "
        f"{each * 1000:.0f} ms of processor a run, load average {psutil.getloadavg()[0]:.1f}"
    )
    return slow


async def steady(server: Server, count: int, at_once: int) -> None:
    """Each client starts its next run as soon as its last is done."""
    numbers, done, began = iter(range(count)), 0, time.perf_counter()

    async def keep_busy(client: aiohttp.ClientSession) -> None:
        nonlocal done
        for _ in numbers:
            await timed_run(client)
            done += 1
            if done % at_once == 0:
                print(f"{done:>5} further runs: {server.megabytes():.0f} MB")

    async with server.client() as client:
        await asyncio.gather(*(keep_busy(client) for _ in range(at_once)))
    print(f"{count / (time.perf_counter() - began):.1f} runs a second, load average {psutil.getloadavg()[0]:.1f}")


async def killed(model_url: str, folder: Path, count: int) -> None:
    async def calls_since() -> int:
        async with aiohttp.ClientSession() as client, client.get(f"{model_url}/stats") as response:
            return (await response.json()).get("calls", 0)

    await calls_since()
    with team_server(f"timed@{model_url}/v1", folder) as server:
        async with server.client() as client:
            runs = await asyncio.gather(*(start(client) for _ in range(count)))
        before = 0
        while (before := before + await calls_since()) < count * 7:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
    with team_server(f"timed@{model_url}/v1", folder) as server:
        async with server.client() as client:
            await asyncio.gather(*(finish(client, run) for run in runs))
    repeated = before + await calls_since() - count * (2 * TOPICS + 2)
    print(f"Killed after {before} model calls: all {count} runs finished. Calls in flight made again: {repeated}")


async def measure(waves: list[int], further: int, kill: int) -> None:
    with model_server() as model_url, tempfile.TemporaryDirectory() as name:
        with team_server(f"timed@{model_url}/v1", Path(name)) as server:
            async with server.client() as client:
                await timed_run(client)  # The first run loads the model's client.
            lone = await wave(server, 1)
            for count in waves:
                await wave(server, count, lone)
            if further:
                await steady(server, further, max(waves))
        if kill:
            await killed(model_url, Path(name), kill)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waves", type=int, nargs="+", default=[50, 200], help="how many runs start at once")
    parser.add_argument("--further", type=int, default=2000, help="runs over which to watch the memory")
    parser.add_argument("--kill", type=int, default=50, help="runs in flight when the server is killed")
    sys.stdout.reconfigure(line_buffering=True)
    asyncio.run(measure(**vars(parser.parse_args())))
