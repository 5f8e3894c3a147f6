"""Makes the runs, several at a time, and stops when more would measure nothing."""

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import islice, product
from typing import Any, TypedDict, Unpack

from teamgraph.errors import ProviderError, RunFailed, StoreError, UsageError
from teamgraph.insight.evaluation.cases import Check
from teamgraph.insight.evaluation.plan import Cases, Plan, Teams
from teamgraph.insight.evaluation.report import Evaluation, EvaluationStopped
from teamgraph.insight.evaluation.trials import Trial, judged
from teamgraph.runs import background
from teamgraph.runs.budget import Budget
from teamgraph.store.database import Database, opened
from teamgraph.terminal import progress_bar

INTERRUPTED = "It was interrupted."
_CONCURRENCY = 4
_OUTAGES_IN_A_ROW = 5

_Turn = tuple[int, int, str]
"""A repeat, a case's index and a team."""


class Options(TypedDict, total=False):
    compare: bool
    """Also run one team's members in the other `designs`."""
    check: Check | None
    """For every case, besides its own expectations."""
    repeats: int
    concurrency: int | None
    """Runs at once. The default is 4, or 1 on the local model, where more would only wait in its queue."""
    threshold: float | None
    """The accuracy, from 0 to 1, that the first team needs for `passed`."""
    budget: Budget | None
    """For each run."""
    context: Any
    store: str | os.PathLike[str] | None
    """Keeps the runs, for their traces. With none, nothing is written to disk."""
    progress: bool
    on_trial: Callable[[Trial], object] | None
    """Gets each run as it is judged."""


def evaluate(team: Teams, cases: Cases, **options: Unpack[Options]) -> Evaluation:
    """Run a team, or several by name, on each case. Ctrl-C returns what was measured, with `stopped` set."""
    session = _Session(team, cases, options)
    try:
        return background.wait_for(session.run())
    except KeyboardInterrupt:
        return session.so_far(INTERRUPTED)


async def aevaluate(team: Teams, cases: Cases, **options: Unpack[Options]) -> Evaluation:
    """As `evaluate`. A cancelled task returns nothing, so collect its runs with `on_trial`."""
    return await (await background.in_thread(_Session, team, cases, options)).run()


class _Stop(Exception):
    pass


class _Session:
    def __init__(self, team: Teams, cases: Cases, options: Options) -> None:
        _check(options)
        self._options = options
        self._plan = Plan.of(team, cases, options.get("compare", False), options.get("check"))
        self._repeats = options.get("repeats", 1)
        self._trials: list[Trial] = []
        self._answered: set[str] = set()
        self._outages = 0

    def so_far(self, stopped: str | None) -> Evaluation:
        teams = list(self._plan.teams)
        return Evaluation(
            teams=teams,
            cases=len(self._plan.expectations),
            repeats=self._repeats,
            trials=sorted(self._trials, key=lambda trial: (trial.number, trial.repeat, teams.index(trial.team))),
            threshold=self._options.get("threshold"),
            stopped=stopped,
            lone=self._plan.lone,
            remarks=self._plan.remarks(self._repeats),
        )

    async def run(self) -> Evaluation:
        plan, options = self._plan, self._options
        # The teams take turns, so that a busy spell or an early stop falls on all alike.
        turns = list(product(range(1, self._repeats + 1), range(len(plan.expectations)), plan.teams))
        workers = min(len(turns), options.get("concurrency") or (1 if plan.uses_local_model else _CONCURRENCY))
        bar = progress_bar("Evaluating", len(turns)) if options.get("progress", True) else nullcontext(lambda _: None)
        store, waiting = options.get("store"), iter(turns)
        with opened(Database() if store is None else store) as database, bar as advance:
            try:
                # The first run goes alone, so that a wrong key is sent once.
                await self._work(islice(waiting, 1), database, advance)
                await _all([asyncio.create_task(self._work(waiting, database, advance)) for _ in range(workers)])
            except (_Stop, StoreError) as stop:
                raise EvaluationStopped(self.so_far(str(stop))) from stop.__cause__
        return self.so_far(None)

    async def _work(self, turns: Iterator[_Turn], database: Database, advance: Callable[[int], None]) -> None:
        for repeat, index, team in turns:
            expected, cause = self._plan.expectations[index], None
            given: Any = {key: self._options.get(key) for key in ("budget", "context")} | {"store": database}
            started = time.monotonic()
            try:
                result = await self._plan.teams[team].arun(expected.case.task, state=expected.case.state, **given)
            except RunFailed as failure:
                result, cause = failure.result, failure.__cause__
            identity = {"team": team, "number": index + 1, "repeat": repeat, "seconds": time.monotonic() - started}
            self._trials.append(trial := await judged(expected, result, self._plan.rosters[team], **identity))
            advance(1)
            if on_trial := self._options.get("on_trial"):
                on_trial(trial)
            self._watch(trial, cause)

    def _watch(self, trial: Trial, cause: BaseException | None) -> None:
        """One timeout is a failed run. A provider that has never answered, or answers no more, ends them all."""
        result, unanswered = trial.result, trial.unanswered
        calls = [event.data for event in result.trace if event.kind == "model_end"]
        self._answered.update(call["model"] for call in calls if "error" not in call)
        if isinstance(cause, StoreError) or (isinstance(cause, ProviderError) and unanswered - self._answered):
            raise _Stop(result.reason) from cause
        self._outages = self._outages + 1 if unanswered else 0
        if self._outages >= _OUTAGES_IN_A_ROW:
            raise _Stop(f"A model call failed in {self._outages} runs in a row: {result.reason}") from cause


async def _all(tasks: list[asyncio.Task[None]]) -> None:
    """A TaskGroup would wrap the error in a group."""
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _check(options: Options) -> None:
    if unknown := options.keys() - Options.__optional_keys__:
        known = ", ".join(sorted(Options.__optional_keys__))
        raise UsageError(f"An evaluation has no option {min(unknown)!r}. Options: {known}.")
    concurrency, threshold = options.get("concurrency"), options.get("threshold")
    counts = {"repeats": options.get("repeats", 1), "concurrency": 1 if concurrency is None else concurrency}
    for name, count in counts.items():
        if type(count) is not int or count < 1:
            raise UsageError(f"{name} is a whole number, 1 or more, not {count!r}.")
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        raise UsageError(f"The threshold is a share from 0 to 1, such as 0.9, not {threshold!r}.")
