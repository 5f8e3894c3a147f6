"""Breaks a fleet of two workers while it is full of nested, parallel runs, and checks what came of them."""

import signal
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple

import httpx2

from benchmarks.fleet import team
from benchmarks.fleet.rig import Rig, until

TEAM = f"{team.__file__}:team"
FAULTS = {
    "kill": "SIGKILL of a worker",
    "freeze": "SIGSTOP of a worker, and SIGCONT after the takeover",
    "term": "SIGTERM of a worker, with `--grace 0`",
    "postgres": "PostgreSQL crashes, and starts again after 10 s",
    "temporal": "SIGKILL of Temporal, which starts again after 10 s",
}
_OUTAGE_SECONDS = 10


class Call(NamedTuple):
    job: str
    what: str
    process: int
    time: float


@dataclass
class Outcome:
    finished: int
    """With the right answer."""
    stale_writes: int
    repeated: Counter[str]
    """Calls that were made again: those "in flight", those that were "saved", and "late" ones by a woken worker."""
    takeovers: list[float] = field(default_factory=list)
    """For each run that changed hands, the seconds from the fault until its next attempt began."""


def calls_in(folder: Path) -> list[Call]:
    path = folder / "journal.txt"
    lines = (line.split(",") for line in path.read_text().split("\n")[:-1]) if path.exists() else ()
    return [Call(job, what, int(process), float(moment)) for job, what, process, moment in lines]


def start_runs(client: httpx2.Client, jobs: list[str]) -> list[str]:
    def start(job: str) -> str:
        return str(client.post("/api/runs", json={"task": f"Do {job}."}).raise_for_status().json()["id"])

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(start, jobs))


def count_right(client: httpx2.Client, jobs: list[str], runs: list[str]) -> int:
    ended = (client.get(f"/api/runs/{run}", params={"wait": 170}).raise_for_status().json() for run in runs)
    return sum(run.get("answer") == team.answer_to(job) for job, run in zip(jobs, ended, strict=True))


def trial(rig: Rig, fault: str, count: int, outage: float = _OUTAGE_SECONDS) -> Outcome:
    server = rig.start("serve", "--port", "0")
    # Either worker alone has room for every run, so that a takeover waits for no slot.
    victim, survivor = rig.workers(2, "--running", str(2 * count), "--grace", "0")
    rig.watch_writes()
    jobs = [f"job-{number}" for number in range(count)]
    with rig.client(server) as client:
        runs = start_runs(client, jobs)
        until(lambda: len(calls_in(rig.folder)) > 4 * count)
        if sum(call.process == survivor.pid for call in calls_in(rig.folder)) > 2 * count:
            victim, survivor = survivor, victim
        struck = time.time()
        _strike(rig, fault, victim, outage)
        finished = count_right(client, jobs, runs)
    starts = "SELECT (body::json ->> 'time')::float FROM events WHERE body LIKE '%\"resumed\":true%'"
    return Outcome(
        finished=finished,
        stale_writes=len(rig.sql("SELECT * FROM stale_writes")),
        repeated=Counter(_repeats(calls_in(rig.folder), victim.pid if fault == "freeze" else None)),
        takeovers=[began - struck for (began,) in rig.sql(starts)],
    )


def _strike(rig: Rig, fault: str, victim: Popen[str], outage: float) -> None:
    if fault in ("postgres", "temporal"):
        service = rig.postgres if fault == "postgres" else rig.temporal
        service.stop()
        time.sleep(outage)
        service.start()
        return
    victim.send_signal({"kill": signal.SIGKILL, "freeze": signal.SIGSTOP, "term": signal.SIGTERM}[fault])
    if fault == "freeze":
        # It wakes while its runs are at work elsewhere, when a stale write would do the most harm.
        time.sleep(3)
        frozen = "SELECT token FROM leases WHERE renewed < extract(epoch FROM now()) - 2.5"
        tokens = [token for (token,) in rig.sql(frozen)]
        until(lambda: not rig.sql("SELECT 1 FROM leases WHERE token = ANY(%s)", tokens))
        victim.send_signal(signal.SIGCONT)


def _repeats(calls: list[Call], frozen: int | None) -> Iterator[str]:
    """A call's result is saved before a call that needs it starts."""
    begun: set[tuple[str, str]] = set()
    for call in calls:
        if (call.job, call.what) in begun and call.process == frozen:
            yield "late"  # It was on its way out at the freeze.
        elif (call.job, call.what) in begun:
            yield "saved" if any((call.job, later) in begun for later in team.NEXT[call.what]) else "in flight"
        begun.add((call.job, call.what))
