import operator
from typing import Annotated, TypedDict

import pytest
from langchain.tools import ToolRuntime
from langchain_core.messages import ToolMessage
from langgraph.types import Command
from pydantic import BaseModel

from teamgraph import Agent, Documents, Network, RunFailed, Store, Supervisor, UsageError, Workflow
from teamgraph.insight import areplay, replay
from teamgraph.testing import ScriptedModel, call, delegate, handoff, step
from tests.insight.newsroom import Newsroom, play
from tests.scripts import says, uses


@pytest.fixture
def room():
    return Newsroom()


def test_with_no_change_everything_comes_from_the_record(room, store):
    original = room.team.run("Go.", store=store)
    room.forget()
    again = replay(room.team, original, store=store).result
    assert (again.answer, again.usage.calls, again.usage.input_tokens, again.usage.cost) == (original.answer, 0, 0, 0)
    assert (room.model.requests, room.searches) == ([], [])


def test_new_instructions_for_the_writer_take_one_model_call_and_leave_the_original_untouched(room, tmp_path):
    store = Store(tmp_path / "runs.db")
    original = store.result(room.team.run("Go.", thread="t", store=store).id)
    room.forget()
    tried = replay(room.team, original, member="writer", instructions="Rhyme.", store=store)
    (request,) = room.model.requests
    assert (request.messages[0].text, room.searches, tried.result.usage.calls) == ("Rhyme.", [], 1)
    assert tried.result.answer == Newsroom(writing="Rhyme.").team.run("Go.").answer != original.answer
    assert store.result(original.id) == original
    assert [run.id for run in store.runs(thread="t")] == [original.id]
    assert room.team.run("Go.").answer == original.answer
    marks = {row[1].partition(" →")[0]: row[0] for row in tried.rows()}
    assert (marks["researcher [r1]"], marks["writer [w]"]) == ("=", "≠")
    assert "researcher [r1] (recorded)" in str(tried)


async def test_a_changed_agent_that_makes_a_recorded_call_does_not_run_it_again(room):
    original = await room.team.arun("Go.")
    room.forget()
    other = ScriptedModel(play)
    tried = await areplay(room.team, original, member="researcher", model=other)
    # It finds the same again, so the writer is not affected.
    assert (len(other.requests), room.model.requests, room.searches) == (4, [], [])
    assert tried.result.answer == original.answer


def test_a_live_tool_runs_again(room):
    original = room.team.run("Go.")
    room.forget()
    assert replay(room.team, original, live=["search"]).result.usage.calls == 0
    assert sorted(room.searches) == ["tides", "winds"]


def test_a_changed_result_reaches_only_what_needs_it(room):
    original = room.team.run("Go.")
    room.forget()
    tried = replay(room.team, original, result={"r2": "There is no wind."})
    (request,) = room.model.requests
    assert "There is no wind." in request.text
    assert "has its result replaced" in str(tried.result.trace)


def test_a_replay_can_be_replayed_and_an_edited_team_is_a_change(room):
    first = replay(room.team, room.team.run("Go."), member="writer", instructions="Rhyme.").result
    edited = Newsroom(writing="Rhyme.")
    assert replay(edited.team, first).result.answer == first.answer
    assert not edited.model.requests
    assert replay(room.team, first).result.usage.calls == 1


def test_a_rerouted_step_goes_to_the_other_member_which_does_not_repeat_the_same_tool(room):
    original = room.team.run("Go.")
    room.forget()
    tried = replay(room.team, original, route={"r1": "archivist"})
    assert [request.messages[0].text[:12] for request in room.model.requests] == ["You are arch"] * 2 + ["Write well."]
    assert not room.searches
    assert "archivist [r1]" in str(tried)


def test_another_tool_of_the_same_name_is_not_taken_from_the_record(tmp_path):
    def finder(name):
        (tmp_path / f"{name}.md").write_text(f"Tides are {name}.")
        return uses(name, Documents(tmp_path / f"{name}.md").as_tool(), query="tides")

    team = Network([says("desk", handoff("high")), finder("high"), finder("low")])
    original = team.run("Go.")
    assert "Tides are low." in replay(team, original, route={"high": "low"}).result.answer
    assert replay(team, original).result.sources == original.sources != []


@pytest.mark.parametrize("kind", ["network", "workflow", "choice", "tools"])
def test_every_kind_of_routing_decision_can_be_changed(kind):
    left, right = says("left", "Left."), says("right", "Right.")
    if kind == "network":
        team = Network([says("desk", handoff("left")), left, right])
    elif kind == "tools":
        model = ScriptedModel(lambda r: r.last.text if r.last.type == "tool" else call("left", task="Go."))
        team = Agent("desk", model=model, tools=[left.as_tool(), right.as_tool()])
    else:
        replies = [handoff("left")] if kind == "workflow" else ["Done.", call("answer", reason="So.", next="left")]
        team = Workflow([says("desk", *replies), [left, right]], branches={"desk": ["left", "right"]})
    original = team.run("Go.")
    assert (original.answer, replay(team, original, route={"left": "right"}).result.answer) == ("Left.", "Right.")


def paying(paid):
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"Paid {amount}."

    def script(request):
        asked = call("pay", amount=int(request.messages[0].text))
        return request.last.text if request.last.type == "tool" else asked

    return Agent("clerk", instructions="20", model=ScriptedModel(script), tools=[pay], approve=[pay])


@pytest.mark.parametrize("decide", [lambda p: p.approve(), lambda p: p.edit({"amount": 5}), lambda p: p.reject("No.")])
def test_a_decided_call_is_neither_asked_about_nor_run_again(decide):
    paid = []
    clerk = paying(paid)
    paused = clerk.run("Pay.")
    original = clerk.resume(paused.id, decide(paused.pending[0]))
    before = list(paid)
    again = replay(clerk, original).result
    assert (again.answer, again.usage.calls, paid) == (original.answer, 0, before)
    assert replay(clerk, again).result.answer == original.answer


def test_a_new_call_needs_approval_and_the_replay_resumes_with_its_change(tmp_path):
    paid, store = [], tmp_path / "runs.db"
    clerk = paying(paid)
    paused = clerk.run("Pay.")
    assert replay(clerk, paused).result.pending[0].args == {"amount": 20}
    original = clerk.resume(paused.id, paused.pending[0].approve())
    tried = replay(clerk, original, member="clerk", instructions="30", store=store).result
    assert (tried.status, paid) == ("paused", [20])
    elsewhere = paying(paid)
    assert elsewhere.resume(tried.id, tried.pending[0].approve(), store=store).answer == "Paid 30."
    assert (elsewhere.model.requests[0].messages[0].text, paid) == ("30", [20, 30])


def test_a_replay_with_a_model_object_resumes_only_by_itself():
    clerk = paying([])
    model = ScriptedModel([call("pay", amount=7), "Seven."])
    tried = replay(clerk, clerk.run("Pay."), member="clerk", model=model)
    with pytest.raises(UsageError, match="its own resume"):
        clerk.resume(tried.result.id, tried.result.pending[0].approve())
    assert tried.resume(tried.result.pending[0].approve()).result.answer == "Seven."


def test_an_approved_plan_stays_approved_until_it_changes():
    room = Newsroom(approve_plan=True)
    paused = room.team.run("Go.")
    original = room.team.resume(paused.id, paused.pending[0].approve())
    assert replay(room.team, original, member="writer", instructions="Rhyme.").result.status == "done"
    assert replay(room.team, original, route={"r1": "archivist"}).result.status == "paused"


class Notes(TypedDict):
    notes: Annotated[list[str], operator.add]


def test_a_turn_of_a_thread_replays_with_the_conversation_and_state_of_its_time(store):
    sent = []

    def note(runtime: ToolRuntime):
        return Command(update={"notes": ["n"], "messages": [ToolMessage("ok", tool_call_id=runtime.tool_call_id)]})

    def mail(task, state):
        sent.append(len(state["notes"]))
        return f"{len(state['notes'])} notes"

    team = Workflow([uses("noter", note), mail], state_schema=Notes)
    turns = [
        team.run(f"Turn {n}.", thread="t", store=store, state={"notes": ["x"]} if n == 0 else None) for n in range(3)
    ]
    again = replay(team, turns[1], store=store).result
    assert (again.answer, again.state, again.usage.calls, sent) == ("3 notes", turns[1].state, 0, [2, 3, 4])
    assert replay(team, turns[1], result={"noter": "Other."}, store=store).result.answer == "3 notes"
    assert sent == [2, 3, 4, 3]
    assert team.run("On.", thread="t", store=store).answer == "5 notes"


def test_a_failed_step_fails_again_or_is_given_a_result():
    tries = []

    def broken(task):
        tries.append(task)
        raise OSError("Down.")

    plan = delegate(step("1", "broken", "Go.", final=True))
    team = Supervisor([broken], model=ScriptedModel(lambda request: "Sorry." if request.last.type == "tool" else plan))
    original = team.run("Go.")
    again = replay(team, original).result
    assert (again.answer, again.usage.calls) == ("Sorry.", 0)
    assert replay(team, original, result={"1": "Up."}).result.answer == "Up."
    assert len(tries) == 1


class Score(BaseModel):
    points: int


def test_a_typed_result_is_validated():
    team = Workflow([says("judge", call("answer", points=1), output=Score)])
    original = team.run("Go.")
    assert replay(team, original, result={"judge": '{"points": 9}'}).result.output == {"points": 9}
    with pytest.raises(RunFailed, match="Score as JSON"):
        replay(team, original, result={"judge": "nine"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"member": "writter", "instructions": "x"}, "Members: supervisor, researcher, writer"),
        ({"instructions": "x"}, "Name a member"),
        ({"result": {"researcher": "x"}}, r"names 2 pieces of work.*#\d+ researcher \[r1\]"),
        ({"result": {"r9": "x"}}, "is no step or member"),
        ({"route": {"r1": "nobody"}}, "The choices: researcher, writer, archivist"),
        ({"live": ["serch"]}, "It has: search"),
        ({"prompt": "x"}, "no option 'prompt'"),
    ],
)
def test_a_mistake_is_named_before_any_call(room, change, message):
    original = room.team.run("Go.")
    room.forget()
    with pytest.raises(UsageError, match=message):
        replay(room.team, original, **change)
    assert not room.model.requests


def test_a_fixed_order_is_no_routing_decision():
    team = Workflow([says("a", "A."), says("b", "B.")])
    with pytest.raises(UsageError, match="No model chose"):
        replay(team, team.run("Go."), route={"b": "a"})
