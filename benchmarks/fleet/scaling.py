"""How many runs a fleet finishes, and what each costs its parts."""

import time
from dataclasses import dataclass
from subprocess import Popen

import psutil

from benchmarks.fleet.faults import count_right, start_runs
from benchmarks.fleet.rig import Rig


@dataclass
class Pace:
    runs_a_second: float
    processor: dict[str, float]
    """Each part's seconds for one run."""
    worker_megabytes: float
    stored_bytes: float
    """For one run, with indexes."""
    commits: float


def pace(rig: Rig, workers: int, slots: int, count: int) -> Pace:
    server = rig.start("serve", "--port", "0")
    working = rig.workers(workers, "--running", str(slots))
    parts = {"workers": working, "server": [server], "PostgreSQL": [rig.postgres.process]}
    parts["Temporal"] = [rig.temporal.process]
    warming, jobs = [f"job-w{n}" for n in range(workers * slots)], [f"job-{n}" for n in range(count)]
    with rig.client(server) as client:
        count_right(client, warming, start_runs(client, warming))
        used, writes = {name: _seconds(each) for name, each in parts.items()}, _transaction(rig)
        began = time.perf_counter()
        if (right := count_right(client, jobs, start_runs(client, jobs))) < count:
            raise RuntimeError(f"Only {right} of {count} runs gave the right answer.")
        seconds = time.perf_counter() - began
    size = rig.sql("SELECT pg_total_relation_size('runs') + pg_total_relation_size('events')")[0][0]
    return Pace(
        runs_a_second=count / seconds,
        processor={name: (_seconds(each) - used[name]) / count for name, each in parts.items()},
        worker_megabytes=max(psutil.Process(each.pid).memory_info().rss for each in working) / 1e6,
        stored_bytes=size / (count + len(warming)),
        commits=(_transaction(rig) - writes) / count,
    )


def _seconds(started: list[Popen[str]] | list[Popen[bytes]]) -> float:
    parents = [psutil.Process(each.pid) for each in started]
    return sum(sum(each.cpu_times()[:4]) for parent in parents for each in [parent, *parent.children()])


def _transaction(rig: Rig) -> int:
    return int(rig.sql("SELECT txid_current()")[0][0])
