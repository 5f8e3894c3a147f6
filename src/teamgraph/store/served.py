"""Queries on the runs that a server has accepted, and on the orders that wait for them."""

import json
from collections.abc import Sequence

from teamgraph.store.database import Database
from teamgraph.store.queries import Json, RunRow, secrets_of, select_runs, to_json

_ORDERED = "turn IS NULL AND id IN (SELECT run FROM orders)"
# A stopped run that has been told to go on is queued again.
_STATUS = f"CASE WHEN status <> 'running' AND {_ORDERED} THEN 'queued' ELSE status END"


def runs_of(database: Database, owner: str, limit: int, **wanted: str | float | None) -> list[RunRow]:
    """The latest first."""
    tests = {
        "id": "id = ?",
        "thread": "thread = ?",
        "status": f"{_STATUS} = ?",
        "before": "created < ?",
        "request_key": "request_key = ?",
        "digest": "digest = ?",
    }
    given = {tests[name]: value for name, value in wanted.items() if value is not None}
    # Left to itself, SQLite would read all of the owner's runs by age, to spare itself a sort.
    order = "created + 0" if any(wanted.get(name) for name in ("thread", "request_key", "digest")) else "created"
    clause = f"WHERE {' AND '.join(['owner = ?', *given])} ORDER BY {order} DESC LIMIT ?"
    return select_runs(database, clause, owner, *given.values(), limit)


def unfinished(database: Database, owner: str) -> list[RunRow]:
    """The runs that should be moving, oldest first."""
    clause = f"WHERE owner = ? AND (status IN ('queued', 'running') OR {_ORDERED}) ORDER BY created"
    return select_runs(database, clause, owner)


def first_in(database: Database, thread: str) -> RunRow | None:
    return next(iter(select_runs(database, "WHERE thread = ? ORDER BY created LIMIT 1", thread)), None)


def add_orders(database: Database, run: str, orders: dict[str, Json]) -> None:
    """Of two orders with one name, the first stands."""
    rows = [(run, name, to_json(body, secrets_of(database))) for name, body in orders.items()]
    with database.transaction() as sql:
        sql.executemany("INSERT INTO orders VALUES (?, ?, ?) ON CONFLICT (run, name) DO NOTHING", rows)


def orders_for(database: Database, run: str) -> dict[str, Json]:
    with database.transaction() as sql:
        found = sql.execute("SELECT name, body FROM orders WHERE run = ? ORDER BY name", (run,)).fetchall()
        return {name: json.loads(body) for name, body in found}


def drop_orders(database: Database, run: str, names: Sequence[str]) -> None:
    with database.transaction() as sql:
        sql.executemany("DELETE FROM orders WHERE run = ? AND name = ?", [(run, name) for name in names])
