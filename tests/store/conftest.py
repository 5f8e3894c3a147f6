import multiprocessing

import pytest

from teamgraph import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "runs.db")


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
