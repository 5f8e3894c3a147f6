"""A pool of connections that rides out a restart of the server."""

import logging
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg import Connection, errors, sql
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from teamgraph.errors import StoreError, StoreLost, UsageError
from teamgraph.redaction import keep_secret
from teamgraph.store.location import shown

MOST_CONNECTIONS = 10
OUTAGE_SECONDS = 60
_PAUSE_SECONDS = 0.1
# Without them, a server that vanishes holds a query up for a quarter of an hour.
_TIMEOUTS = {"connect_timeout": 10, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000}
_PASSING = (PoolTimeout, errors.LockNotAvailable, errors.DeadlockDetected, errors.SerializationFailure)

# It warns of every connection that a restart has broken.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class Connections:
    def __init__(self, url: str) -> None:
        self.name = shown(url)
        self.process = f"teamgraph {secrets.token_hex(8)}"
        """How the server lists these connections."""
        address, _, query = url.partition("?")
        pairs = [pair for pair in query.split("&") if pair and not pair.startswith("schema=")]
        named = [unquote(pair.removeprefix("schema=")) for pair in query.split("&") if pair.startswith("schema=")]
        self.schema = named[-1] if named else "teamgraph"
        given = self._parsed(f"{address}?{'&'.join(pairs)}".rstrip("?"))
        keep_secret(str(given.get("password", "")))
        ours = {"application_name": self.process, "client_encoding": "UTF8", "autocommit": True}
        self._settings: dict[str, Any] = _TIMEOUTS | given | ours
        self._down_since: float | None = None
        self._pool: ConnectionPool[Connection[Any]] = ConnectionPool(
            kwargs=self._settings,
            configure=self._configure,
            min_size=0,
            max_size=MOST_CONNECTIONS,
            open=False,
            num_workers=2,
            max_idle=60,
            # Past this, its pauses between tries would grow longer than the outage.
            reconnect_timeout=1.5,
        )

    def open(self) -> None:
        self._pool.open()

    def close(self) -> None:
        self._pool.close(timeout=0.5)

    @contextmanager
    def separate(self) -> Iterator[Connection[Any]]:
        """Outside the pool, which would hide why it cannot connect."""
        with self._explaining(), psycopg.connect(**self._settings) as connection:
            connection.execute(sql.SQL("SET search_path = {}").format(sql.Identifier(self.schema)))
            yield connection

    def run[T](self, work: Callable[[Connection[Any]], T]) -> T:
        """`work` is repeated until the server is back."""
        began = time.monotonic()
        while True:
            # All share one outage's patience, or queued work would wait it out once for each query.
            patient = time.monotonic() - min(began, self._down_since or began) < OUTAGE_SECONDS
            connection = None
            try:
                with self._pool.connection(timeout=1 if patient else _PAUSE_SECONDS) as connection:
                    done = work(connection)
            except psycopg.Error as error:
                if not isinstance(error, _PASSING) and not (connection and connection.closed):
                    raise self._explained(error) from error
                if connection is None or connection.closed:
                    self._down_since = self._down_since or time.monotonic()
                if not patient:
                    raise StoreLost(f"The store {self.name} has not answered for {OUTAGE_SECONDS} s.") from error
                time.sleep(_PAUSE_SECONDS)
            else:
                self._down_since = None
                return done

    def _configure(self, connection: Connection[Any]) -> None:
        # A process that is frozen in a transaction must not hold others up for good.
        settings = "SET search_path = {}; SET lock_timeout = '2s'; SET idle_in_transaction_session_timeout = '20s'"
        isolation = "SET default_transaction_isolation = 'read committed'"
        connection.execute(sql.SQL(f"{settings}; {isolation}").format(sql.Identifier(self.schema)))

    def _parsed(self, url: str) -> dict[str, Any]:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            given = {}  # Its message quotes the password.
        port = str(given.get("port", "")).replace(",", "")
        if (not given and url != "postgresql://") or "@" in str(given.get("host")) or (port and not port.isdigit()):
            raise UsageError(
                f"{self.name} is not a valid URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with libpq's "
                "options or `schema` after a `?`, and percent-encode any @, /, ? or % in the password."
            )
        if not 0 < len(self.schema.encode()) < 64:
            raise UsageError(f"The schema in {self.name} needs a name of 1 to 63 bytes.")
        return given

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise self._explained(error) from error

    def _explained(self, error: psycopg.Error) -> StoreError:
        cause = str(error).partition("\n")[0].strip().rstrip(".")
        return StoreError(f"Cannot use the store {self.name}: {cause}.")
