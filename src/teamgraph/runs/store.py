"""A store's runs and threads, for reading and deleting."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from teamgraph.errors import NoStore, UsageError
from teamgraph.runs import records
from teamgraph.runs.budget import Budget
from teamgraph.runs.result import Result
from teamgraph.store import queries
from teamgraph.store.database import Database, opened
from teamgraph.store.location import located, shown
from teamgraph.store.queries import RunRow

_CRASHED = "Its process ended before it finished. It can be resumed."
_MOST_CANDIDATES = 10


@dataclass(frozen=True)
class RunSummary:
    id: str
    thread: str
    team: str
    task: str
    status: str
    reason: str | None
    created: datetime
    budget: Budget
    origin: dict[str, Any] | None
    """How the command line built its team."""


@dataclass(frozen=True)
class ThreadSummary:
    id: str
    runs: int
    updated: datetime


class Store(os.PathLike[str]):
    """A SQLite file or a PostgreSQL URL. It can be passed as `store`, like either."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.location = located(location)

    def __fspath__(self) -> str:
        return str(self.location)

    def __str__(self) -> str:
        return shown(self.location)

    def __repr__(self) -> str:
        return f"Store({str(self)!r})"

    def runs(self, *, thread: str | None = None, limit: int = 50) -> list[RunSummary]:
        """The latest first."""
        with suppress(NoStore), opened(self, create=False) as database:
            return [_summary(database, row) for row in queries.latest_runs(database, limit, thread)]
        return []

    def threads(self, *, limit: int = 50) -> list[ThreadSummary]:
        with suppress(NoStore), opened(self, create=False) as database:
            found = queries.latest_threads(database, limit)
            return [ThreadSummary(thread, runs, datetime.fromtimestamp(last, UTC)) for thread, runs, last in found]
        return []

    def summary(self, run_id: str) -> RunSummary:
        with opened(self, create=False) as database:
            return _summary(database, queries.get_run(database, run_id))

    def find(self, start: str) -> RunSummary:
        """The run with this id, or the only one whose id starts so."""
        with opened(self, create=False) as database:
            rows = queries.select_runs(database, "WHERE id = ?", start)
            if start and not rows:
                clause = "WHERE substr(id, 1, ?) = ? ORDER BY created DESC LIMIT ?"
                rows = queries.select_runs(database, clause, len(start), start, _MOST_CANDIDATES + 1)
            if len(rows) > 1:
                ids = ", ".join(row.id for row in rows[:_MOST_CANDIDATES]) + " and more" * (
                    len(rows) > _MOST_CANDIDATES
                )
                raise UsageError(f"Several runs' ids start with {start!r}: {ids}. Give more of the id.")
            return _summary(database, rows[0] if rows else queries.get_run(database, start))

    def result(self, run_id: str) -> Result:
        """A run as it stands. Without its team, `output` is plain JSON and `state` is empty."""
        with opened(self, create=False) as database:
            row = _as_it_stands(database, queries.get_run(database, run_id))
            result = records.load_result(database, run_id)
        return replace(result, status="failed", reason=_CRASHED) if row.reason == _CRASHED else result

    def cancel(self, run_id: str) -> None:
        with opened(self, create=False) as database:
            records.cancel(database, run_id)

    def delete_run(self, run_id: str) -> None:
        """Remove a run, its trace, and its turn of the conversation."""
        thread = self.summary(run_id).thread
        with self._deleting_in(thread) as database:
            delete(database, thread, [run_id])

    def delete_thread(self, thread: str) -> None:
        with self._deleting_in(thread) as database:
            runs = [row.id for row in queries.latest_runs(database, 2**31, thread)]
            if not runs:
                raise UsageError(f"{self} has no thread {thread!r}.")
            delete(database, thread, runs)

    def delete_old_threads(self, *, days: float) -> int:
        """Remove the threads with no message in so many days and no paused or unfinished run. Gives their number."""
        if not days >= 0:
            raise UsageError(f"An age is 0 or more days, not {days}.")
        since, deleted = time.time() - days * 86_400, 0
        with opened(self, create=False) as database:
            for thread in queries.threads_idle_since(database, since):
                with database.hold_if_free(thread) as held:
                    runs = queries.latest_runs(database, 2**31, thread)
                    # A message may have come meanwhile.
                    if held and runs and runs[0].created < since and runs[0].status != "paused":
                        delete(held, thread, [row.id for row in runs])
                        deleted += 1
            database.engine.scrub()
        return deleted

    @contextmanager
    def _deleting_in(self, thread: str) -> Iterator[Database]:
        with opened(self, create=False) as database, database.hold_if_free(thread) as held:
            if not held:
                raise UsageError(f"A run is going on in the thread {thread!r}. Cancel it, or wait for it.")
            yield held
            database.engine.scrub()


def delete(database: Database, thread: str, runs: list[str]) -> None:
    for run in runs:
        database.saver.delete_thread(run)
    queries.delete_runs(database, thread, runs)


def _as_it_stands(database: Database, row: RunRow) -> RunRow:
    """A process that is killed cannot say so, but its hold on the thread ends."""
    if row.status != "running" or database.is_held(row.thread):
        return row
    row = queries.get_run(database, row.id)
    return replace(row, status="failed", reason=_CRASHED) if row.status == "running" else row


def _summary(database: Database, row: RunRow) -> RunSummary:
    row = _as_it_stands(database, row)
    created = datetime.fromtimestamp(row.created, UTC)
    budget, origin = Budget(**row.setup["budget"]), row.setup["origin"]
    return RunSummary(row.id, row.thread, row.team, row.task, row.status, row.reason, created, budget, origin)
