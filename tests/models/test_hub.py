import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from teamgraph.errors import ModelError
from teamgraph.models.hub import prepared
from tests.models.hub_server import serving

WEIGHTS = random.Random(0).randbytes(400_000)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serving(monkeypatch, tmp_path) as hub:
        hub.repositories["acme/tiny"] = {"weights.bin": WEIGHTS, "notes/extra.txt": b"extra"}
        yield hub


def fetch() -> bytes:
    return (prepared("acme/tiny", ["weights.bin"]) / "weights.bin").read_bytes()


def fetch_in_another_process() -> subprocess.Popen:
    code = "from teamgraph.models.hub import prepared; print(prepared('acme/tiny', ['weights.bin']))"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", code], text=True, **pipes)


def test_only_the_first_use_needs_the_network(hub, capsys):
    assert fetch() == WEIGHTS
    assert "Downloading acme/tiny: 100%" in capsys.readouterr().err
    hub.repositories.clear()
    assert fetch() == WEIGHTS
    assert hub.downloads == [("weights.bin", 0)]


def test_only_the_converted_file_is_kept(hub, tmp_path):
    def shout(files, target):
        target.write_bytes(files["notes/extra.txt"].read_bytes().upper())

    path = prepared("acme/tiny", lambda listing: [name for name in listing if name.endswith(".txt")], shout)
    assert path.read_bytes() == b"EXTRA"
    assert [file for file in tmp_path.rglob("*") if file.is_file() and file.stat().st_size] == [path]


def test_broken_download_goes_on_where_it_stopped(hub):
    hub.break_after = 150_000
    with pytest.raises(ModelError, match="Check the connection"):
        fetch()
    hub.break_after = None
    assert fetch() == WEIGHTS
    assert hub.downloads[-1] == ("weights.bin", 150_000)


def test_damaged_download_is_never_used(hub):
    hub.damaged = True
    with pytest.raises(ModelError, match="damaged"):
        fetch()
    hub.damaged = False
    assert fetch() == WEIGHTS


def test_interrupted_conversion_is_redone_without_a_new_download(hub):
    def convert(files, target):
        target.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepared("acme/tiny", ["weights.bin"], convert)
    assert fetch() == WEIGHTS
    assert len(hub.downloads) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_run_ended_during_a_download_does_not_hinder_the_next(hub, ending):
    hub.flowing.clear()
    first = fetch_in_another_process()
    assert hub.stalled.wait(60)
    first.send_signal(getattr(signal, ending))
    first.communicate(timeout=60)
    hub.flowing.set()
    assert fetch() == WEIGHTS


def test_two_first_runs_at_once_share_one_download(hub):
    hub.flowing.clear()
    first = fetch_in_another_process()
    assert hub.stalled.wait(60)
    second = fetch_in_another_process()
    assert "Waiting for another run" in second.stderr.readline()
    hub.flowing.set()
    for run in (first, second):
        assert Path(run.communicate(timeout=60)[0].strip(), "weights.bin").read_bytes() == WEIGHTS
    assert len(hub.downloads) == 1


@pytest.mark.parametrize(
    ("repository", "file", "message"),
    [("acme/tyni", "weights.bin", "has no model acme/tyni"), ("acme/tiny", "w.bin", "has no file w.bin")],
)
def test_what_is_missing_is_named(hub, repository, file, message):
    with pytest.raises(ModelError, match=message):
        prepared(repository, [file])


def test_unusable_cache_folder_names_the_setting(hub, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TEAMGRAPH_CACHE", str(tmp_path / "file"))
    with pytest.raises(ModelError, match="TEAMGRAPH_CACHE"):
        fetch()
