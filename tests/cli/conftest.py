import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from teamgraph.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A user's folder, with their teams in it."""
    shutil.copy(Path(__file__).with_name("desks.py"), tmp_path)
    monkeypatch.chdir(tmp_path)
    # The command line sets it for the teams that it loads.
    monkeypatch.setenv("TEAMGRAPH_MODEL", "")
    return tmp_path


@pytest.fixture
def teamgraph(capsys):
    def command(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Outcome(ended.value.code, *capsys.readouterr())

    return command
