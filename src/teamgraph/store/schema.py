"""The store's tables, in SQL that SQLite and PostgreSQL both accept."""

from typing import Any

from teamgraph.errors import NoStore, StoreError

# Entry n takes a store from format n to format n + 1. Released entries never change.
MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE teamgraph_format (version INTEGER NOT NULL)",
        "INSERT INTO teamgraph_format VALUES (0)",
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            thread TEXT NOT NULL,
            position INTEGER,
            team TEXT NOT NULL,
            task TEXT NOT NULL,
            status TEXT NOT NULL,
            reason TEXT,
            cancel INTEGER NOT NULL DEFAULT 0,
            created DOUBLE PRECISION NOT NULL,
            setup TEXT NOT NULL,
            outcome TEXT,
            turn TEXT,
            owner TEXT,
            request_key TEXT,
            digest TEXT
        )""",
        "CREATE UNIQUE INDEX runs_by_thread ON runs (thread, position)",
        "CREATE INDEX runs_by_age ON runs (created)",
        "CREATE INDEX runs_by_owner ON runs (owner, created) WHERE owner IS NOT NULL",
        "CREATE INDEX runs_moving ON runs (owner) WHERE status IN ('queued', 'running')",
        "CREATE UNIQUE INDEX runs_by_key ON runs (owner, request_key) WHERE request_key IS NOT NULL",
        "CREATE INDEX runs_by_digest ON runs (owner, digest) WHERE digest IS NOT NULL",
        "CREATE TABLE orders (run TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, name))",
        """CREATE TABLE events (
            run TEXT NOT NULL,
            seq INTEGER NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (run, seq)
        )""",
        "CREATE TABLE thread_states (thread TEXT PRIMARY KEY, updates TEXT NOT NULL)",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE leases (
            thread TEXT PRIMARY KEY,
            process TEXT NOT NULL,
            token TEXT NOT NULL,
            renewed DOUBLE PRECISION NOT NULL
        )""",
    ],
]


def migration_from(version: int) -> list[str]:
    """The statements that bring a store to today's format, to be run in one transaction."""
    statements = [statement for migration in MIGRATIONS[version:] for statement in migration]
    return [*statements, f"UPDATE teamgraph_format SET version = {len(MIGRATIONS)}"]


def format_in(rows: list[Any], store: str) -> int:
    """From the rows of `teamgraph_format`."""
    match rows:
        case [(int(version),)] if version > len(MIGRATIONS):
            raise StoreError(
                f"{store} has store format {version}, and this teamgraph reads up to {len(MIGRATIONS)}. "
                "Upgrade teamgraph."
            )
        case [(int(version),)] if version > 0:
            return version
    raise damaged(store, "its format version is unreadable")


def damaged(store: str, cause: object) -> StoreError:
    return StoreError(f"{store} is damaged or is not a store ({cause}). Restore it, or name a new one.")


def missing(store: str) -> NoStore:
    return NoStore(f"There is no store at {store}.")
