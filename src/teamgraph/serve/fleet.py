"""Hands stored runs to Temporal's workers, in place of carrying them out here."""

import asyncio
import time
from contextvars import Context
from typing import TYPE_CHECKING

from teamgraph.serve.feed import Feed
from teamgraph.serve.ledger import Ledger
from teamgraph.workers.logs import logger, note

if TYPE_CHECKING:
    from teamgraph.workers.temporal.queue import Queue

_RETRY_SECONDS = 1
_SWEEP_SECONDS = 10


class Fleet:
    """A run is accepted once it is stored. If Temporal is down, or loses it, it is sent again."""

    def __init__(self, queue: Queue, ledger: Ledger) -> None:
        self.feeds: dict[str, Feed] = {}
        """Empty, since no run is at work here."""
        self.stopping = False
        self._queue, self._ledger = queue, ledger
        self._sending: set[asyncio.Task[None]] = set()
        self._sweeping = asyncio.create_task(self._sweep())

    async def load(self) -> int:
        return await self._ledger.database.call(self._ledger.count_moving)

    def send(self, run: str, thread: str) -> None:
        task = asyncio.create_task(self._send(run, thread), context=Context())
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    def withdraw(self, run: str) -> None:
        """A worker passes a closed run over."""

    async def stop(self, grace: float) -> None:
        self.stopping = True
        if self._sending:
            await asyncio.wait(self._sending, timeout=grace)
        for task in (tasks := [self._sweeping, *self._sending]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _send(self, run: str, thread: str) -> None:
        warned = False
        while True:
            try:
                return await self._queue.wake(run, thread)
            except Exception as error:
                if not warned:
                    logger.warning("temporal_error", extra={"fields": {"run": run, "cause": str(error)}})
                warned = True
            await asyncio.sleep(_RETRY_SECONDS)

    async def _sweep(self) -> None:
        """Finds the runs of a server that died between storing and sending them."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            try:
                unfinished = await self._ledger.database.call(self._ledger.unfinished)
                old = {thread: run for run, thread, created in unfinished if created < time.time() - _SWEEP_SECONDS}
                for thread, run in old.items():
                    await self._queue.wake(run, thread, news=False)
                if old and not await self._queue.has_workers():
                    fields = {"task_queue": self._queue.name, "threads": len(old), "fix": _NO_WORKERS}
                    logger.warning("no_workers", extra={"fields": fields})
            except Exception as error:
                note("sweep_error", cause=str(error))


_NO_WORKERS = "Start `teamgraph worker` with this server's store and --name."
