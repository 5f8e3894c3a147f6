"""Kills a nested, parallel run with SIGKILL at random moments, and resumes it in another process.

python -m benchmarks.kills --kills 200

A call counts as in flight from its start until a call that needs its result starts. Only such a call may
repeat, once. Exits with 1 if any run breaks a promise. Needs Linux or macOS.
"""

import argparse
import asyncio
import gc
import multiprocessing
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.kills_team import NEXT, Journal, build, model_server
from teamgraph import Store

# Forking spares each process the seconds that importing LangChain takes.
Process = multiprocessing.get_context("fork").Process
Entries = list[dict[str, Any]]


async def finish(port: int, journal: Journal) -> None:
    """Start the run or take it up, and approve whatever it asks."""
    team, store = build(port, journal), Store(journal.folder / "runs.db")
    runs = store.runs()
    result = await (team.aresume(runs[0].id, store=store) if runs else team.arun("Go.", store=store))
    while result.pending:
        for pending in result.pending:
            journal.write("approval", id=pending.id, again=bool(pending.note))
        result = await team.aresume(result.id, [pending.approve() for pending in result.pending], store=store)
    journal.write("answer", text=result.answer)


def live(port: int, journal: Journal, seconds: float) -> int | None:
    """Work in a process that is killed after so many seconds. Gives its exit code."""
    process = Process(target=lambda: asyncio.run(finish(port, journal)))
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    return process.exitcode


def faults(entries: Entries, answer: str) -> Iterator[str]:
    if entries[-1].get("text") != answer:
        yield f"it ended with {entries[-1]}"
    before = {entry["what"] for entry in entries if entry["life"] == 0}
    for call, waiting in NEXT.items():
        made = [entry for entry in entries if entry["what"] == call]
        if [entry["life"] for entry in made] not in ([0], [1], [0, 1]):
            yield f"{call} was made {len(made)} times"
        if len(made) > 1 and before & set(waiting):
            yield f"{call} was repeated, though it was no longer in flight"
        if len({entry.get("key") for entry in made}) > 1:
            yield f"{call} got another idempotency key"
    spent, latest = {None}, None
    for entry in entries:
        if entry["what"] == "approval":
            latest = entry["id"]
        elif entry["what"] == "pay":
            if latest in spent:
                yield "pay ran without an approval of its own"
            spent.add(latest)


def repeats(entries: Entries) -> Counter[str]:
    made = Counter(entry["what"] for entry in entries)
    tools = {entry["what"] for entry in entries if "key" in entry}
    again = {call for call in NEXT if made[call] > 1}
    return Counter({
        "model calls repeated": len(again - tools),
        "tools and functions repeated": len(again & tools),
        "approved tools asked about again": any(entry.get("again") for entry in entries),
    })  # fmt: skip


def trials(root: Path, port: int, kills: int, chance: random.Random) -> int:
    folders = (root / str(number) for number in count())

    def journal() -> Journal:
        (folder := next(folders)).mkdir()
        return Journal(folder)

    asyncio.run(finish(port, calm := journal()))
    answer = calm.read()[-1]["text"]
    gc.freeze()  # Or each child's first collection would copy every page.
    started = time.monotonic()
    live(port, journal(), 120)
    length = time.monotonic() - started
    totals: Counter[str] = Counter()
    progress: list[int] = []
    while len(progress) < kills:
        victim, started = journal(), time.monotonic()
        if killed := live(port, victim, chance.uniform(0, length)) == -signal.SIGKILL:
            live(port, Journal(victim.folder, life=1), 120)
        length = (length + time.monotonic() - started) / 2  # Follows the machine's load.
        if killed:
            entries = victim.read()
            found = list(faults(entries, answer))
            print(*(f"Kill {len(progress) + 1}: {fault}.\n" for fault in found), sep="", end="", flush=True)
            totals.update(repeats(entries) + Counter({"runs that broke a promise": bool(found)}))
            progress.append(sum(entry["life"] == 0 and entry["what"] in NEXT for entry in entries))
    broken = totals.pop("runs that broke a promise", 0)
    print(f"{kills - broken} of {kills} killed runs kept every promise.")
    print(f"Kills by the number of the run's {len(NEXT)} calls begun: {dict(sorted(Counter(progress).items()))}")
    print(*(f"{name}: {number}" for name, number in sorted(totals.items())), sep="\n")
    return broken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with TemporaryDirectory() as root, model_server(Path(root)) as server:
        serving = Process(target=server.serve_forever, daemon=True)
        serving.start()
        try:
            broken = trials(Path(root), server.server_port, options.kills, random.Random(options.seed))
        finally:
            serving.kill()
    sys.exit(bool(broken))


if __name__ == "__main__":
    main()
