import pytest

from teamgraph.models.local import LocalModel
from tests.models.hub_server import serving
from tests.models.local import tiny_llama


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serving(monkeypatch, tmp_path) as hub:
        hub.repositories["acme/tiny"] = tiny_llama.repository()
        yield hub


@pytest.fixture
def tiny_gguf(hub, tmp_path):
    LocalModel(source="acme/tiny").load()
    [path] = tmp_path.rglob("*.gguf")
    return path
