"""A server, two workers, PostgreSQL and Temporal, as real processes: python -m benchmarks.fleet [PART ...]

The models are scripted and only wait, so this measures orchestration. Exits with 1 if a promise is broken.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.fleet.faults import FAULTS, TEAM, trial
from benchmarks.fleet.rig import Rig
from benchmarks.fleet.scaling import pace
from benchmarks.services import Postgres, Temporal


@contextmanager
def fresh(call_seconds: float) -> Iterator[Rig]:
    with (
        Postgres() as postgres,
        Temporal() as temporal,
        TemporaryDirectory() as folder,
        Rig(postgres, temporal, Path(folder), TEAM, CALL_SECONDS=str(call_seconds)) as rig,
    ):
        yield rig


def faults(names: list[str], runs: int) -> bool:
    print("| Fault | Finished | Taken over | Slowest takeover | Calls in flight repeated | Saved steps repeated "
          "| Stale writes |\n|---|---|---|---|---|---|---|")  # fmt: skip
    kept = True
    for name in names:
        with fresh(call_seconds=4) as rig:
            came = trial(rig, name, runs)
        slowest = f"{max(came.takeovers):.1f} s" if came.takeovers else ""
        late = f", and {came.repeated['late']} by the woken worker" if name == "freeze" else ""
        counts = f"{came.repeated['in flight']}{late} | {came.repeated['saved']} | {came.stale_writes}"
        print(f"| {FAULTS[name]} | {came.finished} of {runs} | {len(came.takeovers)} | {slowest} | {counts} |")
        kept &= came.finished == runs and not came.repeated["saved"] and not came.stale_writes
    return kept


def scaling(slots: int = 5, count: int = 60) -> None:
    rates = []
    for workers in (1, 2):
        with fresh(call_seconds=1) as rig:
            rates.append(pace(rig, workers, slots, count).runs_a_second)
    print(f"\nWith {slots} slots each, one worker: {rates[0]:.2f} runs a second. Two: {rates[1]:.2f}, "
          f"or {rates[1] / rates[0]:.2f} times as many.")  # fmt: skip


def cost(count: int = 300) -> None:
    with fresh(call_seconds=1) as rig:
        full = pace(rig, 1, 50, count)
    shares = ", ".join(f"{name} {seconds * 1000:.0f} ms" for name, seconds in full.processor.items())
    print(f"\nOne worker with 50 slots: {full.runs_a_second:.1f} runs a second, in {full.worker_megabytes:.0f} MB.")
    print(f"A run takes {full.commits:.0f} commits and {full.stored_bytes / 1000:.0f} kB. Processor time: {shares}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(FAULTS)}, scaling or cost. Default: all")
    parser.add_argument("--runs", type=int, default=100, help="runs in flight at each fault")
    options = parser.parse_args()
    parts = options.parts or [*FAULTS, "scaling", "cost"]
    sys.stdout.reconfigure(line_buffering=True)
    chosen = [part for part in parts if part in FAULTS]
    all_kept = not chosen or faults(chosen, options.runs)
    for measure in (scaling, cost):
        if measure.__name__ in parts:
            measure()
    sys.exit(not all_kept)
