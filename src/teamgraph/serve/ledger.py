"""One server's runs in a store that others may share. Each method runs off the event loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from teamgraph.errors import StoreError
from teamgraph.runs import orders, records
from teamgraph.runs.budget import Budget
from teamgraph.runs.events import Event
from teamgraph.runs.pending import Decision
from teamgraph.runs.result import Result
from teamgraph.serve.refusals import Refusal
from teamgraph.store import queries, served
from teamgraph.store.database import Database
from teamgraph.store.queries import RunRow

MOVING = ("queued", "running")


def waits_for_a_person(row: RunRow) -> bool:
    return bool((row.outcome or {}).get("pending"))


@dataclass(frozen=True)
class Ledger:
    database: Database
    owner: str

    def rows(self, limit: int, **wanted: str | float | None) -> list[RunRow]:
        return [self._as_ordered(row) for row in served.runs_of(self.database, self.owner, limit, **wanted)]

    def row(self, run: str) -> RunRow:
        for row in self.rows(1, id=run):
            return row
        raise Refusal(404, f"This server has no run {run[:100]!r}.", code="run_not_found")

    def read(self, run: str) -> tuple[RunRow, Result]:
        row = self.row(run)
        log = records.load_log(self.database, run)
        return row, records.result_of(row, log, records.beginning_of(self.database, row))

    def news(self, run: str, after: int) -> tuple[RunRow, list[Event]]:
        # The row first: if it says that the run has stopped, the events are all there.
        row = self.row(run)
        events = [Event.from_dict(run, each) for each in queries.events_of(self.database, run, after)]
        # Another process may have finished it in between.
        if row.turn is None and events and events[-1].data.get("status") == "done":
            row = self.row(run)
        return row, events

    def unfinished(self) -> list[tuple[str, str, float]]:
        return served.unfinished(self.database, self.owner)

    def count_moving(self) -> int:
        return served.count_moving(self.database, self.owner)

    def repeated(self, row: RunRow) -> RunRow | None:
        """The run that an earlier request with the same idempotency key began."""
        for earlier in self.rows(1, request_key=row.request_key) if row.request_key else ():
            if earlier.setup["request"] != row.setup["request"]:
                raise Refusal(409, "This Idempotency-Key was used for a different request.", code="key_reused")
            return earlier
        return None

    def add(self, row: RunRow, check: Callable[[RunRow], None] | None = None) -> RunRow:
        """`check` may refuse to follow the thread's latest run."""
        if earlier := self.repeated(row):
            return earlier
        # A run sees all of its thread, and closes the paused run before it.
        if (first := served.first_in(self.database, row.thread)) and first.owner != self.owner:
            message = f"The thread {row.thread!r} was not begun on this server. Name another."
            raise Refusal(409, message, code="foreign_thread", param="thread")
        for latest in self.rows(1, thread=row.thread) if first else ():
            if check:
                check(latest)
            # A thread's runs go in this order, and another server's clock may be ahead.
            row.created = max(row.created, latest.created + 1e-6)
        try:
            queries.add_run(self.database, replace(row, owner=self.owner))
        except StoreError:
            # Another server of this team may have just taken the same request.
            if earlier := self.repeated(row):
                return earlier
            raise
        return row

    def order(self, run: str, decisions: Sequence[Decision], budget: Budget | None) -> RunRow:
        row = self.row(run)
        if row.status == "cancelled":
            message = f"Run {run} cannot be resumed. {row.reason} Send a new message on its thread."
            raise Refusal(409, message, code="run_cancelled")
        orders.place(self.database, row, decisions, budget)
        return self.row(run)

    def cancel(self, run: str) -> RunRow:
        records.cancel(self.database, self.row(run).id)
        return self.row(run)

    def _as_ordered(self, row: RunRow) -> RunRow:
        """A stopped run that has been told to go on is queued, though no process has taken it up yet."""
        if row.turn is not None or not (given := orders.waiting(self.database, row.id)).names:
            return row
        if given.budget:
            row.setup["budget"] = vars(given.budget)
        return row if row.status == "running" else replace(row, status="queued", reason=None, outcome=None)
