"""Each pattern through each way in, at a usual size and at ten times that: python -m benchmarks.ways

The models are scripted and answer at once, so every millisecond is overhead. Needs PostgreSQL and Temporal.
"""

import asyncio
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.ways.callers import TEAM, ways_in
from benchmarks.ways.team import ANSWER, PATTERNS

SIZES, ROUNDS = (4, 40), 3


async def patterns() -> None:
    times: dict[tuple[str, str, int], list[float]] = defaultdict(list)
    async with ways_in() as ways:
        for ask in ways.values():
            await ask("plan 1")
        for _ in range(ROUNDS):
            for pattern, size, (way, ask) in [(p, s, w) for p in PATTERNS for s in SIZES for w in ways.items()]:
                began = time.perf_counter()
                if (answer := await ask(f"{pattern} {size}")) != ANSWER:
                    sys.exit(f"{way} gave a wrong answer to {pattern} {size}: {answer[:300]!r}")
                times[way, pattern, size].append(time.perf_counter() - began)
    heads = [f"{pattern.capitalize()}: {SIZES[0]} | {SIZES[1]}" for pattern in PATTERNS]
    print(f"| Milliseconds | {' | '.join(heads)} |\n|---|{'--:|' * len(heads) * len(SIZES)}")
    for way in ways:
        cells = (f"{median(times[way, pattern, size]) * 1000:,.0f}" for pattern in PATTERNS for size in SIZES)
        print(f"| {way} | {' | '.join(cells)} |")


def starts() -> None:
    with TemporaryDirectory() as folder:
        store = str(Path(folder, "runs.db"))
        running = ["-m", "teamgraph", "run", "plan 4", "--team", TEAM, "--store", store]
        subprocess.run([sys.executable, *running], check=True, capture_output=True)
        commands = {"Importing LangChain's `create_agent`": ["-c", "from langchain.agents import create_agent"]}
        commands["`teamgraph --help`"] = ["-m", "teamgraph", "--help"]
        commands |= {f"`teamgraph {name}`": ["-m", "teamgraph", name, "--store", store] for name in ("runs", "trace")}
        times: dict[str, list[float]] = defaultdict(list)
        for _ in range(9):
            for label, words in commands.items():
                began = time.perf_counter()
                subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)
                times[label].append(time.perf_counter() - began)
    first = median(next(iter(times.values())))
    print("\n| Command | Seconds | Of the import |\n|---|--:|--:|")
    for label, seconds in times.items():
        print(f"| {label} | {median(seconds):.2f} | {median(seconds) / first:.2f} |")


if __name__ == "__main__":
    if "starts" not in sys.argv:
        asyncio.run(patterns())
    starts()
