"""teamgraph and its peers, side by side on a simulated model: python -m benchmarks.yardstick

The figures of docs/benchmarks.md go to standard output, and progress and a chart to standard error.
"""

import argparse
import asyncio
import platform
import re
import sys
import time
from pathlib import Path

import psutil

from benchmarks.yardstick import chart, conversation, cpu, speed, targets, wide
from benchmarks.yardstick.bench import Failed, opened
from benchmarks.yardstick.contenders import PEERS
from benchmarks.yardstick.environments import ROOT, pinned, python_of
from benchmarks.yardstick.markdown import section

PAGE, CHART = ROOT / "docs" / "benchmarks.md", ROOT / "docs" / "benchmarks.svg"
START, END = "<!-- The command's output starts here. -->", "<!-- The command's output ends here. -->"


def processor() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()


def conditions(rounds: int, minutes: float, loads: list[float]) -> str:
    versions = dict.fromkeys(f"{each.package} {pinned(each.environment, each.package)}" for each in PEERS)
    return section(
        "Conditions",
        f"{time.strftime('%B %Y')}, on {psutil.cpu_count()} cores of {processor()}, {platform.system()} and Python "
        f"{platform.python_version()}. The run took {minutes:.0f} minutes. The load\naverage was {loads[0]:.1f} before "
        f"it and at most {max(loads):.1f} between its parts. Each wall time is the fastest of {rounds}.",
        f"Peers: {', '.join(versions)}.",
    )


async def measure(rounds: int) -> tuple[str, speed.Speeds]:
    began, loads = time.monotonic(), []

    def note(what: str) -> None:
        loads.append(psutil.getloadavg()[0])
        print(f"{time.monotonic() - began:4.0f} s, load average {loads[-1]:.1f}: {what}", file=sys.stderr)

    # A bench for each part ends the processes that the next has no use for.
    note("processor time")
    async with opened() as bench:
        spent = await cpu.measure(bench)
    note("wall time")
    async with opened() as bench:
        speeds, alone = await speed.measure(bench, rounds)
    note("many steps in parallel")
    async with opened() as bench:
        steps = await wide.measure(bench)
    note("a long conversation")
    async with opened() as bench:
        talks = await conversation.measure(bench)
    note("done")
    parts = [
        f"![{chart.TITLE}]({CHART.name})",
        targets.markdown(speeds, spent, steps),
        speed.one_writer(speeds),
        speed.in_sections(speeds),
        speed.in_chains(speeds),
        wide.markdown(steps),
        conversation.markdown(talks),
        cpu.markdown(spent),
        speed.distortion(speeds, alone),
        conditions(rounds, (time.monotonic() - began) / 60, loads),
    ]
    return "\n\n".join(parts), speeds


def write(figures: str, speeds: speed.Speeds) -> None:
    page = PAGE.read_text(encoding="utf-8")
    before, after = page[: page.index(START)], page[page.index(END) :]
    PAGE.write_text(f"{before}{START}\n\n{figures}\n\n{after}", encoding="utf-8")
    CHART.write_text(chart.as_svg(speeds), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.yardstick", description=__doc__)
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=3, help="runs for each wall time")
    parser.add_argument("--write", action="store_true", help="put the figures and the chart in docs/")
    options = parser.parse_args()
    for peer in PEERS:
        python_of(peer.environment)
    try:
        figures, speeds = asyncio.run(measure(options.rounds))
    except Failed as failure:
        sys.exit(str(failure))
    print(figures, flush=True)
    print(f"\n{chart.as_text(speeds)}", file=sys.stderr)
    if options.write:
        write(figures, speeds)


if __name__ == "__main__":
    main()
