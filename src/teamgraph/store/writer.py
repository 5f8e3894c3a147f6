"""A thread that runs a store's queries, in order."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

_Job = tuple[Callable[[], Any], Future[Any] | None]


class Writer:
    """Nobody hears that a job is done before `sync` has put it on the disk.

    Jobs that wait together share one sync, which takes far longer than a query.
    """

    def __init__(self, sync: Callable[[], None]) -> None:
        self._sync = sync
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._guard = threading.Lock()
        self._closed = False
        self._in_hand = 0
        self._thread = threading.Thread(target=self._work, name="teamgraph-store", daemon=True)
        self._thread.start()

    @property
    def is_here(self) -> bool:
        return threading.current_thread() is self._thread

    def backlog(self) -> int:
        return self._in_hand + self._jobs.qsize()

    def submit[T](self, job: Callable[[], T]) -> Future[T]:
        outcome: Future[T] = Future()
        outcome.set_running_or_notify_cancel()  # So that it cannot be cancelled.
        self._add((job, outcome))
        return outcome

    def soon(self, job: Callable[[], None]) -> None:
        """For a job that nobody waits for. It reaches the disk with the next one that somebody does."""
        self._add((job, None))

    def close(self) -> None:
        with self._guard:
            self._closed = True
            self._jobs.put(None)
        self._thread.join()

    def _add(self, job: _Job) -> None:
        with self._guard:
            if self._closed:
                raise RuntimeError("The store is closed.")
            self._jobs.put(job)

    def _work(self) -> None:
        more = True
        while more:
            more = self._run([self._jobs.get(), *(self._jobs.get() for _ in range(self._jobs.qsize()))])

    def _run(self, batch: list[_Job | None]) -> bool:
        self._in_hand = len(batch)
        done = [(outcome, *_tried(job)) for job, outcome in filter(None, batch)]
        awaited = [(outcome, value, error) for outcome, value, error in done if outcome]
        _, unsynced = _tried(self._sync) if awaited else (None, None)
        self._in_hand = 0
        for outcome, value, error in awaited:
            if failure := error or unsynced:
                outcome.set_exception(failure)
            else:
                outcome.set_result(value)
        return batch[-1] is not None


def _tried(job: Callable[[], Any]) -> tuple[Any, BaseException | None]:
    try:
        return job(), None
    except BaseException as error:
        return None, error
