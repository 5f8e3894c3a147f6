"""How a store's size and the time per turn grow with a conversation, and with one agent's tool calls.

python -m benchmarks.storage --turns 50 500 --calls 10 100

The models are scripted and answer at once, so the times are teamgraph's and LangGraph's own.
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

from teamgraph import Agent, Budget, Result, Supervisor
from teamgraph.testing import Request, ScriptedModel, call, delegate, step

_TIMED_TURNS = 20
_chance = random.Random(0)


@dataclass(frozen=True)
class Measure:
    bytes: int
    seconds: float
    processor_seconds: float


def message() -> str:
    return "".join(_chance.choices(ascii_lowercase, k=200))


def measured(folder: Path, run: Callable[[], Result]) -> Measure:
    wall, processor = time.perf_counter(), time.process_time()
    assert run().answer
    took = time.perf_counter() - wall, time.process_time() - processor
    return Measure(sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()), *took)


def conversation(folder: Path) -> Iterator[Measure]:
    """The store's size after each turn, and what that turn took. The request, task and reply have 200 characters."""
    lead = ScriptedModel(lambda request: delegate(step("1", "worker", message(), final=True)))
    worker = ScriptedModel(lambda request: message())
    team = Supervisor([Agent("worker", "Answers.", model=worker)], model=lead)
    while True:
        yield measured(folder, lambda: team.run(message(), thread="talk", store=folder / "runs.db"))
        lead.requests.clear()
        worker.requests.clear()


def tool_calls(folder: Path, calls: int) -> Measure:
    """One run. A file does not shrink, so its size includes the checkpoints that are deleted at the end."""

    def fetch(page: int) -> str:
        return message()

    def script(request: Request) -> Any:
        made = sum(each.type == "tool" for each in request.messages)
        return call("fetch", page=made) if made < calls else message()

    agent = Agent("reader", model=ScriptedModel(script), tools=[fetch])
    unlimited = Budget(calls=None, tokens=None)
    return measured(folder, lambda: agent.run(message(), store=folder / "runs.db", budget=unlimited))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, nargs="+", default=[50, 500])
    parser.add_argument("--calls", type=int, nargs="+", default=[10, 100])
    options = parser.parse_args()

    def report(label: str, measures: list[Measure], share: int = 1) -> None:
        wall = statistics.median(each.seconds for each in measures) * 1000 / share
        processor = statistics.median(each.processor_seconds for each in measures) * 1000 / share
        print(f"{label:>15}: {measures[-1].bytes / 1e6:6.2f} MB, {wall:4.0f} ms each, {processor:4.0f} ms of processor")

    with TemporaryDirectory() as folder:
        talks = [islice(conversation(Path(folder, str(n))), max(0, n - _TIMED_TURNS), n) for n in options.turns]
        # In turns, since the machine's speed drifts.
        timed = list(zip(*talks, strict=False))
    for turns, *measures in zip(options.turns, *timed, strict=True):
        report(f"{turns} turns", measures)
    for calls in options.calls:
        with TemporaryDirectory() as folder:
            report(f"{calls} tool calls", [tool_calls(Path(folder), calls)], calls)


if __name__ == "__main__":
    main()
