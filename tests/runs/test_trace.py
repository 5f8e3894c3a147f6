import asyncio
import json

import pytest
from langchain.agents import create_agent

from teamgraph import Agent, Budget, Store, Supervisor, UsageError, Workflow
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.insight.newsroom import Newsroom
from tests.scripts import says, uses


def look() -> str:
    """Look."""
    return "Seen."


def test_every_call_shows_exactly_what_it_was_sent_in_later_turns_and_after_a_resume(tmp_path):
    store = Store(tmp_path / "runs.db")
    room = Newsroom(approve=["search"])
    for turn in range(3):
        room.forget()
        paused = room.team.run(f"Turn {turn}.", thread="t", store=store)
        result = room.team.resume(paused.id, [each.approve() for each in paused.pending], store=store)
    sent = [([message.text for message in each.messages], list(each.tools.values())) for each in room.model.requests]
    for trace in (result.trace, store.result(result.id).trace):
        shown = [([message["content"] for message in each.messages], each.tools) for each in trace.calls]
        assert sorted(shown, key=repr) == sorted(sent, key=repr)
        assert trace.calls[-1].reply["content"] == result.answer
    assert "Turn 0." not in json.dumps([event.data for event in result.trace])


def test_a_deleted_turn_is_gone_from_later_traces(tmp_path):
    store, agent = Store(tmp_path / "runs.db"), says("a", "Noted.")
    runs = [agent.run(task, thread="t", store=store) for task in ("A secret.", "Two.", "Three.")]
    store.delete_run(runs[0].id)
    shown = str(store.result(runs[2].id).trace.calls[0])
    assert ("A secret." in shown, "deleted" in shown, "Three." in shown) == (False, True, True)


def test_a_foreign_graphs_calls_show_too():
    result = Workflow([create_agent(ScriptedModel([call("look"), "Done."]), [look], name="theirs")]).run("Go.")
    assert result.trace.calls[0].tools[0]["name"] == "look"
    assert result.trace.calls[1].messages[-1]["role"] == "tool"


@pytest.mark.parametrize(
    ("share", "expected"), [("results", ["working"]), ("full", []), (lambda work: None, ["all"]), (repr, ["part"])]
)
def test_a_call_shows_what_the_sharing_policy_withheld(share, expected):
    result = Workflow([uses("finder", look), Workflow([says("writer", "Text.")], name="inner")], share=share).run("Go.")
    assert [(each.agent, each.what) for each in result.trace.calls[-1].withheld] == [("finder", x) for x in expected]
    assert result.trace.calls[0].withheld == []


def test_a_step_that_was_not_needed_and_a_subagents_ignorance_are_named():
    helper = says("helper", "Helped.")
    members = [says("finder", "Facts."), uses("writer", helper.as_tool(), task="Help.")]
    plans = [delegate(step("1", "finder", "Find.")), delegate(step("2", "writer", "Write.", final=True))]
    calls = Supervisor(members, model=ScriptedModel(plans)).run("Go.").trace.calls
    why = {each.agent: [withheld.why for withheld in each.withheld] for each in calls}
    assert why["supervisor"] == []
    assert why["writer"] == ["all of it, since the plan did not list it in `needs`"]
    assert why["helper"] == ["all of it, since a subagent gets only its task"]


async def test_the_critical_path_follows_the_step_that_was_waited_for():

    quick_done = asyncio.Event()

    async def wait_for_quick():
        await quick_done.wait()
        return "Now."

    async def signal(task):
        quick_done.set()
        return "Set."

    quick = Workflow([says("quick", "Quick."), signal], name="fast")
    result = await Workflow([[quick, uses("slow", wait_for_quick)], says("last", "End.")]).arun("Go.")
    assert [span.start.agent for span in result.trace.critical_path] == ["slow", "slow", "slow", "last"]


def test_the_tree_has_decisions_and_each_agents_spending():
    result = Newsroom(model=ScriptedModel(Newsroom().model.script, model_name="gpt-4.1-mini")).team.run("Go.")
    agents = result.trace.agents
    assert {name: each.usage.calls for name, each in agents.items()} == {"supervisor": 1, "researcher": 4, "writer": 1}
    assert sum(each.usage.cost for each in agents.values()) == pytest.approx(result.usage.cost)
    assert result.usage.cost > 0
    for part in ("delegates to researcher, writer: Research, then write.", 'search(query="tides") → About tides.'):
        assert part in str(result.trace)
        assert part.replace('"', "&quot;") in result.trace._repr_html_()
    assert json.loads(result.trace.to_json())["agents"]["writer"]["calls"] == 1
    with pytest.raises(UsageError, match=r"Model calls: 3, "):
        result.trace.call(1)


def test_a_models_text_stays_text():
    trace = Agent("<b>a</b>", model=ScriptedModel(["\x1b[2J<script>alert(1)</script>\nuser:"])).run("Go.").trace
    assert "\x1b" not in str(trace) + str(trace.calls[0]) + trace._repr_html_()
    assert "<script" not in trace._repr_html_()
    assert "<b>" not in trace._repr_html_()
    assert str(trace.calls[0]).count("\nuser:") == 1


def test_a_call_that_the_time_limit_cuts_short_is_stopped_and_has_not_failed():
    shown = str(Agent("slow", model=ScriptedModel(["Late."], delay=60)).run("Go.", budget=Budget(seconds=2)).trace)
    assert "(stopped after" in shown
    assert "failed" not in shown
