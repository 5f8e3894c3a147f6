import json
import os
import secrets
import subprocess
import sys

import pytest


def test_runs_are_listed_traced_and_deleted(teamgraph):
    run = json.loads(teamgraph("run", "A question.", "--team", "desks.py:report", "--json").out)["id"]
    assert all(part in teamgraph("runs").out for part in (run, "done", "A question."))
    assert "writer [1]: Do it. → The 报告." in teamgraph("trace").out
    assert teamgraph("delete", run).status == 0
    assert teamgraph("runs", "--json").out.strip() == "[]"
    assert teamgraph("trace", run).status == 2


def test_a_cancelled_run_is_not_resumed(teamgraph, folder):
    run = json.loads(teamgraph("run", "Go.", "--team", "desks.py:paying", "--json").out)["id"]
    assert "cancelled" in teamgraph("cancel", run).err
    assert "cancelled" in teamgraph("resume", run).err
    assert not (folder / "paid.txt").exists()


def test_the_start_of_an_id_names_a_run_except_for_what_cannot_be_undone(teamgraph, monkeypatch, store):
    if store:
        monkeypatch.setenv("TEAMGRAPH_STORE", str(store))
    token_hex = secrets.token_hex
    for run in (ids := ["262b00000000", "262c00000000"]):
        monkeypatch.setattr(secrets, "token_hex", lambda size, run=run: run if size == 6 else token_hex(size))
        teamgraph("run", "Go.", "--team", "desks.py:report", "--calls", "1")
    assert json.loads(teamgraph("trace", "262b", "--json").out)["id"] == ids[0]
    assert teamgraph("trace", "262b", "--beside", "262c").status == 0
    assert teamgraph("resume", "262c", "--calls", "5").out == "The 报告.\n"
    assert f"{ids[1]}, {ids[0]}. Give more" in teamgraph("trace", "262").err
    assert all("has no run" in teamgraph("trace", start).err for start in ("", "%", "62b"))
    assert all(f"start of {ids[0]}" in teamgraph(command, "262b").err for command in ("delete", "cancel"))
    assert "paused" in teamgraph("runs").out


def test_search_shows_where_a_passage_stands(teamgraph, folder):
    (folder / "notes.md").write_text("# Desks\n## Desks\nDesks are cleaned on Fridays.\n")
    assert "notes.md, line 3 (Desks)" in teamgraph("search", "cleaned", "--docs", "notes.md").out
    assert teamgraph("search", "zebra", "--docs", "notes.md", "--json").out.strip() == "[]"


def test_draw(teamgraph):
    assert "writer" in teamgraph("draw", "--team", "desks.py:report").out
    assert teamgraph("draw", "--team", "desks.py:report", "--format", "mermaid").out.startswith("flowchart")


@pytest.mark.parametrize("command", ["--help", "runs", "trace"])
def test_reading_a_store_imports_no_langchain(teamgraph, command):
    teamgraph("run", "Go.", "--team", "desks.py:report")
    ran = subprocess.run([sys.executable, "-Ximporttime", "-m", "teamgraph", command], capture_output=True, text=True)
    assert ran.returncode == 0
    assert "teamgraph.cli" in ran.stderr
    assert "langchain" not in ran.stderr
    assert "langgraph" not in ran.stderr


def test_a_chinese_query_works_in_an_ascii_locale(folder):
    (folder / "notes.md").write_text("培训预算是八千元。", encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "teamgraph", "search", "培训", "--docs", "notes.md"]
    assert "八千元" in subprocess.run(command, env=ascii_only, capture_output=True).stdout.decode()
