"""Every kind of team, through each provider's real client."""

import asyncio
import gc

import pytest
from pydantic import BaseModel

from teamgraph import Agent, Network, Supervisor, Workflow
from teamgraph.testing import call, delegate, deliver, handoff, step
from tests.providers.cast import assert_history_kept, by_role, forecast, forecaster
from tests.providers.servers.base import INPUT_TOKENS, OUTPUT_TOKENS

REPORT = "Report: Rain in Oslo."


class Outlook(BaseModel):
    city: str
    wet: bool


@pytest.fixture
def run(server, model, way):
    """Runs a member, and checks what holds for every team."""

    def run(member, *args, **options):
        member.model, before = model, len(server.exchanges)
        result = way.run(member, *args, **options)
        made = server.exchanges[before:]
        assert_history_kept(made, thinks="gpt-4" not in model)
        assert all(bool(each.body.get("stream")) == way.streamed for each in made)
        usage = result.usage
        assert (usage.input_tokens, usage.output_tokens) == (len(made) * INPUT_TOKENS, len(made) * OUTPUT_TOKENS)
        return result

    server.script = by_role()
    return run


def test_agent_calls_tools_in_parallel_and_gives_typed_output(server, run):
    both = [call("weather", city="Oslo"), call("weather", city="北京")]
    server.replies(both, call("weather", city="Rome"), call("answer", city="北京", wet=True))
    assert run(forecaster(output=Outlook)).output == Outlook(city="北京", wet=True)
    assert "Rain in 北京." in server.exchanges[-1].request.text


def test_planned_supervisor_with_chinese_names_and_typed_output(server, run):
    plan = delegate(step("a", "研究員", "查"), step("b", "Fact Checker", "Check."), step("c", "作家", "写", needs="ab"))
    roles = by_role(lead=lambda request: deliver("c") if request.last.type == "tool" else plan, 作家=lambda _: "下雨。")
    server.script = lambda r: call("answer", city="Oslo", wet=True) if "answer" in r.tools else roles(r)
    team = Supervisor([forecaster("研究員"), forecaster("Fact Checker"), Agent("作家")], name="主管", output=Outlook)
    assert run(team).output == Outlook(city="Oslo", wet=True)


def test_stepwise_supervisor_with_a_follow_up(server, run):
    steps = [
        delegate(step("a", "one", "Look.")),
        delegate(step("b", "two", "Look again.")),
        deliver("b"),
        "You're welcome.",
    ]
    server.script = by_role(lead=lambda request: steps.pop(0))
    team = Supervisor([forecaster("one"), forecaster("two")], stepwise=True)
    assert run(team, thread="t").answer == REPORT
    assert run(team, "Thanks.", thread="t").answer == "You're welcome."
    assert REPORT in server.exchanges[-1].request.text


def test_network_shares_working_but_not_reasoning_and_goes_on_in_a_thread(server, run):
    server.script = by_role(前台=lambda request: [call("weather", city="Bergen"), handoff("专家")])
    team = Network([forecaster("前台"), forecaster("专家")], share="full")
    assert run(team, thread="t").answer == REPORT
    assert "Rain in Bergen." in server.exchanges[-1].request.text
    assert run(team, "And tomorrow?", thread="t").answer == REPORT


def test_workflow_with_a_parallel_stage_and_a_branch(server, run):
    server.script = by_role(judge=lambda request: handoff("last", "Fine."))
    stages = [[forecaster("one"), forecaster("two")], Agent("judge"), forecaster("last")]
    assert run(Workflow(stages, branches={"judge": ["one", "last"]}, share="full")).answer == REPORT


def test_teams_nested_and_called_as_a_tool(server, run):
    def boss(request):
        return request.last.text if request.last.type == "tool" else call(next(iter(request.tools)), task="Look.")

    plan = delegate(step("a", "desk", "Look.", final=True))
    server.script = by_role(boss=boss, lead=lambda request: plan, front=lambda request: handoff("back"))
    desk = Network([Agent("front"), Workflow([forecaster()], name="back")], name="desk")
    assert run(Agent("boss", tools=[Supervisor([desk], name="气象台").as_tool()])).answer == REPORT


def test_approval_resumes_from_the_store_with_its_reasoning(server, model, way, tmp_path):
    def team():
        return Supervisor([forecaster(approve=["weather"])], model=model, approve_plan=True)

    plan = delegate(step("a", "forecaster", "Look."))
    server.script = by_role(lead=lambda request: deliver("a") if request.last.type == "tool" else plan)
    store = tmp_path / "runs.db"
    result = way.run(team(), store=store)
    result = way.resume(team(), result.id, [result.pending[0].approve()], store=store)
    result = way.resume(team(), result.id, [result.pending[0].edit({"city": "Rome"})], store=store)
    assert result.answer.startswith("Report: Rain in Rome.")
    assert len(server.exchanges) == 4
    assert_history_kept(server.exchanges, thinks="gpt-4" not in model)


def test_follow_ups_repeat_earlier_turns_to_the_byte(server, run):
    agent = forecaster()
    for task in ("Today?", "Tomorrow?", "Friday?"):
        assert run(agent, task, thread="t").answer == REPORT
    second, third = server.exchanges[2], server.exchanges[4]
    assert third.turns[: len(second.turns)] == second.turns


def test_one_team_works_on_one_event_loop_after_another(server, model, caplog):
    server.script = forecast
    agent = forecaster(model=model)

    async def answer():
        result = await agent.arun("Go.")
        gc.collect()  # A client left open by the last loop would now try to close on this one.
        await asyncio.sleep(0)
        return result.answer

    assert [asyncio.run(answer()) for _ in range(2)] == [REPORT, REPORT]
    assert len(server.exchanges) == 4
    assert "Event loop is closed" not in caplog.text


def test_providers_mix_in_one_team_and_one_thread(server, way):
    models = ["anthropic:claude-sonnet-5-6", "openai:gpt-5.6-luna", "deepseek:deepseek-flash"]
    server.script = forecast
    team = Workflow([forecaster(name, model=model) for name, model in zip("abc", models, strict=True)], share="full")
    assert way.run(team, thread="t").answer == REPORT
    assert_history_kept(server.exchanges, thinks=True)
    for member, model in zip(team.inside, [*models[1:], models[0]], strict=True):
        member.model = model
    assert way.run(team, thread="t").answer == REPORT
