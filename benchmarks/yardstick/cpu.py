"""Processor time per job, against two peers: python -m benchmarks.yardstick.cpu"""

import argparse
import asyncio
from collections.abc import Sequence
from statistics import fmean, median

import psutil

from benchmarks.yardstick.bench import Bench, Lane, opened
from benchmarks.yardstick.contenders import AUTOGEN, LANGCHAIN, STORED, STREAMED, TEAMGRAPH, Contender
from benchmarks.yardstick.markdown import section, table

BARE, LOWEST = LANGCHAIN[0], AUTOGEN[0]
ROUNDS, BATCH = 36, 5

Cpu = dict[Contender, float]


async def interleaved(jobs: Sequence[tuple[Lane, int]], rounds: int, batch: int) -> list[float]:
    """Seconds for each lane's job on that many topics. They take turns, since a machine's speed drifts."""
    await asyncio.gather(*(lane.do(topics) for lane, topics in jobs))
    batches: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for (lane, topics), means in zip(jobs, batches, strict=True):
            # A median of single jobs would leave out garbage collection.
            means.append(fmean([(await lane.do(topics)).cpu for _ in range(batch)]))
    return [median(means) for means in batches]


async def measure(bench: Bench, rounds: int = ROUNDS) -> Cpu:
    contenders = [TEAMGRAPH, STORED, STREAMED, BARE, LOWEST]
    jobs = [(await bench.lane(contender), 4) for contender in contenders]
    return dict(zip(contenders, await interleaved(jobs, rounds, BATCH), strict=True))


def markdown(cpu: Cpu) -> str:
    return section(
        "Processor time",
        "The job on 4 topics, with a model that answers at once. teamgraph's budget, guards and\n"
        f"trace are on. The contenders take turns, and each figure is the median over batches of {BATCH} jobs.",
        table(["Contender", "ms a job"], ([each.label, f"{seconds * 1000:.1f}"] for each, seconds in cpu.items())),
    )


async def main(rounds: int) -> None:
    async with opened() as bench:
        cpu = await measure(bench, rounds)
    for contender, seconds in cpu.items():
        print(f"{contender.label:>24}: {seconds * 1000:5.1f} ms, {seconds / cpu[BARE]:.2f} times {BARE.label}")
    print(f"Load average {psutil.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=ROUNDS, help=f"batches of {BATCH} jobs for each contender")
    asyncio.run(main(max(1, parser.parse_args().rounds)))
