"""Queries on runs, their events and their threads."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.redaction import known_keys, redacted
from teamgraph.store.database import Database

Json = dict[str, Any]


@dataclass
class RunRow:
    id: str
    thread: str
    team: str
    task: str
    created: float
    setup: Json
    """What a resume needs: the team's outline, the budget, edits to the state."""
    status: str = "queued"
    reason: str | None = None
    position: int | None = None
    """Its place in the thread, once it has started."""
    outcome: Json | None = None
    turn: Json | None = None
    """What it added to the conversation. A run that has a turn is closed, and cannot be resumed."""
    owner: str | None = None
    """The server that accepted it."""
    request_key: str | None = None
    """The client's idempotency key."""
    digest: str | None = None
    """Of the conversation that a chat client sent, by which its next request finds the thread."""


_COLUMNS = [field.name for field in fields(RunRow)]
_JSON = {"setup", "outcome", "turn"}
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM runs"
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def to_json(value: object, secrets: Sequence[str] = ()) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=repr, skipkeys=True)
    if found := [key for key in secrets if key in text]:
        # Only inside strings: a key may be all digits, and match a number.
        text = _JSON_STRING.sub(lambda string: redacted(string[0], found), text)
    # Half of a surrogate pair, which a model can emit, has no UTF-8 form.
    return text.encode(errors="replace").decode()


def secrets_of(database: Database) -> list[str]:
    """Whatever way an API key came into a run, it is taken out here, on the way to the file."""
    return known_keys() if database.path else []


def _values(database: Database, row: RunRow, names: Sequence[str]) -> list[Any]:
    secrets = secrets_of(database)
    row = replace(row, reason=json.loads(to_json(row.reason, secrets)))
    pairs = ((name, getattr(row, name)) for name in names)
    return [to_json(value, secrets) if name in _JSON and value is not None else value for name, value in pairs]


def select_runs(database: Database, clause: str, *values: object) -> list[RunRow]:
    with database.transaction() as sql:
        return [
            RunRow(*(json.loads(v) if name in _JSON and v else v for name, v in zip(_COLUMNS, row, strict=True)))
            for row in sql.execute(f"{_SELECT} {clause}", values).fetchall()
        ]


def add_run(database: Database, row: RunRow) -> None:
    marks = ", ".join("?" * len(_COLUMNS))
    with database.transaction() as sql:
        sql.execute(f"INSERT INTO runs ({', '.join(_COLUMNS)}) VALUES ({marks})", _values(database, row, _COLUMNS))


def save_run(
    database: Database,
    row: RunRow,
    events: Sequence[Json] = (),
    state: list[Json] | None = None,
    taken: Sequence[str] = (),
) -> None:
    """Write a run's progress, its latest events and its thread's state, and drop the orders taken: all or nothing."""
    names = ["setup", "status", "reason", "position", "outcome", "turn"]
    with database.transaction() as sql:
        sql.execute(
            f"UPDATE runs SET {' = ?, '.join(names)} = ? WHERE id = ?", [*_values(database, row, names), row.id]
        )
        sql.executemany(_ADD_EVENT, _event_rows(database, row.id, events))
        sql.executemany("DELETE FROM orders WHERE run = ? AND name = ?", [(row.id, name) for name in taken])
        if state:
            sql.execute(
                "INSERT INTO thread_states VALUES (?, ?) ON CONFLICT (thread) DO UPDATE SET updates = excluded.updates",
                (row.thread, to_json(state, secrets_of(database))),
            )


def get_run(database: Database, run: str) -> RunRow:
    for row in select_runs(database, "WHERE id = ?", run):
        return row
    if database.path:
        raise UsageError(f"{database.path} has no run {run!r}.")
    raise UsageError(f"There is no run {run!r} in memory. If it ran with a store, pass the same `store`.")


def latest_runs(database: Database, limit: int, thread: str | None = None) -> list[RunRow]:
    if thread is None:
        return select_runs(database, "ORDER BY created DESC LIMIT ?", limit)
    return select_runs(database, "WHERE thread = ? ORDER BY created DESC LIMIT ?", thread, limit)


def last_started(database: Database, thread: str) -> RunRow | None:
    clause = "WHERE thread = ? AND position IS NOT NULL ORDER BY position DESC LIMIT 1"
    return next(iter(select_runs(database, clause, thread)), None)


def latest_threads(database: Database, limit: int) -> list[tuple[str, int, float]]:
    query = "SELECT thread, COUNT(*), MAX(created) FROM runs GROUP BY thread ORDER BY 3 DESC LIMIT ?"
    with database.transaction() as sql:
        return sql.execute(query, (limit,)).fetchall()


def turns(database: Database, thread: str, before: int) -> list[Json]:
    query = "SELECT turn FROM runs WHERE thread = ? AND position < ? AND turn IS NOT NULL ORDER BY position"
    with database.transaction() as sql:
        return [json.loads(turn) for (turn,) in sql.execute(query, (thread, before)).fetchall()]


def thread_state(database: Database, thread: str) -> list[Json]:
    with database.transaction() as sql:
        found = sql.execute("SELECT updates FROM thread_states WHERE thread = ?", (thread,)).fetchone()
        return list(json.loads(found[0])) if found else []


_ADD_EVENT = "INSERT INTO events VALUES (?, ?, ?) ON CONFLICT (run, seq) DO NOTHING"


def _event_rows(database: Database, run: str, events: Sequence[Json]) -> list[tuple[str, int, str]]:
    secrets = secrets_of(database)
    return [(run, event["seq"], to_json(event, secrets)) for event in events]


def add_events(database: Database, run: str, events: Sequence[Json]) -> None:
    with database.transaction() as sql:
        sql.executemany(_ADD_EVENT, _event_rows(database, run, events))


def events_of(database: Database, run: str, after: int = 0) -> list[Json]:
    with database.transaction() as sql:
        found = sql.execute("SELECT body FROM events WHERE run = ? AND seq > ? ORDER BY seq", (run, after)).fetchall()
        return [json.loads(body) for (body,) in found]


def ask_to_cancel(database: Database, run: str) -> None:
    with database.transaction() as sql:
        sql.execute("UPDATE runs SET cancel = 1 WHERE id = ?", (run,))


def asked_to_cancel(database: Database, *runs: str) -> list[str]:
    query = f"SELECT id FROM runs WHERE cancel = 1 AND id IN ({', '.join('?' * len(runs))})"
    with database.transaction() as sql:
        return [run for (run,) in sql.execute(query, runs).fetchall()]


def delete_runs(database: Database, thread: str, runs: Sequence[str]) -> None:
    """A thread's state goes with its last run."""
    with database.transaction() as sql:
        sql.executemany("DELETE FROM events WHERE run = ?", [(run,) for run in runs])
        sql.executemany("DELETE FROM orders WHERE run = ?", [(run,) for run in runs])
        sql.executemany("DELETE FROM runs WHERE id = ?", [(run,) for run in runs])
        sql.execute(
            "DELETE FROM thread_states WHERE thread = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE thread = ?)",
            (thread, thread),
        )
