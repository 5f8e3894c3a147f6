import os
import secrets
import signal

import pytest


def pytest_configure():
    """A shell's background job ignores Ctrl-C, as would its children, and several tests press it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path_factory):
    """Keep the developer's keys, settings and caches out of the tests."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL", "_API_BASE")) or name.startswith(("TEAMGRAPH_MODEL", "TEMPORAL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TEAMGRAPH_STORE", str(tmp_path_factory.mktemp("data") / "runs.db"))
    # Real models keep the usual cache, so that they are fetched once and not once per test.
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("TEAMGRAPH_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there would hide a test."""
    report = yield
    if report.skipped and os.environ.get("TEAMGRAPH_CI") == "1":
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


def _running(name):
    services = pytest.importorskip("benchmarks.services")
    try:
        return getattr(services, name)()
    except services.NotInstalled as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def postgres():
    with _running("Postgres") as server:
        yield server


@pytest.fixture(scope="session")
def temporal():
    with _running("Temporal") as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return f"{postgres.url}?schema=test_{secrets.token_hex(4)}"


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return tmp_path / "runs.db" if request.param == "sqlite" else None
