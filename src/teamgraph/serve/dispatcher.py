"""Carries stored runs out in this process: each thread's in order, and a limited number at once."""

import asyncio
from collections import deque
from contextvars import Context
from dataclasses import replace

from teamgraph.errors import StoreError
from teamgraph.runs.runner import Runner
from teamgraph.serve.feed import Feed
from teamgraph.workers.logs import logger, note_run

_RETRY_SECONDS = 2


class Dispatcher:
    """It is given only ids. All else is in the store, so nothing is lost with it."""

    def __init__(self, runner: Runner, slots: int) -> None:
        self.feeds: dict[str, Feed] = {}
        """One for each run that is queued or running here."""
        self.stopping = False
        self._runner = runner
        self._slots = asyncio.Semaphore(slots)
        self._lines: dict[str, deque[str]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def load(self) -> int:
        return len(self.feeds)

    def send(self, run: str, thread: str) -> None:
        if self.stopping:
            return
        self.feeds.setdefault(run, Feed())
        if thread not in self._lines:
            self._lines[thread] = deque()
            # Nothing of the request that brought a run may reach the thread's later ones.
            task = asyncio.create_task(self._work_through(thread), context=Context())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        line = self._lines[thread]
        if line and line[0] == run and line.count(run) == 1:
            line.appendleft(run)  # Once more, for its new orders, before a later message closes it.
        elif run not in line:
            line.append(run)

    def withdraw(self, run: str) -> None:
        """A run that is closed gives its place up at once."""
        if feed := self.feeds.pop(run, None):
            feed.close()

    async def stop(self, grace: float) -> None:
        self.stopping = True
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=grace)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for run in list(self.feeds):
            self.withdraw(run)

    async def _work_through(self, thread: str) -> None:
        line = self._lines[thread]
        try:
            while line:
                async with self._slots:
                    if self.stopping:
                        return
                    settled = await self._proceed(line[0])
                if not settled:
                    await asyncio.sleep(_RETRY_SECONDS)
                elif (run := line.popleft()) not in line:
                    self.withdraw(run)
        finally:
            del self._lines[thread]

    async def _proceed(self, run: str) -> bool:
        if (feed := self.feeds.get(run)) is None:
            return True
        try:
            result = await replace(self._runner, listener=feed.add).proceed(run)
        except Exception as error:
            logger.exception("run_error", extra={"fields": {"run": run}})
            # A full disk may pass, and until then not even the failure can be stored.
            return not isinstance(error, StoreError | OSError)
        note_run(result)
        return True
