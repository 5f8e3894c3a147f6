"""Every kind of member inside every kind of team, and control passing between them."""

import asyncio

import pytest
from langchain.agents import create_agent
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from teamgraph import Agent, Budget, Network, RunFailed, Supervisor, UsageError, Workflow, as_member
from teamgraph.testing import ScriptedModel, call, delegate, handoff, step
from tests.scripts import assert_portable, events, says, uses

KINDS = ["agent", "function", "graph", "supervisor", "network", "workflow"]


def dig():
    """Dig."""
    return "WORKING-OF-MIDDLE"


def probe():
    return "WORKING-OF-FIRST"


def middle_of(kind, then):
    """A member named "middle", and the list of what it was sent. It passes control on where the team needs that."""
    sent = []

    def script(request):
        sent.append(request.text)
        if kind != "graph":  # Someone else's agent shapes its own requests.
            assert_portable(request.messages)
        if request.last.type != "tool":
            return call("dig")
        if not then:
            return "RESULT-OF-MIDDLE"
        return ["RESULT-OF-MIDDLE", handoff(then) if "handoff" in request.tools else call("leave")]

    def leave():
        """Leave."""
        return Command(goto=then, graph=Command.PARENT, update={"messages": [("ai", "RESULT-OF-MIDDLE")]})

    def function(task, request):
        sent.append(f"{request} {task}")
        return leave() if then else "RESULT-OF-MIDDLE"

    model = ScriptedModel(script)
    inner = Agent("inner", model=model, tools=[dig], handoffs=[then] if then else [])
    lead = ScriptedModel([delegate(step("1", "inner", "Dig.", final=True))])
    member = {
        "agent": lambda: Agent("middle", model=model, tools=[dig]),
        "function": lambda: as_member(function, name="middle"),
        "graph": lambda: create_agent(model, [dig, leave], system_prompt="Dig.", name="middle"),
        "supervisor": lambda: Supervisor([inner], name="middle", model=lead),
        "network": lambda: Network([inner], name="middle"),
        "workflow": lambda: Workflow([inner], name="middle"),
    }[kind]()
    return member, sent


@pytest.mark.parametrize("share", ["results", "full"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("team_kind", ["supervisor", "network", "workflow"])
def test_each_member_in_each_team_is_sent_what_the_policy_shares(team_kind, kind, share):
    peers = team_kind == "network"
    ending = ["RESULT-OF-FIRST", handoff("middle")] if peers else "RESULT-OF-FIRST"
    first, last = says("first", call("probe"), ending, tools=[probe]), says("last", "THE-ANSWER")
    middle, sent = middle_of(kind, "last" if peers else None)
    plan = delegate(
        step("f", "first", "One."),
        step("m", "middle", "Two.", needs=["f"]),
        step("l", "last", "Three.", needs=["m"], final=True),
    )
    members = [first, middle, last]
    team = {
        "supervisor": lambda: Supervisor(members, model=ScriptedModel([plan]), share=share),
        "network": lambda: Network(members, share=share),
        "workflow": lambda: Workflow(members, share=share),
    }[team_kind]()

    result = team.run("THE-REQUEST")

    assert result.answer == "THE-ANSWER"
    assert "THE-REQUEST" in sent[0]
    assert "RESULT-OF-FIRST" in sent[0]
    assert ("WORKING-OF-FIRST" in sent[0]) == (share == "full")
    (request,) = last.model.requests
    assert_portable(request.messages)
    assert "THE-REQUEST" in request.text
    assert "RESULT-OF-MIDDLE" in request.text
    assert ("WORKING-OF-MIDDLE" in request.text) == (share == "full" and kind != "function")
    assert ("RESULT-OF-FIRST" in request.text) == (team_kind != "supervisor")
    leads = (team_kind == "supervisor") + (kind == "supervisor")
    assert result.usage.calls == 3 + leads + (0 if kind == "function" else 2)
    assert (team.name, "middle") in [event.path for event in events(result, "start")]


def test_a_member_overrides_its_teams_share_and_a_function_chooses_what_is_seen():
    curious, careful, plain = (
        says("curious", "x", share="full"),
        says("careful", "y", share=lambda work: None),
        says("plain", "z"),
    )
    digger = says("digger", call("dig"), "found", tools=[dig])
    Workflow([digger, [curious, careful, plain]], share=lambda work: f"{work.agent} said {work.result.upper()}").run(
        "Go."
    )
    assert "WORKING-OF-MIDDLE" in curious.model.requests[0].text
    assert careful.model.requests[0].last.text == "Go."
    assert "digger said FOUND" in plain.model.requests[0].text


def test_members_take_the_model_of_the_nearest_team_that_has_one():
    outer, inner = ScriptedModel(lambda request: "outer"), ScriptedModel(lambda request: "inner")
    team = Workflow(
        [[Agent("a"), Workflow([Agent("b")], name="own", model=inner), Workflow([Agent("c")], name="bare")]],
        model=outer,
    )
    assert team.run("Go.").answer == "outer\n\ninner\n\nouter"


def test_a_deep_member_hands_out_after_its_siblings_finish_and_the_first_in_plan_order_wins(store):
    async def sibling(task):
        await asyncio.sleep(0.05)
        return "SIBLING-RESULT"

    slow = says("slow", handoff("lawyer", "Legal matter."), handoffs=["lawyer"], delay=0.02)
    quick = says("quick", handoff("manager"), handoffs=["manager"])
    after = says("after", "Never.")
    plan = delegate(
        step("1", "slow", "Go."),
        step("2", "quick", "Go."),
        step("3", "sibling", "Go."),
        step("4", "after", "Go.", needs=["1"], final=True),
    )
    desk = Workflow([Supervisor([slow, quick, sibling, after], model=ScriptedModel([plan]))], name="desk")
    lawyer = says("lawyer", "Advice.")
    result = Network([desk, says("manager", "Never."), lawyer]).run("Go.", store=store)
    assert result.answer == "Advice."
    assert all(part in lawyer.model.requests[0].text for part in ("Legal matter.", "SIBLING-RESULT"))
    assert [(event.data["by"], event.data["to"]) for event in events(result, "handoff")] == [("slow", "lawyer")]
    assert not after.model.requests


def test_the_nearest_team_with_the_name_takes_a_handoff():
    deep = Workflow([says("deep", handoff("boss"), handoffs=["boss"])], name="cell")
    inner = Network([deep, says("boss", "inner boss")], name="inner")
    assert Network([inner, says("boss", "outer boss")]).run("Go.").answer == "inner boss"


def test_a_supervisor_can_hand_over_to_its_peers():
    desk = Supervisor([says("clerk", "x")], name="desk", model=ScriptedModel([handoff("lawyer")]))
    assert Network([desk, says("lawyer", "Advice.")]).run("Go.").answer == "Advice."


def test_a_handoff_to_nobody_is_refused_before_any_model_call():
    writer = says("writer", "x", handoffs=["reviwer"])
    with pytest.raises(UsageError, match=r'"writer" hands over to "reviwer".*reviewer'):
        Network([Workflow([writer]), says("reviewer", "x")]).run("Go.")
    assert writer.run("Alone, it simply has nobody to hand over to.").answer == "x"


@pytest.mark.parametrize("source", ["tool", "graph", "subagent"])
def test_a_command_to_the_parent_hands_over_and_an_unknown_target_lists_the_valid_ones(source):
    def build(target):
        def leave():
            return Command(goto=target, graph=Command.PARENT)

        if source == "graph":
            graph = StateGraph(MessagesState).add_node("go", lambda state: leave()).add_edge(START, "go")
            inner = graph.compile(name="inner")
        else:
            inner = uses("inner", leave)
            inner = uses("caller", inner.as_tool(), task="Go.") if source == "subagent" else inner
        lead = ScriptedModel([delegate(step("1", inner.name, "Go.", final=True))])
        return Network([Supervisor([inner], model=lead), says("lawyer", "Advice.")])

    assert build("lawyer").run("Go.").answer == "Advice."
    with pytest.raises(RunFailed, match=r"'lawer'.*supervisor, lawyer"):
        build("lawer").run("Go.")


def test_nested_and_parallel_events_carry_path_and_step_and_their_text_streams():
    inner = Workflow([says("研究員", "found it here")], name="lab")
    plan = delegate(step("a", "lab", "Go."), step("b", "Fact Checker", "Go.", needs=["a"], final=True))
    seen = list(Supervisor([inner, says("Fact Checker", "true")], model=ScriptedModel([plan])).stream("Go."))
    words = [(event.path, event.step, event.text) for event in seen if event.kind == "text"]
    assert words[0] == (("supervisor", "lab", "研究員"), "a", "found ")
    assert words[-1] == (("supervisor", "Fact Checker"), "b", "true")
    result = seen[-1].result
    assert result.usage.output_tokens == sum(event.data["output_tokens"] for event in events(result, "model_end")) > 0


def test_depth_is_bounded_and_a_larger_budget_goes_on():
    team = says("leaf", "deep")
    for level in range(3):
        team = Workflow([team], name=f"level{level}")
    result = team.run("Go.", budget=Budget(depth=2))
    assert "depth" in result.reason
    assert team.resume(result.id, budget=Budget(depth=3)).answer == "deep"
