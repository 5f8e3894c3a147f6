"""What the three protocols share: accepting, reading, resuming and cancelling one team's runs."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from teamgraph.errors import UsageError
from teamgraph.members.member import Member
from teamgraph.runs.budget import Budget, load_prices_meanwhile
from teamgraph.runs.conversation import Said
from teamgraph.runs.pending import Decision
from teamgraph.runs.result import Result
from teamgraph.runs.runner import Task
from teamgraph.serve.dispatcher import Dispatcher
from teamgraph.serve.feed import Watch
from teamgraph.serve.fleet import Fleet
from teamgraph.serve.ledger import MOVING, Ledger
from teamgraph.serve.limits import Limits, above, changed
from teamgraph.serve.refusals import Refusal
from teamgraph.store.database import Database, opened
from teamgraph.store.location import located
from teamgraph.store.queries import RunRow
from teamgraph.workers.logs import note
from teamgraph.workers.naming import default_name, digest_of

if TYPE_CHECKING:
    from teamgraph.workers import Temporal

_CANCEL_SECONDS = 3


@dataclass(frozen=True)
class Submission:
    task: Task
    thread: str | None = None
    budget: Mapping[str, Any] | None = None
    key: str | None = None
    history: Sequence[Said] = ()
    """What was said before a new thread began."""
    digest: str | None = None


class Service:
    ledger: Ledger
    dispatcher: Dispatcher | Fleet
    watch: Watch

    def __init__(
        self,
        member: Member,
        *,
        store: str | os.PathLike[str],
        name: str | None = None,
        budget: Budget | None = None,
        ceiling: Budget | None = None,
        limits: Limits | None = None,
        context: Any = None,
        origin: dict[str, Any] | None = None,
        temporal: Temporal | str | None = None,
        live_chat: bool = False,
    ) -> None:
        self.member, self.store, self.limits = member, located(store), limits or Limits()
        self._temporal, self.live_chat = temporal, live_chat or temporal is None
        if temporal is not None:
            from teamgraph.workers.temporal.queue import check_shared

            check_shared(self.store)
            if context is not None:
                raise UsageError("`context` is never stored, so it cannot reach a worker. Give it to the Worker.")
        self.budget = budget or ceiling or Budget()
        self.ceiling = ceiling or self.budget
        if limit := above(self.ceiling, asdict(self.budget)):
            raise UsageError(f"The budget's {limit} is above the ceiling's, {getattr(self.ceiling, limit):,}.")
        member.prepare()
        self.name = name or default_name(member)
        self._runner = replace(member.runner(store=self.store, context=context), origin=origin)
        self._arriving = 0
        self.stopped = False

    @asynccontextmanager
    async def running(self, *, recover: bool = True) -> AsyncIterator[None]:
        load_prices_meanwhile()
        with opened(self.store) as database:
            self.ledger, self.stopped = Ledger(database, self.name), False
            self.dispatcher = await self._dispatcher(database)
            self.watch = Watch(database.engine, self.dispatcher.feeds)
            with self.watch.listening():
                unfinished = await database.call(self.ledger.unfinished) if recover else []
                for run, thread, _ in unfinished:
                    self.dispatcher.send(run, thread)
                note("started", name=self.name, recovered=len(unfinished))
                try:
                    yield
                finally:
                    await self.stop()

    async def _dispatcher(self, database: Database) -> Dispatcher | Fleet:
        if self._temporal is None:
            return Dispatcher(replace(self._runner, store=database), self.limits.running)
        from teamgraph.workers.temporal.queue import Queue

        queue = await Queue.connect(self._temporal, database, self.name)
        note("temporal", task_queue=queue.name, namespace=queue.client.namespace)
        return Fleet(queue, self.ledger)

    async def stop(self) -> None:
        """Take no more work, leave unfinished runs for the next start, and end all streams."""
        if not self.stopped:
            await self.dispatcher.stop(self.limits.grace)
            self.stopped = True
            self.watch.close()

    async def start(self, asked: Submission, check: Callable[[RunRow], None] | None = None) -> RunRow:
        """Returns once the run is on disk. `check` may refuse to follow the thread's latest run."""
        budget = changed(self.budget, asked.budget or {}, self.ceiling)
        row = replace(self._runner, budget=budget).new_row(asked.task, asked.thread)
        row.request_key, row.digest = asked.key or None, asked.digest
        if asked.key:
            row.setup["request"] = asked.digest or digest_of([asked.task, asked.thread, asked.budget])
            # Before the limits: the run that it repeats may be what fills them.
            if earlier := await self.ledger.database.call(self.ledger.repeated, row):
                return earlier
        if asked.history:
            row.setup["history"] = list(asked.history)
        return await self._accept(lambda: self.ledger.add(row, check))

    async def resume(self, run: str, decisions: Sequence[Decision], limits: Mapping[str, Any]) -> None:
        row = await self.row(run)
        budget = changed(Budget(**row.setup["budget"]), limits, self.ceiling) if limits else None
        await self._accept(lambda: self.ledger.order(run, decisions, budget))

    async def cancel(self, run: str) -> None:
        if (await self.ledger.database.call(self.ledger.cancel, run)).turn is not None:
            self.dispatcher.withdraw(run)
        await self.wait(run, _CANCEL_SECONDS)

    async def row(self, run: str) -> RunRow:
        return await self.ledger.database.call(self.ledger.row, run)

    async def rows(self, limit: int, **wanted: str | float | None) -> list[RunRow]:
        return await self.ledger.database.call(self.ledger.rows, limit, **wanted)

    async def read(self, run: str) -> tuple[RunRow, Result]:
        return await self.ledger.database.call(self.ledger.read, run)

    async def wait(self, run: str, seconds: float | None = None) -> None:
        """Until the run or the server stops, or the time is up."""
        with suppress(TimeoutError), self.watch.feed_of(run) as elsewhere:
            async with asyncio.timeout(seconds):
                while True:
                    feed = self.dispatcher.feeds.get(run, elsewhere)
                    stopped = feed.stopped
                    if (await self.row(run)).status not in MOVING or self.stopped:
                        return
                    with suppress(TimeoutError):
                        async with asyncio.timeout(feed.patience if feed is elsewhere else None):
                            await stopped.wait()

    async def _accept(self, store: Callable[[], RunRow]) -> RunRow:
        async def accept() -> RunRow:
            try:
                row = await self.ledger.database.call(store)
            finally:
                self._arriving -= 1
            if row.status in MOVING:
                self.dispatcher.send(row.id, row.thread)
            return row

        if self.dispatcher.stopping:
            raise Refusal(503, "The server is stopping.", code="stopping", headers={"Retry-After": "5"})
        if await self.dispatcher.load() + self._arriving >= (most := self.limits.running + self.limits.queued):
            message = f"The server is full: it takes {most:,} running and queued runs. Try again shortly."
            raise Refusal(429, message, code="full", headers={"Retry-After": "1"})
        self._arriving += 1
        # A client that leaves now must not leave a run stored and never sent.
        return await asyncio.shield(accept())
