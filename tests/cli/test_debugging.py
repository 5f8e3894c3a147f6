import json

from tests.cli.test_running import resume_command


def started(teamgraph, team):
    return json.loads(teamgraph("run", "Go.", "--team", f"desks.py:{team}", "--json").out)["id"]


def test_trace_shows_the_latest_run_one_call_or_json(teamgraph):
    run = started(teamgraph, "report")
    assert all(
        part in teamgraph("trace").out for part in ("Only one fits.", "TOKENS IN", "Critical path", "No findings.")
    )
    printed = json.loads(teamgraph("trace", run, "--json").out)
    number = printed["critical_path"][-1]
    assert "Your task: Do it." in teamgraph("trace", "--call", number).out
    assert json.loads(teamgraph("trace", "--call", number, "--json").out)["reply"]["content"] == "The 报告."
    assert teamgraph("trace", "--call", 1).status == 2


def test_trace_gives_findings_and_saves_a_recording(teamgraph, folder):
    started(teamgraph, "guessing")
    assert "- tools not used (#2): guesser answered without using pay." in teamgraph("trace").out
    assert teamgraph("trace", "--record", "run.yaml").status == 0
    assert "content: It is paid." in (folder / "run.yaml").read_text()


def test_replay_shows_the_two_runs_side_by_side(teamgraph):
    run = started(teamgraph, "report")
    tried = teamgraph("replay", "--result", "1=[red]Other[/red]\x1b[2J")
    assert tried.status == 0
    assert tried.out.splitlines()[-1].split() == ["Answer", "The", "报告.", r"[red]Other[/red]\x1b[2J"]
    changed = json.loads(teamgraph("replay", run, "--member", "writer", "--instructions", "Rhyme.", "--json").out)
    assert changed["usage"]["calls"] == 1
    assert changed["id"] in teamgraph("trace", run, "--beside", changed["id"]).out
    assert teamgraph("replay", run, "--route", "1").status == 2


def test_a_replay_does_not_pay_twice_and_a_live_call_waits_for_approval(teamgraph, folder):
    teamgraph(*resume_command(teamgraph("run", "Go.", "--team", "desks.py:paying")))
    assert teamgraph("replay", "--member", "clerk", "--instructions", "Be kind.").status == 0
    paused = teamgraph("replay", "--live", "pay")
    assert (paused.status, (folder / "paid.txt").read_text()) == (3, "20\n")
    assert teamgraph(*resume_command(paused)).out == "Paid 20.\n"
