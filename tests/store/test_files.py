"""Which files are opened, which are refused, and who may read them."""

import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from teamgraph import Store, StoreError, UsageError, Workflow
from tests.scripts import says
from tests.store.files import contents, sql


@pytest.fixture
def store(file):
    return Store(file)


def ours(path):
    """A store that this process has not opened under this name."""
    source = path.parent / "source" / "runs.db"
    says("agent", "Hello. " * 2000).run("Hi.", store=source)
    shutil.copy(source, path)
    shutil.rmtree(source.parent)
    return path


def newer(path):
    sql(ours(path), "UPDATE teamgraph_format SET version = version + 1")


def foreign(path):
    sql(path, "CREATE TABLE runs (miles)")


def foreign_and_crashed(path):
    """Its last writes are still in its log, which merely opening and closing it would move into the file."""
    live = path.with_name("live.db")
    with closing(sqlite3.connect(live)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE runs (miles)")
        shutil.copy(live, path)
        shutil.copy(f"{live}-wal", f"{path}-wal")


def overwritten(path):
    data = ours(path).read_bytes()
    path.write_bytes(data[:8192] + b"\xff" * 8192 + data[16384:])


REFUSED = {
    "newer": (newer, "Upgrade teamgraph"),
    "foreign": (foreign, "another program's"),
    "foreign and crashed": (foreign_and_crashed, "another program's"),
    "foreign with no tables yet": (lambda path: sql(path, "PRAGMA application_id = 7"), "another program's"),
    "text": (lambda path: path.write_text("Dear diary,\n" * 100), "not a store"),
    "one byte": (lambda path: path.write_text("1"), "not a store"),
    "cut short": (lambda path: os.truncate(ours(path), 10_000), "damaged"),
    "overwritten": (overwritten, "damaged"),
    "no version": (lambda path: sql(ours(path), "DELETE FROM teamgraph_format"), "damaged"),
    "senseless version": (lambda path: sql(ours(path), "UPDATE teamgraph_format SET version = 'x'"), "damaged"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_a_newer_damaged_or_foreign_file_is_refused_and_left_untouched(kind, store, tmp_path):
    make, why = REFUSED[kind]
    make(store.location)
    store.location.chmod(0o644)
    before, mode, agent = contents(tmp_path), store.location.stat().st_mode, says("agent", "Hello.")
    for use in (lambda: agent.run("Hi.", store=store), lambda: agent.resume("a1", store=store), store.runs):
        with pytest.raises(StoreError, match=why):
            use()
    after = contents(tmp_path)
    after.pop(tmp_path / "runs.db-shm", None)  # SQLite cannot read a log without making this index of it.
    assert (after, store.location.stat().st_mode, agent.model.requests) == (before, mode, [])


def test_an_empty_file_becomes_a_store(store):
    store.location.touch()
    assert says("agent", "Hello.").run("Hi.", store=store).answer == "Hello."


@pytest.mark.parametrize(("name", "error"), [("", UsageError), ("mysql://host/db", UsageError), (".", StoreError)])
def test_what_is_not_a_file_name_is_refused(name, error):
    with pytest.raises(error, match="A store is"):
        says("agent", "Hello.").run("Hi.", store=name)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits.")
def test_only_the_owner_can_read_a_store_and_its_side_files(tmp_path):
    folder, modes = tmp_path / "new", {}

    def look(task):
        modes.update({path.name: stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]})
        return "Seen."

    mask = os.umask(0)
    try:
        Workflow([look]).run("Go.", store=folder / "runs.db")
    finally:
        os.umask(mask)
    assert modes.keys() >= {"runs.db", "runs.db-wal", "runs.db-shm", "runs.db.locks"}
    assert {name: oct(mode) for name, mode in modes.items() if mode & 0o077} == {}
