"""A server and its workers, as real processes, on a schema of their own."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import httpx2

from benchmarks.services import Postgres, Temporal

TOKEN = "token-for-tests-1"
_PATIENCE_SECONDS = 180
# The database itself notes each commit by a process that does not hold the run's thread.
_WATCHING = """
    CREATE TABLE stale_writes (run TEXT, process TEXT);
    CREATE FUNCTION note_stale() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE written TEXT := to_jsonb(NEW) ->> TG_ARGV[0];
    BEGIN
        INSERT INTO stale_writes SELECT written, current_setting('application_name') WHERE NOT EXISTS (
            SELECT 1 FROM leases JOIN runs USING (thread)
            WHERE runs.id = written AND process = current_setting('application_name'));
        RETURN NULL;
    END $$;
"""
_WATCHED = {"events": "run", "checkpoints": "thread_id", "checkpoint_writes": "thread_id", "runs": "id"}


def until[T](condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("It never happened.")
        time.sleep(0.05)
    return found


class Rig:
    def __init__(self, postgres: Postgres, temporal: Temporal, folder: Path, team: str, **environment: str) -> None:
        self.postgres, self.temporal, self.folder = postgres, temporal, folder
        self.schema = f"fleet_{secrets.token_hex(4)}"
        self.store = f"{postgres.url}?schema={self.schema}"
        self._options = ["--team", team, "--store", self.store]
        self._environment = os.environ | {"TEAMGRAPH_TOKEN": TOKEN} | environment
        self._logs: dict[subprocess.Popen[str], Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        for process in self._logs:
            process.kill()
            with process:  # Closes its pipe, and waits.
                pass

    def start(self, name: str, *options: str, in_fleet: bool = True) -> subprocess.Popen[str]:
        log = self.folder / f"{len(self._logs)}-{name}.log"
        with log.open("w") as errors:
            temporal = ["--temporal", self.temporal.address] * in_fleet
            command = [sys.executable, "-m", "teamgraph", name, *self._options, *temporal, *options]
            settings: dict[str, Any] = {"cwd": self.folder, "env": self._environment, "text": True}
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, **settings)
        self._logs[process] = log
        return process

    def log(self, process: subprocess.Popen[str]) -> str:
        return self._logs[process].read_text()

    def ready(self, process: subprocess.Popen[str]) -> subprocess.Popen[str]:
        until(lambda: '"started"' in self.log(process) or process.poll() is not None)
        if process.poll() is not None:
            raise RuntimeError(self.log(process))
        return process

    def workers(self, count: int, *options: str) -> list[subprocess.Popen[str]]:
        return [self.ready(each) for each in [self.start("worker", *options) for _ in range(count)]]

    def url(self, server: subprocess.Popen[str]) -> str:
        return str(next(iter(self.ready(server).stdout or ()))).partition("/#")[0]

    def client(self, server: subprocess.Popen[str]) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return httpx2.Client(base_url=self.url(server), headers=headers, timeout=_PATIENCE_SECONDS, trust_env=False)

    def sql(self, statement: str, *values: object) -> list[Any]:
        return self.postgres.sql(statement, *values, schema=self.schema)

    def watch_writes(self) -> None:
        """Once a worker has started, and so has made the tables."""
        self.sql(_WATCHING)
        for table, column in _WATCHED.items():
            change = "UPDATE OF status" if table == "runs" else "INSERT OR UPDATE"
            self.sql(
                f"CREATE CONSTRAINT TRIGGER watched AFTER {change} ON {table} DEFERRABLE INITIALLY DEFERRED "
                f"FOR EACH ROW EXECUTE FUNCTION note_stale('{column}')"
            )
