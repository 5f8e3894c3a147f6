"""Real PostgreSQL and Temporal servers on loopback, each in a folder of its own. The tests use them too."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

import psycopg

PASSWORD = "made-up-password-1"


class NotInstalled(Exception):
    pass


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Service:
    program: str
    stop_signal = signal.SIGINT

    def __init__(self) -> None:
        # Debian keeps PostgreSQL's own programs off the PATH.
        path = os.pathsep.join([os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))])
        if (found := shutil.which(self.program, path=path)) is None:
            raise NotInstalled(f"`{self.program}` is not on PATH. CONTRIBUTING.md says how to install it.")
        self.path, self.port = Path(found), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.folder = Path(tempfile.mkdtemp(prefix=f"teamgraph-{self.program}-"))
        self.settings: dict[str, Any] = {"cwd": self.folder}

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def command(self) -> list[str]:
        raise NotImplementedError

    def is_up(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen([self.path, *self.command()], stdout=log, stderr=log, **self.settings)
        while not self.is_up():
            if self.process.poll() is not None:
                raise RuntimeError((self.folder / "log").read_text())
            time.sleep(0.1)

    def stop(self) -> None:
        """As in a crash."""
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Postgres(Service):
    program = "postgres"
    stop_signal = signal.SIGQUIT

    def __init__(self) -> None:
        super().__init__()
        self.url = f"postgresql://teamgraph:{PASSWORD}@{self.address}/postgres"
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # It refuses to run as root.
            self.settings["user"] = "nobody"
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = ["--username=teamgraph", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
        command = [self.path.resolve().with_name("initdb"), "data", *options, "--no-locale", "--no-sync"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self.settings)

    def command(self) -> list[str]:
        return ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "200"]

    def is_up(self) -> bool:
        try:
            return bool(self.sql("SELECT 1"))
        except psycopg.OperationalError:
            return False

    def sql(self, statement: str, *values: object, schema: str = "public") -> list[Any]:
        with psycopg.connect(self.url, autocommit=True, options=f"-csearch_path={schema}") as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []


class Temporal(Service):
    program = "temporal"
    stop_signal = signal.SIGKILL

    def __init__(self) -> None:
        super().__init__()
        self.settings["env"] = os.environ | {"TEMPORAL_VERSION_CHECK_DISABLED": "true"}

    def command(self) -> list[str]:
        where = ["--ip", "127.0.0.1", "--port", str(self.port), "--db-filename", "temporal.db"]
        return ["server", "start-dev", "--headless", *where, "--sqlite-pragma", "journal_mode=wal"]

    def is_up(self) -> bool:
        asking = ["workflow", "count", "--address", self.address, "--command-timeout", "5s"]
        return subprocess.run([self.path, *asking], capture_output=True, check=False).returncode == 0
