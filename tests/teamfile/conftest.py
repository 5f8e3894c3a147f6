import sys
from textwrap import dedent

import pytest

from teamgraph import load_team


@pytest.fixture(autouse=True)
def own_imports(monkeypatch, tmp_path):
    """A test's modules must not be found by the next."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def load(write):
    """Load a team file, with `code` beside it as parts.py."""

    def load(text, code=""):
        write("parts.py", code)
        return load_team(write("team.yaml", text))

    return load
