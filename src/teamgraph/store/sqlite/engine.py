"""SQLite's side of a store."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamgraph.errors import StoreError
from teamgraph.store.engine import Claim, Json, Statement
from teamgraph.store.schema import damaged, missing
from teamgraph.store.sqlite.locks import ThreadLock, setting_up
from teamgraph.store.sqlite.opening import Journal, connect, open_store

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver


class Sqlite:
    networked = False

    def __init__(self, path: Path | None, *, create: bool = True) -> None:
        self.name, self.lanes = (str(path), 1) if path else ("", 0)
        self._path, self._folder = path, Path(f"{path}.locks") if path else None
        self._guard = threading.RLock()
        self._closing = ExitStack()
        self._journal = Journal(path)
        self._saver: BaseCheckpointSaver[Any] | None = None
        if path and not create:
            with self._explaining():
                try:
                    path.stat()  # `exists` also says no where permission is denied.
                except FileNotFoundError, NotADirectoryError:
                    raise missing(self.name) from None
        with self._alone():
            self._connection = self._closing.enter_context(closing(open_store(path)))
            self._journal.take_over(self._connection)

    def close(self) -> None:
        self._closing.close()

    def __del__(self) -> None:
        if self._path is None:
            self.close()

    def rows(self, query: str, values: Sequence[Any]) -> list[Any]:
        with self._explaining(), self._guard:
            return self._connection.execute(query, values).fetchall()

    def write(self, statements: Sequence[Statement]) -> None:
        with self._explaining(), self._guard, self._connection:
            for statement, rows in statements:
                self._connection.executemany(statement, rows)

    def saver(self) -> BaseCheckpointSaver[Any]:
        with self._guard:
            self._saver = self._saver or self._new_saver()
            return self._saver

    def claim(self, thread: str) -> Claim:
        return _Claim(self, self._folder, thread)

    def is_held(self, thread: str) -> bool:
        lock = ThreadLock(self._folder, thread)
        try:
            return not lock.take()
        finally:
            lock.release()

    def sync(self) -> None:
        with self._explaining():
            self._journal.sync()

    def scrub(self) -> None:
        """Deleted rows are overwritten in the file, but SQLite's log keeps them while the store is in use."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)", ())

    def announce(self, news: Json) -> None:
        """SQLite cannot wake another process, so readers there poll."""

    def listening(self, hear: Callable[[list[Json]], None]) -> AbstractContextManager[object]:
        return nullcontext()

    def _new_saver(self) -> BaseCheckpointSaver[Any]:
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.checkpoint.sqlite import SqliteSaver

        from teamgraph.store.serializers import KeyHidingSerializer, Serializer

        if self._path is None:
            return InMemorySaver(serde=Serializer())
        with self._alone():
            connection = self._closing.enter_context(closing(connect(self._path)))
            saver = SqliteSaver(connection, serde=KeyHidingSerializer())
            saver.setup()
            self._journal.take_over(connection)
            return saver

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """SQLite does not wait its turn when it makes tables in a new file and changes the journal mode."""
        with self._explaining(), setting_up(self._folder) if self._folder else nullcontext():
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError:
                raise damaged(self.name, error) from error
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"Cannot use the store {self.name}: {cause}.") from error


class _Claim(ThreadLock):
    """A file lock cannot be lost while its process lives, so the holder's writes need no check."""

    def __init__(self, engine: Sqlite, folder: Path | None, thread: str) -> None:
        super().__init__(folder, thread)
        self._engine = engine

    def confirm(self) -> None:
        pass

    def write(self, statements: Sequence[Statement]) -> None:
        self._engine.write(statements)

    def saver(self) -> BaseCheckpointSaver[Any]:
        return self._engine.saver()
