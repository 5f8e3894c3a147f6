"""Opens a PostgreSQL store: in a schema of its own, of a known format, and untouched when it is refused."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from psycopg import Connection, sql

from teamgraph.errors import StoreError
from teamgraph.store.postgres.connections import Connections
from teamgraph.store.schema import MIGRATIONS, format_in, migration_from, missing

_TABLES = "SELECT relname::text FROM pg_class WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = %s)"


def open_store(connections: Connections, *, create: bool) -> None:
    with connections.separate() as connection:
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            raise StoreError(f"{connections.name} is a {encoding} database. Create one with ENCODING 'UTF8'.")
        version = _format_of(connection, connections)
        if not version and not create:
            raise missing(connections.name)
        if version < len(MIGRATIONS):
            with alone(connection, connections.schema), connection.transaction():
                _migrate(connection, connections)


@contextmanager
def alone(connection: Connection[Any], schema: str) -> Iterator[None]:
    """Polls, since LangGraph's CREATE INDEX CONCURRENTLY would wait for a query that waits for the lock."""
    key = (f"teamgraph {schema}",)
    while connection.execute("SELECT pg_try_advisory_lock(hashtext(%s))", key).fetchall() != [(True,)]:
        time.sleep(0.05)
    yield  # The lock ends with the connection.


def _format_of(connection: Connection[Any], connections: Connections) -> int:
    tables = {name for (name,) in connection.execute(_TABLES, (connections.schema,))}
    if "teamgraph_format" in tables:
        return format_in(connection.execute("SELECT version FROM teamgraph_format").fetchall(), connections.name)
    if tables:
        raise StoreError(
            f'In {connections.name}, the schema "{connections.schema}" holds another program\'s tables. '
            "Name a new one, with ?schema=NAME."
        )
    return 0


def _migrate(connection: Connection[Any], connections: Connections) -> None:
    # IF NOT EXISTS would need the right to create schemas even where one has been made for us.
    if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = %s", (connections.schema,)).fetchall():
        connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(connections.schema)))
    # Another process may have done it meanwhile.
    for statement in migration_from(_format_of(connection, connections)):
        connection.execute(statement)
