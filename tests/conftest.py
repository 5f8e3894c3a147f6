import os

import pytest


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path_factory):
    """Keep the developer's keys, settings and caches out of the tests."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL", "_API_BASE")) or name == "TEAMGRAPH_MODEL":
            monkeypatch.delenv(name)
    monkeypatch.setenv("TEAMGRAPH_STORE", str(tmp_path_factory.mktemp("data") / "runs.db"))
    # Real models keep the usual cache, so that they are fetched once and not once per test.
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("TEAMGRAPH_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(params=["memory", "sqlite"])
def store(request, tmp_path):
    return tmp_path / "runs.db" if request.param == "sqlite" else None
