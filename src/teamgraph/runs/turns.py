"""Waiting for a run's thread, and hearing of a cancel meanwhile."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

from teamgraph.errors import StoreError
from teamgraph.runs import records
from teamgraph.runs.attempt import Stop
from teamgraph.runs.background import soon_on
from teamgraph.store import queries
from teamgraph.store.database import Database
from teamgraph.store.queries import RunRow

_POLL_SECONDS = 0.2
_enrolling = threading.Lock()


def halt(stopped: asyncio.Future[Stop], how: Stop = "cancel") -> None:
    if not stopped.done():
        stopped.set_result(how)


@asynccontextmanager
async def turn(database: Database, row: RunRow, stopped: asyncio.Future[Stop]) -> AsyncIterator[Database | None]:
    """Hold the run's thread, and give the store to write through: `None` if the run was stopped while it waited."""
    async with _watching(database, row.id, stopped), AsyncExitStack() as stack:
        waiting = asyncio.ensure_future(stack.enter_async_context(database.hold(row.thread)))
        either: list[asyncio.Future[Any]] = [waiting, stopped]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if waiting.cancel():
            await asyncio.wait([waiting])
            if stopped.result() == "cancel":
                await database.call(records.leave_queue, database, row.id)
            yield None
        else:
            yield waiting.result()


@asynccontextmanager
async def _watching(database: Database, run_id: str, stopped: asyncio.Future[Stop]) -> AsyncIterator[None]:
    """Listen for a cancel: by a call from this process, or by a flag in the store from another."""
    stop = partial(soon_on, asyncio.get_running_loop(), halt, stopped)
    with _enrolling:
        database.stoppers.setdefault(run_id, []).append(stop)
    polling = asyncio.ensure_future(_poll(database))
    try:
        yield
    finally:
        polling.cancel()
        with _enrolling:
            database.stoppers[run_id].remove(stop)
            if not database.stoppers[run_id]:
                del database.stoppers[run_id]


async def _poll(database: Database) -> None:
    """Whichever run wakes first asks for all."""
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        if time.monotonic() - database.polled > _POLL_SECONDS / 2:
            database.polled = time.monotonic()
            with suppress(StoreError):  # The runs' own writes will tell of it.
                for run in await database.call(queries.asked_to_cancel, database, *database.stoppers):
                    records.stop_here(database, run)
