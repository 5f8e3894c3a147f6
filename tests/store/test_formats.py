"""Format versions and migrations, on both databases."""

import os

import pytest

from teamgraph import Store, StoreError
from teamgraph.store.schema import MIGRATIONS
from tests.scripts import says
from tests.store.files import everything_in, is_postgres, sql


def later(store):
    """As another process finds it. This one keeps its connections to PostgreSQL, and checks the format once."""
    return Store(os.fspath(store).replace("?", "?connect_timeout=9&")) if is_postgres(store) else store


def test_a_newer_store_is_refused_and_left_untouched(store):
    agent = says("agent", "Hello.")
    agent.run("Hi.", store=store)
    sql(store, "UPDATE teamgraph_format SET version = version + 1")
    before = everything_in(store)
    with pytest.raises(StoreError, match="Upgrade teamgraph"):
        agent.run("Hi.", store=later(store))
    assert everything_in(store) == before


def test_a_damaged_record_is_named_as_damage(store):
    run = says("agent", "Hello.").run("Hi.", store=store)
    sql(store, "UPDATE events SET body = '{'")
    with pytest.raises(StoreError, match="damaged"):
        store.result(run.id)


@pytest.fixture
def next_version():
    """Adds migrations, as a later release would."""
    released = len(MIGRATIONS)
    yield MIGRATIONS.append
    del MIGRATIONS[released:]


def test_an_older_store_is_migrated_in_order_and_once_and_its_threads_go_on(store, next_version):
    agent = says("agent", "Hello.")
    agent.run("FIRST-QUESTION", thread="t", store=store)
    next_version(["ALTER TABLE runs ADD COLUMN label TEXT"])
    next_version(["UPDATE runs SET label = 'old'"])
    agent.run("Again.", thread="t", store=later(store))
    assert len(store.runs()) == 2
    assert "FIRST-QUESTION" in agent.model.requests[-1].text
    assert sql(store, "SELECT label FROM runs ORDER BY position") == [("old",), (None,)]
    assert sql(store, "SELECT version FROM teamgraph_format") == [(len(MIGRATIONS),)]


def test_a_migration_that_fails_changes_nothing(store, next_version):
    says("agent", "Hello.").run("Hi.", store=store)
    before = everything_in(store)
    next_version(["ALTER TABLE runs ADD COLUMN label TEXT", "DELETE FROM events", "DROP TABLE missing"])
    with pytest.raises(StoreError, match="missing"):
        later(store).runs()
    assert everything_in(store) == before
