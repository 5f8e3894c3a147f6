"""A plan of two uneven chains, against its critical path: python -m benchmarks.critical_path"""

import statistics
import tempfile
import time
from pathlib import Path

from teamgraph import Agent, Supervisor
from teamgraph.testing import ScriptedModel, delegate, step

SLOW, QUICK = 1.5, 0.25
# A scheduler that waits for whole waves takes twice the slow time, and then the writer's.
CRITICAL_PATH = SLOW + 2 * QUICK
PLAN = delegate(
    step("a1", "slow", "Go."),
    step("a2", "quick", "Go on.", needs=["a1"]),
    step("b1", "quick", "Go."),
    step("b2", "slow", "Go on.", needs=["b1"]),
    step("w", "quick", "Write.", needs=["a2", "b2"], final=True),
)


def main() -> None:
    delays = {"slow": SLOW, "quick": QUICK}
    members = [Agent(name, model=ScriptedModel(lambda request: "Done.", delay=delays[name])) for name in delays]
    team = Supervisor(members, model=ScriptedModel(lambda request: PLAN))
    with tempfile.TemporaryDirectory() as folder:
        for label, store in (("in memory", None), ("with a store", Path(folder, "runs.db"))):
            times = []
            for _ in range(5):
                started = time.perf_counter()
                team.run("Go.", store=store)
                times.append(time.perf_counter() - started)
            print(f"{label}: {statistics.median(times) / CRITICAL_PATH:.3f} times the critical path")


if __name__ == "__main__":
    main()
