import multiprocessing

import pytest

from teamgraph import Store


@pytest.fixture
def file(tmp_path):
    return tmp_path / "runs.db"


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, file):
    return Store(file if request.param == "sqlite" else request.getfixturevalue("postgres_url"))


@pytest.fixture
def processes():
    """A `multiprocessing` context. Where it can, it imports LangChain once and not once per process."""
    if "forkserver" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["pytest", "teamgraph.teams.workflow", "teamgraph.testing"])
    else:
        context = multiprocessing.get_context("spawn")
    before = set(multiprocessing.active_children())
    yield context
    for process in set(multiprocessing.active_children()) - before:
        process.kill()
