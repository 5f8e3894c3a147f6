"""Queries on the runs that a server has accepted, and on the orders that wait for them."""

from collections.abc import Sequence

from teamgraph.store.database import Database
from teamgraph.store.engine import Json
from teamgraph.store.queries import RunRow, dropping_orders, secrets_of, select_runs, to_json

_ORDERED = "turn IS NULL AND id IN (SELECT run FROM orders)"
# A stopped run that has been told to go on is queued again.
_STATUS = f"CASE WHEN status <> 'running' AND {_ORDERED} THEN 'queued' ELSE status END"
_MOVING = "status IN ('queued', 'running')"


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


def unfinished(database: Database, owner: str) -> list[tuple[str, str, float]]:
    """The id, thread and creation time of each run that should be moving, oldest first."""
    query = f"""
        SELECT id, thread, created FROM runs WHERE owner = ? AND {_MOVING}
        UNION SELECT id, thread, created FROM orders CROSS JOIN runs WHERE id = run AND owner = ? AND turn IS NULL
        ORDER BY created
    """
    return database.rows(query, owner, owner)


def count_moving(database: Database, owner: str) -> int:
    return int(database.rows(f"SELECT COUNT(*) FROM runs WHERE owner = ? AND {_MOVING}", owner)[0][0])


def next_due(database: Database, run: str) -> str | None:
    """Of the served runs in this run's thread, the oldest that should be moving."""
    query = f"""
        SELECT id FROM runs WHERE thread = (SELECT thread FROM runs WHERE id = ?) AND owner IS NOT NULL
        AND turn IS NULL AND ({_MOVING} OR EXISTS (SELECT 1 FROM orders WHERE run = id)) ORDER BY created + 0 LIMIT 1
    """
    return next((due for (due,) in database.rows(query, run)), None)


def first_in(database: Database, thread: str) -> RunRow | None:
    return next(iter(select_runs(database, "WHERE thread = ? ORDER BY created + 0 LIMIT 1", thread)), None)


def add_orders(database: Database, run: str, orders: dict[str, Json]) -> None:
    """Of two orders with one name, the first stands."""
    rows = [(run, name, to_json(body, secrets_of(database))) for name, body in sorted(orders.items())]
    database.write(("INSERT INTO orders VALUES (?, ?, ?) ON CONFLICT (run, name) DO NOTHING", rows))


def orders_for(database: Database, run: str) -> dict[str, Json]:
    found = database.rows("SELECT name, body FROM orders WHERE run = ? ORDER BY name", run)
    return {name: database.decoded(body) for name, body in found}


def drop_orders(database: Database, run: str, names: Sequence[str]) -> None:
    database.write(dropping_orders(run, names))
