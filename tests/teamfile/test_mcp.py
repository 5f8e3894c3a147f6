import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from teamgraph import UsageError, Workflow
from teamgraph.teams import drawing
from teamgraph.testing import call
from tests.teamfile.casting import cast, echo

SERVER = str(Path(__file__).with_name("server.py"))
STDIO = {"command": sys.executable, "args": [SERVER], "env": {"TOKEN": "${SUMS_TOKEN}"}}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("SUMS_TOKEN", "open-sesame")


@pytest.fixture(scope="module")
def http():
    with subprocess.Popen([sys.executable, SERVER, "http"], stdout=subprocess.PIPE, text=True) as process:
        try:
            port = int(process.stdout.readline())
            yield {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Token": "${SUMS_TOKEN}"}}
        finally:
            process.kill()


@pytest.fixture(params=["stdio", "http"])
def server(request):
    return STDIO if request.param == "stdio" else request.getfixturevalue("http")


def agent(server, more=""):
    return f"agent: a\ntools:\n  - mcp: {json.dumps(server)}\n{more}"


def python(code, **settings):
    return {"command": sys.executable, "args": ["-c", code], **settings}


def used(team, tool, **args):
    cast(team, a=[call(tool, **args), echo])
    return team.run("Go.").answer


def test_a_server_serves_a_team_in_sync_runs_and_on_any_event_loop(load, server):
    team = load(f"workflow: w\nstages:\n  - agent: a\n    tools: [mcp: {json.dumps(server)}]")
    sent = cast(team, a=lambda request: echo(request) if request.last.type == "tool" else call("add", a=2, b=3))

    async def together():
        return [each.answer for each in await asyncio.gather(*(team.arun("Go.") for _ in range(3)))]

    assert asyncio.run(together()) == ["5"] * 3
    assert team.run("Go.").answer == "5"
    assert asyncio.run(together()) == ["5"] * 3
    assert team.graph.invoke({"messages": ["Go."]})["messages"][-1].text == "5"
    assert sent["a"][0].tools["add"]["description"] == "Adds two numbers."
    assert "Out of stock." in used(team, "refuse")
    assert used(team, "token") == "${SUMS_TOKEN} has 11 characters"


def test_tools_are_chosen_prefixed_and_approved(load, http, tmp_path):
    text, store = agent(http, "    only: [add]\n    prefix: sums_\napprove: [sums_add]"), tmp_path / "runs.db"
    sent = cast(team := load(text), a=call("sums_add", a=1, b=1))
    paused = team.run("Go.", store=store)
    assert list(sent["a"][0].tools) == ["sums_add"]
    cast(unguarded := load(text.rpartition("\n")[0]), a=echo)
    with pytest.raises(UsageError, match="approval for sums_add"):
        unguarded.resume(paused.id, paused.pending[0].approve(), store=store)
    cast(team := load(text), a=echo)
    assert team.resume(paused.id, paused.pending[0].edit({"b": 9}), store=store).answer.startswith("10")


def test_a_servers_question_pauses_the_run(load, http):
    cast(team := load(agent(http)), a=[call("greet"), echo])
    paused = team.run("Go.")
    assert "Who are you?" in str(paused.pending[0])
    answer = {"responses": {"who": {"action": "accept", "content": {"name": "Ann"}}}}
    assert team.resume(paused.id, paused.pending[0].reply(answer)).answer == "Hello, Ann."


def test_an_agent_that_a_function_calls_connects_too(load, http):
    cast(helper := load(agent(http)), a=[call("add", a=4, b=4), echo])

    async def ask(task):
        return await helper.as_tool().ainvoke({"task": task})

    assert Workflow([ask]).run("Go.").answer == "8"


def test_agents_share_a_server_and_one_that_died_is_started_again(load):
    tools = f"tools: [mcp: {json.dumps(STDIO)}]"
    team = load(f"workflow: w\nstages:\n  - parallel: [{{agent: a, {tools}}}, {{agent: b, {tools}}}]")

    def processes(tool):
        cast(team, a=[call(tool), echo], b=[call("process_id"), echo])
        return set(team.run("Go.").answer.split("\n\n"))

    (before,) = processes("process_id")
    processes("crash")
    (after,) = processes("process_id")
    assert int(after) != int(before)


@pytest.mark.skipif(os.name == "nt", reason="Signal 0 asks whether a process lives only on POSIX.")
def test_the_server_ends_with_the_command(write):
    script = "lambda request: request.last.text if request.last.type == 'tool' else call('process_id')"
    write("parts.py", f"from teamgraph.testing import *\nmodel = ScriptedModel({script})")
    path = write("team.yaml", agent(STDIO, "model: {import: 'parts:model'}"))
    done = subprocess.run([sys.executable, "-m", "teamgraph", "run", "Go.", "--team", path], capture_output=True)
    assert (done.returncode, b"Warning" in done.stderr) == (0, False), done.stderr
    with pytest.raises(ProcessLookupError):
        os.kill(int(done.stdout), 0)


def test_loading_and_drawing_start_no_server_and_need_no_token(load, tmp_path, monkeypatch):
    monkeypatch.delenv("SUMS_TOKEN")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        host = f"127.0.0.1:{listener.getsockname()[1]}"
        remote = {"url": f"http://me:hush@{host}/mcp?key=hush", "headers": {"X-Token": "${SUMS_TOKEN}"}}
        team = load(agent(python("open('started', 'w')"), f"  - mcp: {json.dumps(remote)}\napprove: [pay]"))
        picture = drawing.text(team)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert f"MCP {host}\n  needs approval: pay" in picture
    assert not (tmp_path / "started").exists()


def failure(team):
    sent = cast(team, a="Never asked.")
    with pytest.raises(UsageError) as raised:
        team.run("Go.")
    assert not sent
    return str(raised.value)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ({"command": "no-such-program"}, 'Check "command"'),
        (python("raise SystemExit('No licence ' + 'found.')"), "Its log ends:\n  No licence found."),
        (python("import sys; sys.stdin.read()", timeout=0.2), "did not answer within 0.2 seconds"),
        (
            python("pass", env={"X": "${UNSET_NAME}"}),
            "UNSET_NAME is not set",
        ),
        (python("import os; exit('Bad ' + os.environ['T'])", env={"T": "${SUMS_TOKEN}"}), "Bad ${SUMS_TOKEN}"),
        ({"url": "sums/mcp"}, "should start with http://"),
    ],
)
def test_a_server_that_does_not_start_stops_the_run_with_line_and_cause(load, broken, cause):
    message = failure(load(agent(broken)))
    assert "team.yaml, line 3: " in message
    assert cause in message


def test_an_address_without_a_server_says_what_to_check(load, http):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for url in f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp", http["url"] + "/wrong":
            assert 'Check "url"' in failure(load(agent({"url": url, "timeout": 20})))


@pytest.mark.parametrize(
    ("more", "fix"),
    [("    only: [ad]", 'Did you mean "add"?'), ("approve: [ad]", 'Did you mean "add"?'), ("  - agent: add", "prefix")],
)
def test_names_are_checked_against_the_servers_tools(load, http, more, fix):
    message = failure(load(agent(http, more)))
    assert "team.yaml, line 4: " in message
    assert fix in message


def test_a_server_that_failed_is_tried_again_by_the_next_run(load, write):
    team = load(agent({"command": sys.executable, "args": ["sums.py"]}))
    assert "sums.py" in failure(team)
    write("sums.py", Path(SERVER).read_text())
    assert used(team, "add", a=1, b=2) == "3"
