import pytest

from benchmarks.fleet.rig import Rig
from tests.serve.servers import TEAM, Client


@pytest.fixture
def rig(postgres, temporal, tmp_path):
    with Rig(postgres, temporal, tmp_path, TEAM) as made:
        yield made


@pytest.fixture(scope="module")
def fleet(postgres, temporal, tmp_path_factory):
    """Two servers and one worker with two slots, which tests share since they take seconds to start."""
    with Rig(postgres, temporal, tmp_path_factory.mktemp("fleet"), TEAM) as made:
        options = ["--port", "0", "--calls", "20", "--ceiling", '{"calls": 50}', "--running", "20", "--queued", "0"]
        servers = [made.start("serve", *options) for _ in range(2)]
        made.workers(1, "--running", "2")
        with Client(made.url(servers[0]), made.folder) as one, Client(made.url(servers[1]), made.folder) as other:
            yield made, one, other
