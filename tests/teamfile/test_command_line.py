import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from teamgraph import Store, load_team
from teamgraph.cli import main
from teamgraph.teamfile import json_schema
from teamgraph.testing import ScriptedModel, call, handoff
from tests.providers.conftest import server  # noqa: F401

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*.yaml"))


def teamgraph(*arguments):
    return subprocess.run([sys.executable, "-m", "teamgraph", *arguments], capture_output=True, encoding="utf-8")


def test_the_published_schema_is_current():
    published = (ROOT / "docs/team.schema.json").read_text(encoding="utf-8")
    assert json.loads(teamgraph("schema").stdout) == json.loads(published), "teamgraph schema > docs/team.schema.json"


def test_run_answers_with_the_team_in_a_file(write):
    write("parts.py", "from teamgraph.testing import ScriptedModel\nmodel = ScriptedModel(['初稿', '定稿'])")
    path = write("team.yaml", "{workflow: 写作, model: {import: 'parts:model'}, stages: [agent: 写手, agent: 编辑]}")
    done = teamgraph("run", "写一句话。", "--team", path)
    assert (done.returncode, done.stdout) == (0, "定稿\n")


def test_draw_needs_no_key(write):
    done = teamgraph("draw", "--team", write("team.yaml", "agent: 写手\nmodel: openai:gpt-4o"))
    assert (done.returncode, done.stdout, done.stderr) == (0, "写手 (agent)\n", "")


def test_a_mistake_is_one_line_and_wrong_usage(write):
    done = teamgraph("draw", "--team", write("team.yaml", "agent: a\ntool: [web]"))
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r'Error: .*team.yaml, line 2: .*Did you mean "tools"\?.*\n', done.stderr)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_examples_fit_the_schema_and_run(path):
    jsonschema.validate(yaml.safe_load(path.read_bytes()), json_schema())
    team = load_team(path)
    team.model = ScriptedModel(lambda request: handoff("END") if "END" in str(request.tools) else "Fine.")
    assert team.run("Go.").status == "done"


@pytest.mark.parametrize("text", ["agent: a\ntool: [web]", "supervisor: s", "agent: a\nshare: all"])
def test_the_schema_shows_editors_a_mistake(text):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(text), json_schema())


def test_the_documented_files_load_and_fit_the_schema(load, write):
    write("handbook/leave.md", "Staff get 27 days of leave.")
    page = (ROOT / "docs/team-files.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(# tools.py\n.*?)```", page, re.DOTALL)
    write("tools.py", code)
    files = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert files
    for text in files:
        jsonschema.validate(yaml.safe_load(text), json_schema())
        load(text)


def test_a_replay_that_names_the_team_keeps_the_runs_model_and_can_search_anew(server, tmp_path, monkeypatch):  # noqa: F811
    def command(*words):
        monkeypatch.setenv("TEAMGRAPH_MODEL", "unknown:model")  # Each time, since a command sets it.
        with pytest.raises(SystemExit) as ended:
            main([*words, "--team", "reader.yaml"])
        return ended.value.code

    monkeypatch.chdir(tmp_path)
    (tmp_path / "note.md").write_text("Leave is 25 days.")
    (tmp_path / "reader.yaml").write_text("agent: reader\ntools:\n  - documents: note.md")
    server.script = lambda asked: (
        asked.last.text if asked.last.type == "tool" else call("search_documents", query="leave")
    )
    assert command("run", "Go.", "--model", "deepseek:deepseek-flash") == 0
    (tmp_path / "note.md").write_text("Leave is 30 days.")
    assert command("replay", "--live", "search_documents") == 0
    store = Store(os.environ["TEAMGRAPH_STORE"])
    assert "30 days" in store.result(store.runs()[0].id).answer
