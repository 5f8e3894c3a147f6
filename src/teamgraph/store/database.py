"""An open store: its connection, its locks, and the one thread that does its writing."""

import asyncio
import os
import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from json import JSONDecodeError
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from teamgraph.errors import StoreError, UsageError
from teamgraph.store.locks import ThreadLocks, setting_up
from teamgraph.store.sqlite import Journal, connect, explained, open_store
from teamgraph.store.writer import Writer

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    """With no path it lives in memory."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.users = 0
        self.stoppers: dict[str, list[Callable[[], None]]] = {}
        """What stops each run that is live in this process."""
        self.polled = 0.0
        """When it was last asked whether another process has cancelled one of them."""
        self.unnamed: OrderedDict[str, None] = OrderedDict()
        """Finished threads in memory that nobody named, oldest first."""
        self._guard = threading.RLock()
        self._closing = ExitStack()
        self._folder = Path(f"{path}.locks") if path else None
        self.locks = ThreadLocks(self._folder)
        self._journal = Journal(path)
        with self._alone():
            self._connection = self._closing.enter_context(closing(open_store(path)))
            self._journal.take_over(self._connection)
        # One writer keeps writes in order: a step's events are on disk before its checkpoint.
        self._writer = Writer(self._journal.sync) if path else None

    def close(self) -> None:
        if self._writer:
            self._writer.close()
        self._closing.close()

    def __del__(self) -> None:
        if self.path is None:
            self._closing.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explaining(), self._guard, self._connection:
            yield self._connection
        self._settle()

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a query in its turn, off the event loop. It finishes even if the caller is cancelled."""
        if self._writer is None:
            return function(*args, **kwargs)
        with self._explaining():
            return await asyncio.wrap_future(self._writer.submit(partial(function, *args, **kwargs)))

    def scrub(self) -> None:
        """Deleted rows are overwritten in the file, but SQLite's log keeps them while the store is in use."""
        with self.transaction() as sql:
            sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def soon(self, function: Callable[[], None]) -> None:
        if self._writer:
            self._writer.soon(function)

    @cached_property
    def saver(self) -> "BaseCheckpointSaver[Any]":
        from teamgraph.store.saver import file_saver, memory_saver

        if self.path is None:
            return memory_saver()
        with self._alone():
            connection = self._closing.enter_context(closing(connect(self.path)))
            saver = file_saver(connection, self.call, self._settle)
            self._journal.take_over(connection)
            return saver

    def _settle(self) -> None:
        """Put a write on the disk, unless the writer made it and so will."""
        if self._writer and not self._writer.is_here:
            with self._explaining():
                self._journal.sync()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """SQLite does not wait its turn when it makes tables in a new file and changes the journal mode."""
        with self._explaining(), ExitStack() as stack:
            if self._folder:
                stack.enter_context(setting_up(self._folder))
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, JSONDecodeError) as error:
            raise explained(error, self.path) from error


_open: dict[Path, Database] = {}
_opening = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open.clear)


@contextmanager
def opened(store: str | os.PathLike[str] | Database, *, create: bool = True) -> Iterator[Database]:
    """Share one connection among the runs that use a file now, and leave the file closed between runs."""
    if isinstance(store, Database):
        yield store
        return
    path = store_path(store)
    if not create and not path.exists():
        raise UsageError(f"There is no store at {path}.")
    with _opening:
        database = _open[path] = _open.get(path) or Database(path)
        database.users += 1
    try:
        yield database
    finally:
        with _opening:
            database.users -= 1
            if not database.users:
                _open.pop(path).close()


def store_path(store: str | os.PathLike[str]) -> Path:
    text = os.fspath(store)
    if "://" in text or text in ("", ":memory:"):
        kind = f"a {text.partition('://')[0]} URL" if "://" in text else repr(text)
        raise UsageError(f"A store is the path of a SQLite file, not {kind}. With no store, runs stay in memory.")
    path = Path(text).expanduser().resolve()
    if path.is_dir():
        raise StoreError(f"{path} is a folder. A store is a file, such as {path / 'runs.db'}.")
    return path
