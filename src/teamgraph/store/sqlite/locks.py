"""Locks between processes, as files beside the store. The system frees those of a process that dies."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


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


class ThreadLock:
    """With no folder, there is no other process to keep out."""

    def __init__(self, folder: Path | None, thread: str) -> None:
        name = hashlib.sha256(thread.encode()).hexdigest()[:32]
        self._lock = FileLock(folder / name, mode=0o600, thread_local=False) if folder else None

    def take(self) -> bool:
        try:
            if self._lock:
                self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def release(self) -> None:
        if self._lock and self._lock.is_locked:
            # Removed while held: filelock retries when it finds that it locked a removed file.
            with suppress(OSError):
                Path(self._lock.lock_file).unlink()
            self._lock.release()
