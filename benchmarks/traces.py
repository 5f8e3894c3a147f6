"""How long `teamgraph trace` takes on a run of 10,000 events: python -m benchmarks.traces"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from teamgraph import Agent, Budget, Supervisor
from teamgraph.testing import ScriptedModel, call, delegate, step

STEPS, SEARCHES = 200, 12


def search(query: str) -> str:
    """Search."""
    return f"{query} " * 40


def play(request):
    if "delegate" in request.tools:
        return delegate(*(step(str(n), "researcher", f"topic-{n}", final=True) for n in range(STEPS)))
    made = sum(message.type == "tool" for message in request.messages)
    return call("search", query=f"{request.messages[1].text[-9:]} {made}") if made < SEARCHES else "Found. " * 60


def main() -> None:
    team = Supervisor([Agent("researcher", tools=[search])], model=ScriptedModel(play, model_name="gpt-4.1-mini"))
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "runs.db")
        # With a limit on cost, each call is priced as it ends, as on the command line.
        result = team.run("Go.", store=store, budget=Budget(calls=None, tokens=None, cost=100))
        print(f"{len(result.trace):,} events, {result.usage.calls:,} model calls")
        for options in ([], ["--json"], ["--call", str(result.trace.critical_path[-1].number)]):
            command, times = [sys.executable, "-m", "teamgraph", "trace", "--store", store, *options], []
            for _ in range(5):
                started = time.perf_counter()
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                times.append(time.perf_counter() - started)
            print(f"teamgraph trace {' '.join(options)}: {statistics.median(times):.2f} s")


if __name__ == "__main__":
    main()
