"""A worker: one heartbeating activity around the ordinary runner."""

import asyncio
import os
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from temporalio import activity, worker
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from teamgraph.errors import StoreLost, UsageError
from teamgraph.members.adopt import adopted
from teamgraph.runs import background
from teamgraph.runs.budget import load_prices_meanwhile
from teamgraph.runs.runner import Runner
from teamgraph.runs.stops import explain
from teamgraph.store import served
from teamgraph.store.database import Database, opened
from teamgraph.store.location import located
from teamgraph.workers.logs import logger, note, note_run
from teamgraph.workers.naming import default_name
from teamgraph.workers.temporal.queue import Queue, Temporal, check_shared
from teamgraph.workers.temporal.workflow import ADVANCE, ThreadWorkflow

_HEARTBEAT = timedelta(seconds=1)
# Each open poll of a frozen worker swallows a task, which then has to time out.
_ONE_POLL = worker.PollerBehaviorSimpleMaximum(1)
# Keeps Temporal from logging a failure a second time.
_LOGGED = ApplicationErrorCategory.BENIGN


class Worker:
    """Carries out the runs that servers with the same store and `name` accept, `running` at a time.

    When it stops, runs get `grace` seconds to finish, and the rest pass to other workers. `context` reaches the
    tools of every run.
    """

    def __init__(
        self,
        member: Any,
        *,
        store: str | os.PathLike[str],
        temporal: Temporal | str,
        name: str | None = None,
        running: int = 100,
        grace: float = 5,
        context: Any = None,
    ) -> None:
        self._store = located(store)
        check_shared(self._store)
        if not running >= 1 or not grace >= 0:
            raise UsageError(f"`running` is 1 or more, and `grace` 0 or more, not {running} and {grace}.")
        member = adopted(member)
        member.prepare()
        self.name = name or default_name(member)
        # With a listener, the models stream, and servers can pass their text on.
        self._runner = replace(member.runner(store=self._store, context=context), listener=lambda _: None)
        self._temporal, self._running, self._grace = temporal, running, grace

    async def run(self) -> None:
        """Work until this is cancelled."""
        load_prices_meanwhile()
        with opened(self._store) as database:
            queue = await Queue.connect(self._temporal, database, self.name)
            await database.call(lambda: database.saver)  # Or the first run would wait for its import.
            shift = _Shift(replace(self._runner, store=database), database)
            polling = self._polling(queue, shift)
            working = asyncio.create_task(polling.run())
            note("started", name=self.name, task_queue=queue.name, namespace=queue.client.namespace)
            try:
                await asyncio.shield(working)
            finally:
                note("stopping", runs=shift.runs)
                asyncio.get_running_loop().call_later(self._grace, shift.end)
                await polling.shutdown()
                note("stopped")

    def _polling(self, queue: Queue, shift: _Shift) -> worker.Worker:
        return worker.Worker(
            queue.client,
            task_queue=queue.name,
            workflows=[ThreadWorkflow],
            activities=[shift.advance],
            max_concurrent_activities=self._running,
            # A cached workflow sticks to its worker, even a dead one, and ours is quick to replay.
            max_cached_workflows=0,
            activity_task_poller_behavior=_ONE_POLL,
            workflow_task_poller_behavior=_ONE_POLL,
            disable_eager_activity_execution=True,
            max_heartbeat_throttle_interval=_HEARTBEAT,
        )


class _HandedOver(Exception):
    pass


class _Shift:
    """Runs go on the library's own event loop, so that a tool that blocks it stops no heartbeat."""

    def __init__(self, runner: Runner, database: Database) -> None:
        self.runs = 0
        self._runner, self._database = runner, database
        self._loop = background.shared_loop()
        self._ended = asyncio.Event()

    def end(self) -> None:
        self._loop.call_soon_threadsafe(self._ended.set)

    @activity.defn(name=ADVANCE)
    async def advance(self, run: str) -> bool:
        """Carry out the next run that is due in this run's thread. Gives whether there is more to do."""
        work = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._advance(run), self._loop))
        self.runs += 1
        try:
            while not work.done():
                # Temporal may have given the attempt up, as in its own restart. The thread's lease decides who
                # works, and the retry waits for it, so going on here saves the calls in flight.
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([work], timeout=_HEARTBEAT.total_seconds())
                activity.heartbeat()
            return work.result()
        except _HandedOver:
            # A retry reaches another worker sooner than a new workflow would.
            raise ApplicationError("Its worker stopped.", type="HandedOver", category=_LOGGED) from None
        except Exception as error:
            fields = {"run": run, "cause": explain(error)}
            logger.error("run_error", exc_info=not isinstance(error, StoreLost), extra={"fields": fields})
            # Its message may quote a prompt.
            raise ApplicationError("See the worker's log.", type=type(error).__name__, category=_LOGGED) from None
        finally:
            self.runs -= 1

    async def _advance(self, run: str) -> bool:
        if due := await self._database.call(served.next_due, self._database, run):
            proceeding, ended = asyncio.create_task(self._runner.proceed(due)), asyncio.create_task(self._ended.wait())
            await asyncio.wait([proceeding, ended], return_when=asyncio.FIRST_COMPLETED)
            ended.cancel()
            if proceeding.cancel():
                await asyncio.wait([proceeding])
                raise _HandedOver
            note_run(proceeding.result())
        return bool(due and await self._database.call(served.next_due, self._database, run))
