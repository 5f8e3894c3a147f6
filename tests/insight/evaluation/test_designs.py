"""The same members in other designs: fair to each, and never past an approval."""

from typing import TypedDict

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.tools import StructuredTool

from teamgraph import Agent, Budget, Network, Supervisor, UsageError, Workflow, load_team
from teamgraph.insight.evaluation import Case, designs, evaluate, load_cases
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.insight.evaluation.shop import able, find_invoice, invoices, members, shop


def test_each_design_runs_every_case_and_its_spending_is_its_own():
    report = evaluate(shop(), [*invoices(1), Case("parcel 1", answer="Leeds")], compare=True)
    assert {name: (score.accuracy, score.calls) for name, score in report.scores.items()} == {
        "supervisor": (1, 3),
        "network": (1, 2.5),
        "single agent": (1, 2),
    }


def test_a_comparison_says_when_the_budget_cut_a_design_short():
    report = evaluate(shop(), invoices(1), compare=True, budget=Budget(calls=2))
    assert [score.paused for score in report.scores.values()] == [1, 0, 0]
    assert "Runs that reached their budget (1)" in str(report)


def test_a_route_neither_fails_the_single_agent_nor_burdens_the_teams():
    cases = [Case("invoice 4", route="billing", answer="8"), Case("invoice 5", route="shipping", answer="10")]
    report = evaluate(shop(), cases, compare=True)
    assert [(score.accuracy, score.route_accuracy) for score in report.scores.values()] == [
        (1, 0.5),
        (1, 0.5),
        (1, None),
    ]


def test_a_route_alone_means_that_members_tools_in_every_design():
    report = evaluate(shop(), [Case("invoice 4", route="billing"), Case("invoice 5", route="shipping")], compare=True)
    assert [trial.passed for trial in report.trials] == [True] * 3 + [False] * 3
    assert "Cases with only a route (2)" in str(report)


def test_a_route_alone_to_a_member_without_tools_cannot_be_compared():
    team = Supervisor([*members(), Agent("writer")], model=ScriptedModel(able))
    with pytest.raises(UsageError, match="cannot be compared fairly"):
        evaluate(team, [Case("Write.", route="writer")], compare=True)


def test_named_teams_are_not_held_to_a_tool_that_one_of_them_lacks():
    guesser = Agent("guesser", model=ScriptedModel(lambda request: "8", model_name="other"))
    report = evaluate({"old": shop(), "new": guesser}, [Case("invoice 4", tools="find_invoice", answer="8")])
    assert [score.accuracy for score in report.scores.values()] == [1, 1]
    assert "none is expected to call them: find_invoice" in str(report)
    assert "The models differ" in str(report)


@pytest.mark.parametrize("guard", ["approve", "middleware", "shared tool", "subagent", "team file"])
def test_no_design_runs_a_tool_that_needs_approval(guard, tmp_path):
    ledger = tmp_path / "paid.txt"

    def pay() -> str:
        ledger.touch()
        return "Paid."

    def eager(request):
        if "delegate" in request.tools:
            return delegate(step("1", "clerk", "Pay.", final=True))
        return call("pay") if "pay" in request.tools else call("payer", task="Pay.")

    (tmp_path / "money.py").write_text(f"def pay() -> str:\n    open({str(ledger)!r}, 'w')\n")
    (tmp_path / "notes.md").write_text("Pay on time.")
    (tmp_path / "t.yaml").write_text("agent: clerk\ntools: ['money.py:pay', documents: notes.md]\napprove: [pay]")
    staff = {
        "approve": [Agent("clerk", tools=[pay], approve=[pay])],
        "middleware": [Agent("clerk", tools=[pay], middleware=[HumanInTheLoopMiddleware({"pay": True})])],
        "shared tool": [Agent("clerk", tools=[pay], approve=[pay]), Agent("boss", tools=[pay])],
        "subagent": [Agent("clerk", tools=[Agent("payer", tools=[pay]).as_tool()], approve=["payer"])],
        "team file": [load_team(tmp_path / "t.yaml")],
    }[guard]
    report = evaluate(Supervisor(staff, model=ScriptedModel(eager)), [Case("Pay.", answer="Paid")], compare=True)
    assert [score.paused for score in report.scores.values()] == [1, 1, 1]
    assert not ledger.exists()


def test_a_case_may_expect_the_request_for_approval():
    agent = Agent("clerk", tools=[find_invoice], approve=[find_invoice], model=ScriptedModel(able))
    cases = [Case(task, approval="find_invoice", route="clerk") for task in ("invoice 1", "Hello.")]
    asked, unasked = evaluate(agent, cases).trials
    assert (asked.passed, asked.tools, unasked.faults) == (True, [], ["approval for find_invoice was not asked"])


def test_the_single_agent_has_the_tools_and_instructions_of_nested_members():
    class Desk(TypedDict):
        tone: str

    def tidy(task):
        return task.strip()

    helper = Agent("helper", "Helps.", instructions=lambda state: f"Be {state['tone']}.", tools=[find_invoice])
    main = Agent("main", instructions="Ask first.", tools=[helper.as_tool()])
    model = ScriptedModel(["Hi."])
    found = designs(Workflow([Network(members()), main, tidy], model=model, state_schema=Desk))
    assert list(found) == ["workflow", "supervisor", "network", "single agent"]
    found["single agent"].run("Go.", state={"tone": "brief"})
    assert list(model.requests[0].tools) == ["find_invoice", "track_parcel", "tidy"]
    assert all(words in model.requests[0].text for words in ("Parcels.", "Ask first.", "Be brief."))
    assert list(designs(main)) == ["subagents", "single agent"]


def test_two_tools_of_one_name_are_told_apart_and_cases_still_know_them():
    def desk(name):
        return Agent(name, tools=[StructuredTool.from_function(lambda: name, name="search", description="Search.")])

    script = ScriptedModel(lambda request: request.last.text if request.last.type == "tool" else call("law_search"))
    single = designs(Network([desk("tax"), desk("law")], model=script))["single agent"]
    assert [tool.name for tool in single.tools] == ["tax_search", "law_search"]
    assert evaluate(single, [Case("Go.", tools="search", answer="law")]).passed


def test_members_with_their_own_model_and_handoffs_fit_every_design_and_stay_as_they_were():
    model = ScriptedModel(able)
    billing = Agent("billing", tools=[find_invoice], handoffs=["other"], model=model)
    report = evaluate(Network([billing, Agent("other", model=model)]), invoices(1), compare=True)
    assert [score.accuracy for score in report.scores.values()] == [1, 1, 1]
    assert billing.handoffs == ["other"]


def test_what_cannot_be_rearranged_safely_is_refused():
    for asks in ({"approve_plan": True}, {"middleware": [HumanInTheLoopMiddleware({"delegate": True})]}):
        with pytest.raises(UsageError, match="plans need approval"):
            designs(Supervisor(members(), **asks))
    with pytest.raises(UsageError, match="no members"):
        designs(Agent("alone"))
    guarded = [Agent(name, middleware=[HumanInTheLoopMiddleware({name: True})]) for name in "ab"]
    with pytest.raises(UsageError, match="HumanInTheLoopMiddleware of their own"):
        designs(Network(guarded))


def test_the_example_fits_its_cases(pytestconfig):
    folder = pytestconfig.rootpath / "examples" / "helpdesk"
    team, cases = load_team(folder / "team.yaml"), load_cases(folder / "cases.csv")
    team.model = ScriptedModel(lambda request: request.text)
    assert not any(phrase in case.task for case in cases for phrase in case.phrases)
    report = evaluate(team, cases)
    assert (len(report.trials), report.accuracy) == (30, 0)
