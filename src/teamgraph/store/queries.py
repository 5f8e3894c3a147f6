"""Queries on runs, their events and their threads."""

import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.redaction import known_keys, redacted
from teamgraph.store.database import Database
from teamgraph.store.engine import Json, Statement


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


def to_json(value: object, keys: Sequence[str] = ()) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=repr, skipkeys=True)
    if found := [key for key in keys if key in text]:
        # Only inside strings: a key may be all digits, and match a number.
        text = _JSON_STRING.sub(lambda string: redacted(string[0], found), text)
    # Half of a surrogate pair, which a model can emit, has no UTF-8 form.
    return text.encode(errors="replace").decode()


def secrets_of(database: Database) -> list[str]:
    """Whatever way an API key came into a run, it is taken out here, on the way to the disk."""
    return [] if database.in_memory else known_keys()


def _values(database: Database, row: RunRow, names: Sequence[str]) -> list[Any]:
    keys = secrets_of(database)
    row = replace(row, reason=json.loads(to_json(row.reason, keys)))
    pairs = ((name, getattr(row, name)) for name in names)
    return [to_json(value, keys) if name in _JSON and value is not None else value for name, value in pairs]


def select_runs(database: Database, clause: str, *values: object) -> list[RunRow]:
    return [
        RunRow(*(database.decoded(v) if name in _JSON and v else v for name, v in zip(_COLUMNS, row, strict=True)))
        for row in database.rows(f"{_SELECT} {clause}", *values)
    ]


def add_run(database: Database, row: RunRow) -> None:
    marks = ", ".join("?" * len(_COLUMNS))
    insert = f"INSERT INTO runs ({', '.join(_COLUMNS)}) VALUES ({marks}) ON CONFLICT (id) DO NOTHING"
    database.write((insert, [_values(database, row, _COLUMNS)]))


def save_run(
    database: Database,
    row: RunRow,
    events: Sequence[Json] = (),
    state: list[Json] | None = None,
    taken: Sequence[str] = (),
    pieces: Sequence[Json] = (),
) -> None:
    """Write a run's progress, its latest events and its thread's state, and drop the orders taken: all or nothing."""
    names = ["setup", "status", "reason", "position", "outcome", "turn"]
    database.write(
        (f"UPDATE runs SET {' = ?, '.join(names)} = ? WHERE id = ?", [[*_values(database, row, names), row.id]]),
        _adding(database, row.id, events),
        dropping_orders(row.id, taken),
        (
            "INSERT INTO thread_states VALUES (?, ?) ON CONFLICT (thread) DO UPDATE SET updates = excluded.updates",
            [(row.thread, to_json(state, secrets_of(database)))] if state else [],
        ),
    )
    _announce(database, row.id, events, pieces)


def add_events(database: Database, run: str, events: Sequence[Json], pieces: Sequence[Json] = ()) -> None:
    """`pieces` of text are not stored, and are passed on once the events before them are."""
    if events:
        database.write(_adding(database, run, events))
    _announce(database, run, events, pieces)


def _adding(database: Database, run: str, events: Sequence[Json]) -> Statement:
    keys = secrets_of(database)
    rows = [(run, event["seq"], to_json(event, keys)) for event in events]
    return "INSERT INTO events VALUES (?, ?, ?) ON CONFLICT (run, seq) DO NOTHING", rows


def _announce(database: Database, run: str, events: Sequence[Json], pieces: Sequence[Json]) -> None:
    if database.engine.networked and (latest := events or pieces):
        stopped = latest[-1]["kind"] == "run_end"
        database.engine.announce({"run": run, "seq": latest[-1]["seq"], "stopped": stopped, "pieces": pieces})


def dropping_orders(run: str, names: Sequence[str]) -> Statement:
    return "DELETE FROM orders WHERE run = ? AND name = ?", [(run, name) for name in names]


def get_run(database: Database, run: str) -> RunRow:
    for row in select_runs(database, "WHERE id = ?", run):
        return row
    if database.in_memory:
        raise UsageError(f"There is no run {run!r} in memory. If it ran with a store, pass the same `store`.")
    raise UsageError(f"{database.name} has no run {run!r}.")


def latest_runs(database: Database, limit: int, thread: str | None = None) -> list[RunRow]:
    if thread is None:
        return select_runs(database, "ORDER BY created DESC LIMIT ?", limit)
    return select_runs(database, "WHERE thread = ? ORDER BY created DESC LIMIT ?", thread, limit)


def last_started(database: Database, thread: str) -> RunRow | None:
    clause = "WHERE thread = ? AND position IS NOT NULL ORDER BY position DESC LIMIT 1"
    return next(iter(select_runs(database, clause, thread)), None)


def latest_threads(database: Database, limit: int) -> list[tuple[str, int, float]]:
    return database.rows(
        "SELECT thread, COUNT(*), MAX(created) FROM runs GROUP BY thread ORDER BY 3 DESC LIMIT ?", limit
    )


def threads_idle_since(database: Database, time: float) -> list[str]:
    """Those with a run that may yet go on are left out. A failed one may wait for ever, so it does not count."""
    open_runs = "SUM(CASE WHEN status IN ('queued', 'running', 'paused') THEN 1 ELSE 0 END)"
    query = f"SELECT thread FROM runs GROUP BY thread HAVING MAX(created) < ? AND {open_runs} = 0"
    return [thread for (thread,) in database.rows(query, time)]


def turns(database: Database, thread: str, before: int) -> list[Json]:
    query = "SELECT turn FROM runs WHERE thread = ? AND position < ? AND turn IS NOT NULL ORDER BY position"
    return [database.decoded(turn) for (turn,) in database.rows(query, thread, before)]


def thread_state(database: Database, thread: str) -> list[Json]:
    found = database.rows("SELECT updates FROM thread_states WHERE thread = ?", thread)
    return list(database.decoded(found[0][0])) if found else []


def events_of(database: Database, run: str, after: int = 0) -> list[Json]:
    found = database.rows("SELECT body FROM events WHERE run = ? AND seq > ? ORDER BY seq", run, after)
    return [database.decoded(body) for (body,) in found]


def ask_to_cancel(database: Database, run: str) -> None:
    database.write(("UPDATE runs SET cancel = 1 WHERE id = ?", [(run,)]))


def asked_to_cancel(database: Database, *runs: str) -> list[str]:
    query = f"SELECT id FROM runs WHERE cancel = 1 AND id IN ({', '.join('?' * len(runs))})"
    return [run for (run,) in database.rows(query, *runs)]


def delete_runs(database: Database, thread: str, runs: Sequence[str]) -> None:
    """A thread's state goes with its last run."""
    each = [(run,) for run in runs]
    database.write(
        ("DELETE FROM events WHERE run = ?", each),
        ("DELETE FROM orders WHERE run = ?", each),
        ("DELETE FROM runs WHERE id = ?", each),
        (
            "DELETE FROM thread_states WHERE thread = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE thread = ?)",
            [(thread, thread)],
        ),
    )


def identity(database: Database) -> str:
    """The same by whichever address the store is reached."""
    database.write(("INSERT INTO settings VALUES ('id', ?) ON CONFLICT (name) DO NOTHING", [(secrets.token_hex(8),)]))
    return str(database.rows("SELECT value FROM settings WHERE name = 'id'")[0][0])
