"""The research team on a scripted model, which proves its wiring, and on real small ones."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from teamgraph import UsageError
from teamgraph.documents import markers
from teamgraph.research import research_team
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.scripts import streamed

HANDBOOK = Path(__file__).parents[2] / "examples" / "handbook"


def capable(*, plan=None, write=None):
    """Searches for its task, and passes on the first marker that it is shown."""
    plan = plan or delegate(
        step("a", "researcher", "annual leave days"),
        step("b", "researcher", "hotel limit"),
        step("w", "writer", "Write.", needs=["a", "b"], final=True),
    )

    def script(request):
        if "delegate" in request.tools:
            return plan
        if not request.tools:
            cited = markers(request.last.text)
            return write(cited) if write else " ".join(f"A fact. {marker}" for marker in cited)
        if request.last.type != "tool":
            return call(next(iter(request.tools)), query=request.last.text.rpartition("Your task: ")[2])
        return f"Found. {found[0]}" if (found := markers(request.last.text)) else "I believe it is 42."

    return ScriptedModel(script)


def assert_verbatim(sources):
    assert sources
    for source in sources:
        assert " ".join(source["quote"].split()) in " ".join((HANDBOOK / source["path"]).read_text("utf-8").split())


def test_parts_are_researched_and_code_numbers_the_citations():
    pieces, result = streamed(research_team(HANDBOOK, capable()).stream("Compare leave and hotels."))
    assert result.answer.startswith("A fact. [1] A fact. [2]")
    assert "".join(pieces) == result.answer
    assert [source.path for source in result.sources] == ["leave.md", "allowances.csv"]
    assert_verbatim(result.to_dict()["sources"])
    assert result.usage.calls == 6


def test_repeated_steps_give_a_section_for_each_part():
    parts = ["annual leave days", "hotel limit"]
    plan = delegate(
        step("r", "researcher", "{item}", for_each=parts),
        step("w", "writer", "Write on {item}.", for_each=parts, needs=["r:{item}"], final=True),
    )
    result = research_team(HANDBOOK, capable(plan=plan)).run("Leave and hotels?")
    assert result.answer.startswith("A fact. [1]\n\nA fact. [2]")
    assert [source.path for source in result.sources] == ["leave.md", "allowances.csv"]


def test_an_invented_citation_never_reaches_the_user():
    def write(cited):
        invented = re.sub(r"(?<=\[.)\w\w", "00", cited[0])
        assert invented != cited[0]
        return f"Real. {cited[0]} Invented. {invented}"

    result = research_team(HANDBOOK, capable(write=write)).run("Leave?")
    assert result.answer.splitlines()[0].strip() == "Real. [1] Invented."
    assert len(result.sources) == 1


@pytest.mark.parametrize(("question", "answer"), [("Zebras?", "Not found"), ("斑马呢？", "未找到")])
def test_with_nothing_found_no_model_writes(question, answer):
    plan = delegate(step("a", "researcher", "zebras"), step("w", "writer", "Write.", needs=["a"], final=True))
    result = research_team(HANDBOOK, capable(plan=plan, write=lambda cited: "It is 42.")).run(question)
    assert answer in result.answer
    assert "42" not in result.answer


GUESS = delegate(step("w", "writer", "Guess.", final=True))
CYCLE = delegate(step("a", "researcher", "Find.", needs=["w"]), step("w", "writer", "Write.", needs=["a"], final=True))


@pytest.mark.parametrize("plan", ["It is 30 days, I think.", GUESS, [CYCLE, GUESS]])
def test_a_supervisor_cannot_skip_the_research(plan):
    result = research_team(HANDBOOK, capable(plan=plan)).run("annual leave days")
    assert [source.path for source in result.sources] == ["leave.md"]


def test_it_needs_something_to_read():
    with pytest.raises(UsageError, match="docs"):
        research_team()


@pytest.mark.real_model
def test_with_no_key_a_follow_up_is_answered_under_the_question_that_it_was_taken_for():
    team = research_team(HANDBOOK, "local:HuggingFaceTB/SmolLM2-135M-Instruct")
    first = team.run("What is the hotel limit in London?")
    answer = team.run("And in Lisbon?", thread=first.thread).answer
    assert answer.startswith("## What is the hotel limit in Lisbon?")
    assert "120 euros" in answer
    assert not first.answer.startswith("##")


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("question", "expected", "files"),
    [
        (
            "How many days of annual leave do I get, and how much may a hotel cost?",
            "25 days",
            {"leave.md", "allowances.csv"},
        ),
        ("Who won the World Cup in 1998?", "Not found", set()),
    ],
)
def test_one_command_gives_a_cited_report_with_no_key(question, expected, files):
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    command = [sys.executable, "-m", "teamgraph", "run", question, "--docs", HANDBOOK, "--model", model, "--json"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert expected in printed["answer"]
    assert {source["path"] for source in printed["sources"]} >= files
    if files:
        assert_verbatim(printed["sources"])
