"""What it takes for a run to pass."""

import pytest
from pydantic import BaseModel

from teamgraph import Agent, Network, Supervisor, UsageError, Workflow, as_member
from teamgraph.insight.evaluation import Case, evaluate
from teamgraph.testing import ScriptedModel, call, delegate, handoff, step
from tests.insight.evaluation.shop import able, members, shop


def faults(team, task="Go.", **expected):
    return evaluate(team, [Case(task, **expected)]).trials[0].faults


def saying(text, name="speaker"):
    return as_member(lambda task: text, name=name)


@pytest.mark.parametrize(
    ("answer", "expected", "passes"),
    [
        ("It is in **New\nYork**.", "in new york", True),
        ("I don’t know.", "don't know", True),
        ("I know.", "no", False),
        ("€120.00 is due.", 120, True),
        ("It is 1,200.", "1200", True),
        ("120", "12", False),
        ("12.5", "12", False),
        ("0.12", "12", False),
        ("1,120", "120", False),
        ("1.50", "1.5", True),
        ("1.55", "1.5", False),
        ("It is -5.", "5", False),
        ("Takes 3-5 days.", "5", True),
        ("None: 0.", 0, True),
        ("年假是２５天。", "25天", True),
        ("包裹在Leeds仓库", ["仓库", "leeds"], True),
        ("Only Leeds.", ["Leeds", "Porto"], False),
        ("Use C++.", "c++", True),
    ],
)
def test_an_answer_is_matched_by_whole_words_and_numbers(answer, expected, passes):
    assert (not faults(saying(answer), answer=expected)) is passes


def test_a_pattern_is_searched_for():
    assert not faults(saying("Due on 1 March."), matches=r"\d+ (March|April)")
    assert "does not match" in faults(saying("Soon."), matches=r"\d")[0]


def test_a_tool_counts_only_when_its_call_succeeds():
    def lookup() -> str:
        raise OSError("down")

    agent = Agent("a", tools=[lookup], model=ScriptedModel([call("lookup"), "Done."]))
    assert faults(agent, tools="lookup") == ["no successful call of lookup"]
    assert not faults(shop(), "invoice 4", tools="find_invoice")


def test_a_users_function_judges_and_its_mistakes_never_pass():
    async def long_enough(result, case):
        return len(result.answer) >= case.extra["least"]

    def asserting(result):
        assert result.answer == "Bye.", "it never says goodbye"
        return True

    hello = saying("Hello.")
    assert not faults(hello, check=long_enough, extra={"least": 3})
    assert faults(hello, check=long_enough, extra={"least": 30}) == ["long_enough returned False"]
    assert "it never says goodbye" in faults(hello, check=asserting)[0]
    assert "KeyError" in faults(hello, check=long_enough)[0]
    for unclear in (None, "wrong", 0.1, (False, "why")):
        assert faults(hello, check=lambda result, verdict=unclear: verdict)


def test_a_member_that_only_hands_over_is_not_where_the_request_went():
    network = Network(members(), model=ScriptedModel(able))
    assert not faults(network, "parcel 1", route="shipping")
    assert not faults(network, "parcel 1", route="Billing -> shipping")
    assert faults(network, "parcel 1", route="billing") == ["the route was (billing) > shipping, not billing"]


def test_a_member_that_works_before_it_hands_over_is_on_the_route():
    script = [call("find_invoice", number=1), handoff("shipping"), "Leeds."]
    assert faults(Network(members(), model=ScriptedModel(script)), route="shipping")


@pytest.mark.parametrize(
    ("route", "passes"),
    [("a > b", True), (["a", "b"], True), ("b + a", True), ([["b", "a"]], True), ("b > a", False), ("b", False)],
)
def test_a_route_names_everyone_who_works_in_order(route, passes):
    plan = delegate(step("1", "a", "First."), step("2", "b", "Then.", needs=["1"], final=True))
    team = Supervisor([saying("A", "a"), saying("B", "b")], model=ScriptedModel([plan]))
    assert (not faults(team, route=route)) is passes


def test_a_route_may_name_a_nested_team_or_its_members_or_a_subagent():
    team = Workflow([Workflow([saying("A", "a"), saying("B", "b")], name="inner"), saying("C", "c")])
    assert not faults(team, route="inner > c")
    assert not faults(team, route="a > b > c")
    assert faults(team, route="a > c")
    script = ScriptedModel(lambda request: "Done." if request.last.type == "tool" else call("a", task="Go."))
    main = Agent("main", tools=[saying("A", "a").as_tool(), saying("B", "b").as_tool()], model=script)
    assert not faults(main, route="a")
    assert faults(main, route="b")


def test_a_stage_that_chooses_its_successor_is_on_the_route_and_typing_the_answer_is_not():
    class Note(BaseModel):
        text: str

    model = ScriptedModel(lambda request: handoff("b") if "handoff" in request.tools else call("answer", text="B"))
    team = Workflow([Agent("a"), saying("B", "b")], branches={"a": ["b", "END"]}, model=model, output=Note)
    assert not faults(team, route="a > b")
    assert faults(team, route="b") == ["the route was a > b, not b"]


def test_a_supervisor_that_answers_by_itself_is_its_own_route():
    assert not faults(shop(), "Hello.", route="shop")
    assert faults(shop(), "Hello.", route="billing")
    assert faults(shop(), "invoice 1", route="shop")


@pytest.mark.parametrize(
    ("expected", "words"),
    [
        ({"route": "biling"}, 'Did you mean "billing"?'),
        ({"tools": "find_invoices"}, 'Did you mean "find_invoice"?'),
        ({"answer": "8", "state": {"plan": 1}}, "plan"),
        ({"extra": {"solution": "8"}}, "expects nothing.*solution"),
    ],
)
def test_a_case_that_could_not_be_judged_is_refused_before_any_call(expected, words):
    team = shop()
    with pytest.raises(UsageError, match=words):
        evaluate(team, [Case("invoice 4", answer="8"), Case("invoice 4", **expected)])
    assert not team.model.requests
