import shutil

import pytest
from langchain.agents import create_agent

from teamgraph import Agent, Documents, UsageError, Workflow
from teamgraph.insight import assert_replays, record, replay
from teamgraph.testing import ScriptedModel
from tests.insight.newsroom import Newsroom, play
from tests.providers.conftest import MODELS, server  # noqa: F401
from tests.providers.servers.base import KEY, Reply
from tests.scripts import says, uses


@pytest.fixture
def recorded(tmp_path):
    record(Newsroom().team.run("Go.\n第二行"), tmp_path / "run.yaml")
    return tmp_path / "run.yaml"


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_providers_run_replays_with_no_key_and_its_replies_are_accepted_again(model, server, monkeypatch, tmp_path):  # noqa: F811
    server.script = play
    monkeypatch.setenv("TEAMGRAPH_MODEL", model)
    room = Newsroom()
    room.team.model = None
    original = room.team.run(f"Go. My key is {KEY}.")
    record(original, tmp_path / "run.yaml")
    assert KEY not in (tmp_path / "run.yaml").read_text()
    assert replay(room.team, original, member="writer", instructions="Rhyme.").result.usage.calls == 1
    # Here recorded replies, one of them edited, go back to the provider in live requests.
    server.script = lambda request: "Over." if request.last.type == "tool" else play(request)
    assert replay(room.team, original, route={"w": "archivist"}).result.status == "done"
    assert not server.refusals

    for name in ("TEAMGRAPH_MODEL", "OPENAI_API_KEY", "DEEPSEEK_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name)
    asked, searched = len(server.exchanges), len(room.searches)
    assert assert_replays(room.team, tmp_path / "run.yaml").answer == original.answer
    assert (len(server.exchanges), len(room.searches)) == (asked, searched)


def test_a_streamed_call_that_broke_off_is_not_run_by_a_replay(server):  # noqa: F811
    paid = []

    def pay(amount: int):
        paid.append(amount)

    server.replies(Reply(calls=[("pay", '{"amount": 12')]), "I could not.")
    clerk = Agent("clerk", model=MODELS["deepseek"], tools=[pay])
    original = list(clerk.stream("Pay."))[-1].result
    again = replay(clerk, original).result
    assert (again.answer, again.usage.calls, paid) == ("I could not.", 0, [])


def test_the_file_is_readable_and_survives_an_editor(recorded):
    text = recorded.read_text(encoding="utf-8")
    assert "task: |-\n  Go.\n  第二行\n" in text
    assert text.count("name: search") < 8
    recorded.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert assert_replays(Newsroom(model=ScriptedModel([])).team, recorded).usage.calls == 0


def test_a_changed_team_fails_with_the_first_request_that_differs(recorded):
    room = Newsroom(writing="Write badly.")
    with pytest.raises(
        AssertionError, match=r"(?s)request #\d+ of supervisor › writer.*-  Write well.\n\+  Write badly."
    ):
        assert_replays(room.team, recorded)
    assert not room.model.requests


def test_a_changed_tool_definition_is_a_difference(recorded):
    recorded.write_text(recorded.read_text("utf-8").replace("description: Search.", "description: Look."), "utf-8")
    with pytest.raises(AssertionError, match=r"(?s)researcher.*Look\..*Search\."):
        assert_replays(Newsroom().team, recorded)


def test_work_that_is_new_or_no_longer_done_is_a_difference(tmp_path):
    a, b, c = (says(name, "Same.") for name in "abc")
    record(Workflow([a, b]).run("Go."), tmp_path / "run.yaml")
    with pytest.raises(AssertionError, match=r"request by workflow › b, #\d+, that no longer comes"):
        assert_replays(Workflow([a]), tmp_path / "run.yaml")
    with pytest.raises(AssertionError, match="no further request for workflow › c"):
        assert_replays(Workflow([a, b, c]), tmp_path / "run.yaml")


def test_functions_and_graphs_come_from_the_record_unless_they_are_live(tmp_path):
    ending = ["!"]

    def finish(task):
        return f"Done{ending[0]}"

    model = ScriptedModel(lambda request: "From the graph.")
    team = Workflow([create_agent(model, name="foreign"), finish])
    record(team.run("Go."), tmp_path / "run.yaml")
    ending[0] = "?"
    assert assert_replays(team, tmp_path / "run.yaml").answer == "Done!"
    with pytest.raises(AssertionError, match=r"-Done!\n\+Done\?"):
        assert_replays(team, tmp_path / "run.yaml", live=["finish"])
    with pytest.raises(AssertionError, match="called a model itself"):
        assert_replays(team, tmp_path / "run.yaml", live=["foreign"])
    assert len(model.requests) == 1


def test_a_cited_answer_replays_in_another_folder(tmp_path):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "tides.md").write_text("Tides come twice a day.")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    here, there = (uses("finder", Documents(tmp_path / name).as_tool(), query="tides") for name in ("here", "there"))
    record(here.run("Go."), tmp_path / "run.yaml")
    for live in ([], ["search_documents"]):
        assert assert_replays(there, tmp_path / "run.yaml", live=live).sources[0].quote == "Tides come twice a day."


@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "Cannot read"), ("a: [", "not a recording"), ("format: 2", "newer"), ("format: 1", "damaged")],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    if text:
        (tmp_path / "run.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        assert_replays(Newsroom().team, tmp_path / "run.yaml")
