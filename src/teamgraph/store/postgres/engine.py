"""PostgreSQL's side of a store."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

from psycopg import Connection

from teamgraph.lazy import require_extra
from teamgraph.store.engine import Claim, Json, Statement
from teamgraph.store.postgres.connections import MOST_CONNECTIONS, Connections
from teamgraph.store.postgres.leases import Lease, Leases
from teamgraph.store.postgres.news import Announcer, listening
from teamgraph.store.postgres.opening import open_store

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

    from teamgraph.store.postgres.saver import Run


class Postgres:
    networked = True
    lanes = MOST_CONNECTIONS - 2  # Renewals and news have their own.

    def __init__(self, url: str, *, create: bool) -> None:
        self._connections = Connections(url)
        self.name = self._connections.name
        open_store(self._connections, create=create)
        self._connections.open()
        self._leases, self._announcer = Leases(self._connections), Announcer(self._connections)
        self._guard, self._saver_is_set_up = threading.Lock(), False

    def close(self) -> None:
        self._announcer.close()
        self._leases.close()
        self._connections.close()

    def rows(self, query: str, values: Sequence[Any]) -> list[Any]:
        marked, storable = _marked(query), _storable(values)
        return self._connections.run(lambda connection: connection.execute(marked, storable).fetchall())

    def write(self, statements: Sequence[Statement]) -> None:
        def transact(connection: Connection[Any]) -> None:
            with connection.transaction():
                _execute(statements, connection)

        self._connections.run(transact)

    def saver(self, write: Run | None = None) -> BaseCheckpointSaver[Any]:
        require_extra("postgres", "A PostgreSQL store", "langgraph.checkpoint.postgres")
        from teamgraph.store.postgres.saver import PooledSaver, set_up

        with self._guard:
            if not self._saver_is_set_up:
                set_up(self._connections)
                self._saver_is_set_up = True
        return PooledSaver(self._connections.run, write or self._connections.run)

    def claim(self, thread: str) -> Claim:
        return _Claim(self, self._leases, thread)

    def is_held(self, thread: str) -> bool:
        return self._leases.is_held(thread)

    def sync(self) -> None:
        """The server has done so at each commit."""

    def scrub(self) -> None:
        """Only the server's own vacuum frees deleted rows."""

    def announce(self, news: Json) -> None:
        self._announcer.add(news)

    def listening(self, hear: Callable[[list[Json]], None]) -> AbstractContextManager[object]:
        return listening(self._connections, hear)


class _Claim(Lease):
    def __init__(self, engine: Postgres, leases: Leases, thread: str) -> None:
        super().__init__(leases, thread)
        self._engine = engine

    def write(self, statements: Sequence[Statement]) -> None:
        self.fenced(partial(_execute, statements))

    def saver(self) -> BaseCheckpointSaver[Any]:
        return self._engine.saver(self.fenced)


def _execute(statements: Sequence[Statement], connection: Connection[Any]) -> None:
    with connection.cursor() as cursor:
        for statement, rows in statements:
            cursor.executemany(_marked(statement), map(_storable, rows))


def _marked(query: str) -> str:
    return query.replace("?", "%s")


def _storable(values: Sequence[Any]) -> list[Any]:
    """PostgreSQL's text cannot hold NUL. JSON escapes it, so only a task or a reason is ever changed."""
    return [value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in values]
