"""Opens a SQLite store: private, of a known format, and untouched when it is refused."""

import os
import sqlite3
import threading
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from teamgraph.errors import StoreError
from teamgraph.store.schema import MIGRATIONS, format_in, migration_from

# Checking reads the whole file. Past this size, damage is found by the query that meets it.
_CHECKED_BYTES = 32 * 2**20
_checked: set[tuple[Path, int]] = set()


def connect(path: Path | None) -> sqlite3.Connection:
    connection = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)
    # FULL, so that a used approval stays used after a power cut too.
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")
    return connection


class Journal:
    """Syncs SQLite's log on request, and not at every commit. What was committed before a sync survives a power cut."""

    def __init__(self, path: Path | None) -> None:
        self._log = Path(f"{path}-wal")
        self._connections: list[sqlite3.Connection] = []
        # For each thread, since the count takes in rows that another has not yet committed.
        self._synced = threading.local()

    def take_over(self, connection: sqlite3.Connection) -> None:
        # A store that was copied may have no log, and then syncs by itself.
        if connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            connection.execute("PRAGMA synchronous = NORMAL")
            self._connections.append(connection)

    def sync(self) -> None:
        changes = sum(each.total_changes for each in self._connections)
        if changes != getattr(self._synced, "changes", 0):
            # SQLite holds no lock on this file, so closing it here drops none.
            with self._log.open("r+b", buffering=0) as log:
                os.fsync(log.fileno())
            self._synced.changes = changes


def open_store(path: Path | None) -> sqlite3.Connection:
    """A connection to a store of today's format. The caller keeps other processes out meanwhile."""
    if path is None:
        connection = connect(None)
        _migrate(connection, 0)
        return connection
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    version = _format_of(path)
    connection = connect(path)
    try:
        if version == 0:
            path.chmod(0o600)
            connection.execute("PRAGMA journal_mode = WAL")
        _migrate(connection, version)
    except BaseException:
        connection.close()
        raise
    return connection


def _format_of(path: Path) -> int:
    status = path.stat()
    if status.st_size == 1:  # SQLite takes such a file for an empty one.
        raise sqlite3.DatabaseError("file is not a database")
    # A connection that could write would move a leftover log into the file. With no log, nobody has the file
    # open, and "immutable" reads it without making side files.
    access = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    with closing(sqlite3.connect(f"file:{quote(os.fsencode(path))}?{access}", timeout=60, uri=True)) as connection:
        version = _stated_format(connection, path)
        if version and status.st_size <= _CHECKED_BYTES and (path, status.st_ino) not in _checked:
            if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise sqlite3.DatabaseError("database disk image is malformed")
            _checked.add((path, status.st_ino))
        return version


def _stated_format(connection: sqlite3.Connection, path: Path) -> int:
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    if "teamgraph_format" not in tables:
        marks = (connection.execute(f"PRAGMA {mark}").fetchone()[0] for mark in ("application_id", "user_version"))
        if tables or any(marks):
            raise StoreError(f"{path} is another program's database. Name a new file for the store.")
        return 0
    return format_in(connection.execute("SELECT version FROM teamgraph_format").fetchall(), str(path))


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    if version < len(MIGRATIONS):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            for statement in migration_from(version):
                connection.execute(statement)
