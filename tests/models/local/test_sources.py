import pytest
from langchain_core.language_models import FakeListChatModel

from teamgraph.errors import ModelError, UsageError
from teamgraph.models.local import LocalModel, is_local, is_small, local_model
from teamgraph.models.schema_tools import SchemaTools
from tests.models.local import tiny_llama


def runs(source):
    return local_model(source).invoke("Hi", max_tokens=2).response_metadata["model_name"] == source


def test_safetensors_are_fetched_at_the_first_call_and_not_before(hub):
    local_model("acme/tiny").bind_tools([{"name": "rest"}])
    assert hub.downloads == []
    assert runs("acme/tiny")


def test_gguf_file_runs(tiny_gguf, tmp_path):
    copy = tmp_path / "模型 one.gguf"
    copy.write_bytes(tiny_gguf.read_bytes())
    assert runs(str(copy))


@pytest.mark.parametrize(
    ("choice", "file"), [("", "t-Q4_K_M.gguf"), (":q8_0", "t-Q8_0.gguf"), ("/t-F16.gguf", "t-F16.gguf")]
)
def test_one_file_of_a_gguf_repository_is_fetched(hub, tiny_gguf, choice, file):
    names = ["mmproj-Q4_K_M.gguf", "t-F16.gguf", "t-Q4_K_M.gguf", "t-Q8_0.gguf"]
    hub.repositories["acme/t-GGUF"] = dict.fromkeys(names, tiny_gguf.read_bytes())
    hub.downloads.clear()
    assert runs(f"acme/t-GGUF{choice}")
    assert hub.downloads == [(file, 0)]


def test_missing_quantisation_lists_the_files(hub):
    hub.repositories["acme/t-GGUF"] = {"t-Q8_0.gguf": b"GGUF"}
    with pytest.raises(ModelError, match=r"has no Q2_K model.*t-Q8_0\.gguf"):
        runs("acme/t-GGUF:Q2_K")


def test_other_architecture_is_refused_before_its_weights_are_fetched(hub):
    hub.repositories["acme/other"] = tiny_llama.repository(model_type="mamba")
    with pytest.raises(ModelError, match="its architecture is mamba"):
        runs("acme/other")
    assert "model.safetensors" not in dict(hub.downloads)


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ("absent.gguf", "does not exist"),
        ("", "does not exist"),
        (".", "is a folder"),
        ("a.txt", "not a GGUF"),
    ],
)
def test_wrong_source_is_reported_at_once(monkeypatch, tmp_path, source, problem):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("notes")
    with pytest.raises(UsageError, match=problem):
        local_model(source)


def test_truncated_file_gives_the_cause(tiny_gguf, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(tiny_gguf.read_bytes()[:-5000])
    with pytest.raises(ModelError, match=r"Cannot load .*cut\.gguf.*corrupted or incomplete"):
        runs(str(tmp_path / "cut.gguf"))


@pytest.mark.parametrize(
    ("source", "small"),
    [(None, True), ("acme/m-360M", True), ("acme/m-8B-GGUF:Q4_K_M", False), ("acme/m-30B-A2B", False)],
)
def test_size_in_the_name_needs_no_download(hub, source, small):
    assert is_small(local_model(source)) is small


def test_size_is_otherwise_read_from_the_model(hub):
    assert is_small(local_model("acme/tiny"))


def test_local_model_is_known_through_its_wrappers():
    assert is_local(SchemaTools(model=LocalModel()).bind_tools([{"name": "rest"}]))
    assert not is_local(FakeListChatModel(responses=[]))
    assert not is_small(FakeListChatModel(responses=[]))
