import pytest

from teamgraph.serve import Limits, create_app
from tests.serve.servers import TOKEN, in_process
from tests.serve.teams import build


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A client of one `teamgraph serve` process, which tests share since it takes seconds to start."""
    with in_process(tmp_path_factory.mktemp("office"), "--calls", "20", "--ceiling", '{"calls": 50}') as client:
        yield client


@pytest.fixture
def office_app(tmp_path, monkeypatch):
    """Makes apps on one store."""
    monkeypatch.chdir(tmp_path)

    def make(member=None, **settings):
        usual = {"store": "runs.db", "token": TOKEN, "limits": Limits(grace=0)}
        return create_app(member or build(), **usual | settings)

    return make
