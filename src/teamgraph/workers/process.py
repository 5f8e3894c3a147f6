"""A worker as a process of its own."""

import asyncio
import os
import signal
from contextlib import suppress
from typing import TYPE_CHECKING

from teamgraph.workers.tuning import tune

if TYPE_CHECKING:
    from teamgraph.workers import Worker


def work(worker: Worker) -> None:
    """Until SIGTERM or Ctrl-C."""
    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(_work(worker))


async def _work(worker: Worker) -> None:
    def stop() -> None:
        if working.cancelling():
            os._exit(1)  # Asked twice. Its runs are taken over as after a crash.
        working.cancel()

    tune()
    working = asyncio.create_task(worker.run())
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(number, stop)
    await working
