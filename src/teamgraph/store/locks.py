"""One run at a time on each thread, across event loops and processes."""

import asyncio
import hashlib
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_POLL_SECONDS = 0.03


@contextmanager
def setting_up(folder: Path) -> Iterator[None]:
    """Make the folder of locks, and keep other processes out. None is left beside a file that is refused."""
    new = not folder.exists()
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder / "setup", mode=0o600):
        try:
            yield
        except Exception:
            if new:
                with suppress(OSError):
                    (folder / "setup").unlink()
                    folder.rmdir()
            raise


class ThreadLocks:
    """First come, first served within a process. The system frees a dead process's file locks."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._guard = threading.Lock()
        self._queues: dict[str, deque[Future[None]]] = {}

    @asynccontextmanager
    async def hold(self, thread: str) -> AsyncIterator[None]:
        with self._place_in_queue(thread) as turn:
            if not turn.done():
                await asyncio.wrap_future(turn)
            while True:
                with self._file_lock(thread) as held:
                    if held:
                        yield
                        return
                await asyncio.sleep(_POLL_SECONDS)

    @contextmanager
    def hold_if_free(self, thread: str) -> Iterator[bool]:
        with self._place_in_queue(thread) as turn:
            if not turn.done():
                yield False
                return
            with self._file_lock(thread) as held:
                yield held

    @contextmanager
    def _place_in_queue(self, thread: str) -> Iterator[Future[None]]:
        turn: Future[None] = Future()
        with self._guard:
            queue = self._queues.setdefault(thread, deque())
            queue.append(turn)
            if len(queue) == 1:
                turn.set_result(None)
        try:
            yield turn
        finally:
            with self._guard:
                queue.remove(turn)
                if queue:
                    # The first in line may hold the lock already, or have just given up.
                    with suppress(InvalidStateError):
                        queue[0].set_result(None)
                else:
                    del self._queues[thread]

    @contextmanager
    def _file_lock(self, thread: str) -> Iterator[bool]:
        if self._folder is None:
            yield True
            return
        path = self._folder / hashlib.sha256(thread.encode()).hexdigest()[:32]
        lock = FileLock(path, mode=0o600, thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            yield False
            return
        try:
            yield True
        finally:
            # Removed while held: filelock retries when it finds that it locked a removed file.
            with suppress(OSError):
                path.unlink()
            lock.release()
