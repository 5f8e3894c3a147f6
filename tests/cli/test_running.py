import io
import json
import shlex
import subprocess
import sys

import pytest

from teamgraph.testing import ScriptedModel


def resume_command(outcome):
    return shlex.split(outcome.err.rpartition("To go on: teamgraph ")[2])


def test_the_answer_goes_to_standard_output_and_progress_to_standard_error(teamgraph):
    ran = teamgraph("run", "Go.", "--team", "desks.py:report")
    assert (ran.status, ran.out) == (0, "The 报告.\n")
    assert "delegates to writer: Only one fits." in ran.err
    assert "Done: 2 model calls" in ran.err
    assert "\x1b" not in ran.err


def test_json_and_a_file(teamgraph, folder):
    ran = teamgraph("run", "Go.", "--team", "desks.py:report", "--json", "-o", "report.md")
    printed = json.loads(ran.out)
    assert {"id", "status", "answer", "usage", "pending", "sources"} <= printed.keys()
    assert (printed["status"], printed["usage"]["calls"]) == ("done", 2)
    assert (folder / "report.md").read_text(encoding="utf-8") == "The 报告.\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Go."], "Pass --docs FOLDER"),
        (["Go.", "--docs", "nowhere"], "nowhere"),
        ([" ", "--team", "desks.py:report"], "The task is empty"),
        (["Go.", "--team", "desks.py:nobody"], "nobody"),
        (["Go.", "--team", "missing.yaml"], "missing.yaml"),
        (["Go.", "--team", "desks.py:report", "-o", "no/such.md"], "its folder is missing"),
        (["Go.", "--team", "desks.py:report", "--state", "[1]"], "JSON object"),
        (["Go.", "--team", "desks.py:report", "--calls", "-1"], "calls"),
        (["Go.", "--docs", "desks.md", "--model", "deepseek:deepseek-flash"], "DEEPSEEK_API_KEY"),
    ],
)
def test_a_mistake_gets_one_line(teamgraph, folder, arguments, message):
    (folder / "desks.md").write_text("Desks are cleaned on Fridays.")
    ran = teamgraph("run", *arguments)
    assert (ran.status, ran.out) == (2, "")
    (line,) = ran.err.splitlines()
    assert message in line


def test_an_approval_exits_3_and_the_printed_command_goes_on(teamgraph, folder):
    paused = teamgraph("run", "Go.", "--team", "desks.py:paying", "--store", "my runs.db")
    assert paused.status == 3
    assert not (folder / "paid.txt").exists()
    done = teamgraph(*resume_command(paused))
    assert (done.status, done.out) == (0, "Paid 20.\n")
    assert teamgraph(*resume_command(paused)).status == 2
    assert (folder / "paid.txt").read_text() == "20\n"


@pytest.mark.parametrize(
    ("team", "option", "value", "answer"),
    [("paying", "--edit", '{"amount": 5}', "Paid 5."), ("paying", "--reject", "Too much", "Too much"),
     ("asking", "--reply", "Sam", "Hello, Sam.")],
)  # fmt: skip
def test_other_decisions(teamgraph, team, option, value, answer):
    (pending,) = json.loads(teamgraph("run", "Go.", "--team", f"desks.py:{team}", "--json").out)["pending"]
    assert answer in teamgraph("resume", option, f"{pending['id']}={value}").out


def test_a_spent_budget_is_resumed_with_a_larger_one(teamgraph):
    paused = teamgraph("run", "Go.", "--team", "desks.py:report", "--calls", "1")
    assert (paused.status, resume_command(paused)[-2:]) == (3, ["--calls", "2"])
    assert teamgraph(*resume_command(paused)).out == "The 报告.\n"


def test_a_failure_exits_1_and_is_resumed_once_mended(teamgraph, folder):
    failed = teamgraph("run", "Go.", "--team", "desks.py:fragile")
    assert (failed.status, failed.out) == (1, "")
    assert "needed.txt" in failed.err
    assert "Traceback" not in failed.err
    (folder / "needed.txt").write_text("Here.")
    assert teamgraph("resume").out == "Here.\n"


def test_resume_remembers_the_team_in_another_process_and_folder(teamgraph, folder, tmp_path_factory):
    paused = teamgraph("run", "Go.", "--team", "desks.py:paying")
    command = [sys.executable, "-m", "teamgraph", *resume_command(paused)]
    done = subprocess.run(command, cwd=tmp_path_factory.mktemp("elsewhere"), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "Paid 20.\n"), done.stderr
    assert (folder / "paid.txt").exists()


def test_chat_keeps_a_thread_that_run_can_continue(teamgraph, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("One.\n\nTwo.\n/exit\nNever.\n"))
    assert teamgraph("chat", "--team", "desks.py:counting", "--thread", "t").out == "Turn 1.\nTurn 2.\n"
    assert teamgraph("run", "Three.", "--team", "desks.py:counting", "--thread", "t").out == "Turn 3.\n"


@pytest.mark.parametrize("word", ["exit", "Quit"])
def test_a_plain_exit_leaves_the_chat(teamgraph, monkeypatch, word):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"Exit where?\n{word}\nNever.\n"))
    assert teamgraph("chat", "--team", "desks.py:counting").out == "Turn 1.\n"


@pytest.mark.parametrize(
    ("options", "variable", "notices"),
    [
        ("--team desks.py:unnamed", "", 1),
        ("--team desks.py:unnamed", "local", 0),
        ("--team desks.py:unnamed --model local", "", 0),
        ("--team desks.py:local", "", 0),
        ("--team desks.py:counting", "", 0),
        ("--docs desks.md", "", 0),
    ],
)
def test_an_own_team_on_the_default_model_is_told_once_that_it_is_small(
    teamgraph, folder, monkeypatch, options, variable, notices
):
    (folder / "desks.md").write_text("Desks are cleaned on Fridays.")
    monkeypatch.setattr("teamgraph.models.local.local_model", lambda source: ScriptedModel(lambda request: "Fine."))
    monkeypatch.setenv("TEAMGRAPH_MODEL", variable)
    monkeypatch.setattr(sys, "stdin", io.StringIO("One.\nTwo.\n"))
    ran = teamgraph("chat", *options.split())
    assert (ran.status, ran.err.count("small and slow")) == (0, notices)


def test_no_store_writes_nothing(teamgraph, folder, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_STORE", str(folder / "data" / "runs.db"))
    assert teamgraph("run", "Go.", "--team", "desks.py:report", "--no-store").status == 0
    assert not (folder / "data").exists()


@pytest.mark.parametrize(
    ("words", "option", "advice"),
    [
        *((words, "--docs", "in one folder") for words in ("run Go.", "search desks", "chat", "eval cases.csv")),
        *((words, "--team", "teamgraph eval") for words in ("run Go.", "resume", "draw", "worker")),
    ],
)
def test_a_second_folder_or_team_does_not_replace_the_first(teamgraph, words, option, advice):
    ran = teamgraph(*words.split(), option, "a", f"{option}=b")
    assert (ran.status, ran.out) == (2, "")
    assert advice in ran.err
