import csv
import json
import os
import signal
import subprocess
import sys

import pytest

from tests.providers.conftest import server  # noqa: F401

SHOP = "--team", "tests.insight.evaluation.shop:team"
TERMINAL = {"TERM": "xterm"}


@pytest.fixture(autouse=True)
def cases(folder):
    rows = "".join(f"invoice {number},billing,{min(number * 2, 14)}\n" for number in range(1, 11))
    (folder / "cases.csv").write_text(f"task,route,answer\n{rows}")


@pytest.mark.parametrize(("threshold", "status"), [(None, 0), ("0.7", 0), ("70%", 0), ("71%", 1)])
def test_only_a_missed_threshold_fails(teamgraph, threshold, status):
    ran = teamgraph("eval", "cases.csv", *SHOP, *(["--threshold", threshold] if threshold else []))
    assert ran.status == status
    assert "7/10" in ran.out
    assert 'line 9 "invoice 8": the answer "16 euros due." lacks "14"' in ran.out
    assert "100%" in ran.err


def test_a_comparison_as_json_and_as_a_sheet(teamgraph, folder):
    report = json.loads(teamgraph("eval", "cases.csv", *SHOP, "--compare", "--json", "-o", "runs.csv").out)
    assert [score["team"] for score in report["scores"]] == ["supervisor", "network", "single agent"]
    assert "do not show that a team is needed" in report["verdict"]
    rows = list(csv.DictReader((folder / "runs.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["passed"] for row in rows] == ["True"] * 21 + ["False"] * 9


def test_named_teams_a_check_and_kept_runs(teamgraph, folder):
    (folder / "one.yaml").write_text("- task: Go.")
    (folder / "judge.py").write_text("def is_turn(result):\n    return 'Turn' in result.answer\n")
    teams = "--team", "old=desks.py:report", "--team", "desks.py:counting"
    ran = teamgraph("eval", "one.yaml", *teams, "--check", "judge.py:is_turn", "--store", "kept.db", "--json")
    old, new = json.loads(ran.out)["trials"]
    assert [(each["team"], each["passed"]) for each in (old, new)] == [("old", False), ("counter", True)]
    assert "writer" in teamgraph("trace", old["run"], "--store", "kept.db").out


def test_a_payment_is_named_and_not_made(teamgraph, folder):
    (folder / "one.yaml").write_text("- {task: Pay., answer: Paid}")
    assert "paused: clerk needs approval for pay" in teamgraph("eval", "one.yaml", "--team", "desks.py:paying").out
    assert not (folder / "paid.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--threshold", "90"], "such as 90%"),
        (["--threshold", "nan"], "such as 90%"),
        (["-o", "cases.csv"], "overwrite the cases"),
        (["-o", "runs.xlsx"], ".json or .csv"),
        (["-o", "missing/runs.csv"], "folder is missing"),
        (SHOP, "same name"),
    ],
)
def test_wrong_usage_is_found_before_any_run(teamgraph, arguments, words):
    ran = teamgraph("eval", "cases.csv", *SHOP, *arguments)
    assert (ran.status, words in ran.err, "Evaluating" in ran.err) == (2, True, False)


def test_a_wrong_key_fails_at_once_and_spares_an_earlier_export(teamgraph, folder, server):  # noqa: F811
    server.authorization = "another key"
    (folder / "team.yaml").write_text("agent: billing")
    (folder / "runs.json").write_text("earlier")
    ran = teamgraph("eval", "cases.csv", "--team", "team.yaml", "--model", "deepseek:deepseek-flash", "-o", "runs.json")
    assert (ran.status, len(server.exchanges), (folder / "runs.json").read_text()) == (1, 1, "earlier")
    assert "DEEPSEEK_API_KEY" in ran.err


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a POSIX signal.")
def test_ctrl_c_keeps_what_was_measured_and_compares_like_with_like(folder):
    (folder / "three.yaml").write_text("[{task: a, answer: a}, {task: b, answer: b}, {task: c, answer: c}]")
    (folder / "pair.py").write_text(
        "import signal, time\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def quick(task): return task\n"
        "def stuck(task):\n"
        "    if task == 'c':\n"
        "        print('stuck', flush=True)\n"
        "        time.sleep(600)\n"
        "    return task\n"
    )
    command = "eval three.yaml --team pair.py:quick --team pair.py:stuck --concurrency 1 -o runs.json"
    with subprocess.Popen([sys.executable, "-m", "teamgraph", *command.split()], stdout=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"stuck\n"
        child.send_signal(signal.SIGINT)
        shown = child.stdout.read().decode()
    report = json.loads((folder / "runs.json").read_text())
    assert (child.returncode, report["passed"], len(report["trials"])) == (130, False, 5)
    assert [score["runs"] for score in report["scores"]] == [2, 2]
    assert "Stopped after 5 of 6 runs" in shown


def test_a_terminal_gets_a_bar_and_none_of_a_models_escapes(folder):
    pexpect = pytest.importorskip("pexpect")
    (folder / "one.yaml").write_text("- {task: Go., answer: other}")
    command = ["-m", "teamgraph", "eval", "one.yaml", "--team", "desks.py:noisy"]
    with pexpect.spawn(sys.executable, command, encoding="utf-8", timeout=120, env=os.environ | TERMINAL) as child:
        shown = child.read()
    assert "━" in shown
    assert r"\x1b]0;title\x07[bold]plain[/bold]" in shown
    assert "\x1b]0;" not in shown
