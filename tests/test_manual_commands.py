"""Bash runs each command of the manual, in a copy of the examples. A loopback server plays the providers."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from benchmarks.services import free_port
from teamgraph.documents import markers
from teamgraph.testing import call, delegate, handoff, step
from tests.providers.conftest import server  # noqa: F401
from tests.providers.servers.base import KEY
from tests.serve.servers import TOKEN, Client, until
from tests.test_manual import PAGES, ROOT, blocks

NOT_RUN = {
    "python3 -m venv .venv": "The suite runs in such an environment.",
    ". .venv/bin/activate": "The suite runs in such an environment.",
    "pip install ": "It fetches every dependency. .ci/run installs all the extras.",
    "pytest -n 2": "It is this suite.",
    "bash .ci/run": "It runs this suite.",
}
DESKS = ROOT / "tests" / "cli" / "desks.py"
TESTED = []


def commands(page):
    """Without comments and the parts that are not run."""
    lines = (re.sub(r" +# .*", "", line) for line in "".join(blocks(page, "sh")).splitlines())
    chains = ([part for part in line.split(" && ") if not part.startswith(tuple(NOT_RUN))] for line in lines)
    return list(filter(None, map(" && ".join, chains)))


def model(request):
    """Takes the shortest right way through the manual's teams."""
    tools, last = request.tools, request.last
    if last.type == "tool" and not last.text.startswith("Handed"):
        return last.text
    if asked := re.search(r"(invoice|parcel) (\d+)", request.text):
        agent, tool = {"invoice": ("billing", "find_invoice"), "parcel": ("shipping", "track_parcel")}[asked[1]]
        if tool in tools:
            return call(tool, number=asked[2])
        if "handoff" in tools:
            return handoff(agent)
        if "delegate" in tools and agent in request.text:
            return delegate(step("1", agent, asked[0], final=True))
    if "delegate" in tools and "researcher" in request.text:
        return delegate(step("1", "researcher", "Look."), step("2", "writer", "Write.", needs=["1"], final=True))
    if searches := [name for name in tools if name.startswith("search_")]:
        return [call(name, query="days of annual leave") for name in searches[-1:]]
    if "handoff" in tools and "END" in str(tools["handoff"]):
        return handoff("END")
    return " ".join(["Fine.", *markers(request.text)[:1]])


class Reader:
    """Types a page's commands in order. `swaps` fill in its placeholders and free ports."""

    def __init__(self, page):
        self.left, self.typed, self.swaps = commands(page), [], {}

    def take(self, count=1):
        text = "\n".join(self.left.pop(0) for _ in range(count))
        return re.sub("|".join(map(re.escape, self.swaps)) or "$^", lambda found: self.swaps[found[0]], text)

    def bash(self, command):
        return ["bash", "-ec", "\n".join([*self.typed, command])]

    def run(self, command=None, *, keys="", status=0):
        command = command or self.take()
        ended = subprocess.run(self.bash(command), input=keys, capture_output=True, encoding="utf-8", timeout=600)
        assert ended.returncode == status, f"{command}\n{ended.stdout}\n{ended.stderr}"
        return ended.stdout

    @contextmanager
    def serving(self, command):
        """Gives a client for the link that it prints."""
        log = Path("log")
        with log.open("w") as output:
            shell = subprocess.Popen(self.bash(command), stdout=output, stderr=output, process_group=0)

        def link():
            assert shell.poll() is None, log.read_text()
            return re.search(r"^(http://127.0.0.1:\d+)/#token=(.+)\n", log.read_text(), re.MULTILINE)

        try:
            url, token = until(link).groups()
            with Client(url, Path.cwd()) as client:
                client.headers["Authorization"] = f"Bearer {token}"
                yield client
        finally:
            print(log.read_text())
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()


def on(page):
    TESTED.append(ROOT / page)
    return pytest.mark.parametrize("reader", [page], indirect=True)


@pytest.fixture
def reader(request, server, monkeypatch):  # noqa: F811
    server.script = model
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("TEAMGRAPH_MODEL", "deepseek:deepseek-flash")
    # Not in pytest's own folder, which PostgreSQL's user may not enter.
    with tempfile.TemporaryDirectory() as folder, monkeypatch.context() as inside:
        inside.chdir(folder)
        for name in ("examples", "benchmarks"):
            shutil.copytree(ROOT / name, name)
        reader = Reader(ROOT / request.param)
        yield reader
    assert not reader.left, f"No test ran these commands of {request.param}."


def test_every_page_with_commands_has_a_test():
    assert {page for page in PAGES if commands(page)} == set(TESTED)
    for page in PAGES:
        assert not re.search(r"```(bash|shell|console)|.```sh", page.read_text(encoding="utf-8")), "Write ```sh."


def test_ci_runs_the_readmes_test_command():
    assert blocks(ROOT / "README.md", "sh")[1] in (ROOT / ".ci" / "run").read_text()


def test_the_extras_to_install_exist():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    named = re.findall(r"pip install .*?\.\[(.*?)\]", "".join(page.read_text(encoding="utf-8") for page in PAGES))
    assert set(",".join(named).split(",")) <= extras.keys()


@pytest.mark.real_model
@on("README.md")
def test_the_first_command_gives_a_cited_report(reader):
    assert re.search(r"25 days.*Sources.*leave\.md", reader.run(), re.DOTALL)


@pytest.mark.real_model
@on("docs/quickstart.zh.md")
def test_the_chinese_quickstart_sends_nothing_until_a_provider_is_named(reader, server, monkeypatch):  # noqa: F811
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    question = reader.take()
    assert "8000元" in reader.run(question)
    assert not server.exchanges
    reader.swaps = {"你的密钥": KEY}
    assert "Fine." in reader.run(f"{reader.take(2)}\n{question}")


@on("docs/cli.md")
def test_the_command_line_runs_chats_and_resumes(reader):
    reader.run()
    assert "leave.md" in Path("report.md").read_text()
    assert reader.run() == "Fine.\n"
    assert "Parcel 17 is at the depot" in reader.run(keys="Where is parcel 17?\n")
    paused = json.loads(reader.run(f"teamgraph run Pay. --team '{DESKS}:paying' --json", status=3))
    reader.swaps = {"RUN": paused["id"], "ID": paused["pending"][0]["id"]}
    assert reader.run() == "Paid 20.\n"


@on("docs/team-files.md")
def test_a_team_file_is_run_and_drawn(reader):
    assert "leave.md" in reader.run()
    assert re.search(r"editor.*researcher.*writer", reader.run(), re.DOTALL)


@on("docs/evaluation.md")
def test_teams_are_scored_and_compared(reader):
    Path("cases.csv").write_text(blocks(ROOT / "docs" / "evaluation.md", "csv")[0])
    Path("questions.csv").write_text("task,answer\nHow much leave do I get?,leave.md\n")
    shutil.copytree("examples/handbook", "handbook")
    shutil.copy("examples/helpdesk/tools.py", ".")
    for name in ("team", "a", "b"):
        shutil.copy("examples/helpdesk/team.yaml", f"{name}.yaml")

    def scores():
        return dict(re.findall(r"^(\w[\w ]*?) +(\d+/\d+) ", reader.run(), re.MULTILINE))

    designs = ["supervisor", "network", "single agent"]
    assert list(scores().values()) == ["2/2"]
    assert scores() == dict.fromkeys(designs, "2/2")
    assert scores() == {"old": "2/2", "new": "2/2"}
    assert list(scores().values()) == ["1/1"]
    assert scores() == dict.fromkeys(designs, "12/30")  # The model knows only "invoice N" and "parcel N".


ON_A_LOOPBACK_WEB = """
import sys

from teamgraph.cli import main
from teamgraph.research import web
from tests.research.web.loopback import Internet

sys.modules["ddgs"] = None  # So that the real search cannot be reached.
internet = Internet()
page = internet.serve("/law", "<p>The legal minimum is 20 days of annual leave.</p>")
web.Web = lambda: internet.web(lambda query: [page])
main(sys.argv[1:])
"""


@on("docs/web.md")
def test_a_web_page_is_cited(reader):
    Path("on_loopback.py").write_text(ON_A_LOOPBACK_WEB)
    reader.typed.append(f"teamgraph() {{ PYTHONPATH='{ROOT}' python on_loopback.py \"$@\"; }}")
    assert "http://otters.test/law" in reader.run()


@on("docs/console.md")
def test_the_printed_link_opens_the_console(reader):
    with reader.serving(f"{reader.take()} --port 0") as client:
        assert "<title>" in client.get("/").raise_for_status().text
        assert client.runs() == []


@on("docs/serving.md")
def test_servers_answer_and_curl_edits_a_paused_run(reader, monkeypatch):
    with reader.serving(f"{reader.take()} --port 0") as client:
        assert "leave.md" in client.run("How much leave do I get?")["answer"]
    reader.swaps = {"8080": "0"}
    with reader.serving(reader.take()) as client:
        assert client.run("Announce the move.")["answer"] == "Fine."
    monkeypatch.setenv("TEAMGRAPH_TOKEN", TOKEN)
    with reader.serving(f"teamgraph serve --team '{DESKS}:paying' --port 0") as client:
        reader.swaps = {"http://127.0.0.1:8000": client.url}
        reader.typed.append(reader.take())
        run = json.loads(reader.run())["id"]
        reader.swaps = {"RUN": run, "REQUEST": (request := client.stopped(run)["pending"][0]["id"])}
        assert request in reader.run()
        assert json.loads(reader.run())["id"] == run
        assert client.stopped(run)["answer"].startswith("Paid 90.")


@pytest.mark.skipif(not shutil.which("temporal"), reason="`temporal` is not on PATH.")
@on("docs/deployment.md")
def test_a_fleet_finishes_a_run(postgres, reader, monkeypatch):
    """The fixture only finds PostgreSQL's programs: the page starts a server of its own."""
    monkeypatch.setenv("PATH", str(postgres.path.resolve().parent), prepend=os.pathsep)
    monkeypatch.setenv("PGPORT", str(free_port()))
    monkeypatch.setenv("TEMPORAL_VERSION_CHECK_DISABLED", "true")
    port = free_port()
    reader.swaps = {"7233": str(port), "start-dev": f"start-dev --port {port}", "serve --": "serve --port 0 --"}
    if os.geteuid() == 0:  # PostgreSQL refuses root.
        shutil.chown(".", "nobody")
        monkeypatch.setenv("PGUSER", "nobody")
        for name in ("initdb", "pg_ctl"):
            reader.typed.append(f'{name}() {{ setpriv --reuid nobody {name} "$@"; }}')
    try:
        with reader.serving(reader.take(len(reader.left))) as client:
            assert client.run("Announce the move.")["answer"] == "Fine."
            until(lambda: Path("log").read_text().count('"event": "started"') == 3)  # The server, and both workers.
    finally:
        if Path("data/postmaster.pid").exists():  # It has left the shell's process group.
            reader.run("pg_ctl --pgdata data --mode immediate stop")


@pytest.mark.real_model
@on("docs/report-quality.md")
def test_report_quality_is_measured_on_a_tiny_input(reader):
    """XQuAD and Python's documentation are not in the repository, and take many minutes."""

    def paragraph(animal, food):
        asked = {"question": f"What do {animal} eat?", "answers": [{"text": food}]}
        return {"context": f"Most {animal} eat {food}.", "qas": [asked]}

    diets = {"Birds": [("owls", "mice"), ("swifts", "insects")], "Mammals": [("otters", "fish"), ("pandas", "bamboo")]}
    data = [{"title": title, "paragraphs": [paragraph(*each) for each in diet]} for title, diet in diets.items()]
    for language in ("en", "zh"):
        Path(f"xquad.{language}.json").write_text(json.dumps({"data": data}))
    Path("html").mkdir()
    Path("html/str.html").write_text("<p>To get rid of a prefix at the start of a string, call str.removeprefix.</p>")
    reader.swaps = {"--sample 60": "--sample 1", "PYTHON_DOCS_HTML": "html"}
    assert "xquad.zh.json | selection | 2 | 100.0%" in reader.run()
    assert "xquad.zh.json | team | 1 | 100.0%" in reader.run()
    assert "right How do I get rid of a prefix" in reader.run()
    assert "str.removeprefix" in Path("reports.md").read_text()


@on("docs/benchmarks.md")
def test_the_yardsticks_commands_start(reader):
    """They are not run to the end: even their shortest forms first install other frameworks."""
    for _ in range(2):
        assert "--rounds" in reader.run(f"{reader.take()} --help")
