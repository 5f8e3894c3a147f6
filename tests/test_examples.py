"""Each example as a script, on a loopback server that plays DeepSeek from a script."""

import runpy
import sys
from pathlib import Path

import pytest

from teamgraph.insight import diagnose
from teamgraph.runs.runner import Runner
from teamgraph.testing import call, delegate, deliver, handoff, step
from tests.providers.conftest import server  # noqa: F401

EXAMPLES = Path(__file__).parents[1] / "examples"


def echo(request):
    return request.last.text


CASES = {
    "1_supervisor": (
        [
            delegate(step("1", "researcher", "Look."), reason="Facts first."),
            call("search_documents", query="annual leave days"),
            echo,
            delegate(step("2", "writer", "Write."), reason="Now the notice."),
            lambda request: f"Notice: {'25 days' if '25 days' in request.text else 'unknown'}.",
            deliver("2", reason="It is written."),
        ],
        ["-> researcher: Facts first.\n-> writer: Now the notice.\n-> finish: It is written.", "Notice: 25 days."],
    ),
    "2_subagents": (
        [call("square_root_agent", task="Root of 456."), call("square_root", number=456), echo, echo],
        ["square_root_agent: Root of 456.", "square_root(number=456) → 21.354"],
    ),
    "3_network": (
        [handoff("shipping"), call("track_parcel", number="P-17"), echo, call("track_parcel", number="P-18"), echo],
        ["hands over to shipping", "\nParcel P-17 is at the depot", "\nParcel P-18 is at the depot"],
    ),
    "4_workflow": (
        ["Closd on Friday.", handoff("editor", "A typo."), "Closed on Friday.", "# Closed on Friday"],
        ["hands over to editor: A typo.", "\n# Closed on Friday"],
    ),
    "5_nested_handoff": ([handoff("法务", "客户要起诉。"), "请保留证据。"], ["hands over to 法务", "\n请保留证据。"]),
    "6_sharing": (
        [call("get_price", item="lamp"), "40 euros."] * 2,
        ['"results"\nresult: 40 euros.\nworking: withheld\nstate: {}', "working: Called get_price"],
    ),
}


@pytest.mark.parametrize("example", sorted(path.stem for path in EXAMPLES.glob("*.py")))
def test_an_example_runs_and_has_no_finding(example, server, monkeypatch, capsys):  # noqa: F811
    replies, expected = CASES[example]
    waiting = list(replies)
    server.script = lambda request: reply(request) if callable(reply := waiting.pop(0)) else reply
    monkeypatch.setenv("TEAMGRAPH_MODEL", "deepseek:deepseek-flash")
    monkeypatch.setattr(sys, "argv", [example])
    runs, start = [], Runner.start

    async def watched(*args):
        runs.append(await start(*args))
        return runs[-1]

    monkeypatch.setattr(Runner, "start", watched)
    runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert not waiting
    assert runs
    assert [finding for result in runs for finding in diagnose(result)] == []
    for part in expected:
        assert part in printed
