import pytest
from langgraph.types import interrupt

from teamgraph import Decision, Network, Supervisor, UsageError, Workflow
from teamgraph.testing import ScriptedModel, call, delegate, step
from tests.scripts import assert_portable, says, uses


@pytest.fixture
def paid():
    return []


@pytest.fixture
def pay(paid):
    def pay(amount: int, to: str = "shop"):
        paid.append(amount)
        return f"paid {amount} to {to}"

    return pay


def test_parallel_approvals_at_any_depth_show_at_once_and_are_decided_separately(pay, paid, store):
    deep = Network(
        [Workflow([uses("boss", uses("deep", pay, approve=True, amount=1).as_tool(), task="Pay.")])], name="far"
    )
    plan = delegate(
        step("a", "far", "Go."), step("b", "near", "Go."), step("w", "writer", "Go.", needs=["a", "b"], final=True)
    )
    team = Supervisor(
        [deep, uses("near", pay, approve=True, amount=2), says("writer", "Done.")], model=ScriptedModel([plan])
    )
    paused = team.run("Go.", store=store)
    assert [(each.agent, each.tool, each.args) for each in paused.pending] == [
        ("deep", "pay", {"amount": 1}),
        ("near", "pay", {"amount": 2}),
    ]
    half = team.resume(paused.id, [paused.pending[1].approve()], store=store)
    assert (paid, half.pending) == ([2], paused.pending[:1])
    done = team.resume(paused.id, [paused.pending[0].approve()], store=store)
    assert (paid, done.answer, done.usage.calls) == ([2, 1], "Done.", 8)


def test_a_decision_sent_twice_does_not_answer_the_next_request(pay, paid, store):
    agent = says("agent", call("pay", amount=1), call("pay", amount=2), "Done.", tools=[pay], approve=[pay])
    first = agent.run("Go.", store=store)
    decision = first.pending[0].approve()
    second = agent.resume(first.id, [decision, decision], store=store)
    again = agent.resume(first.id, [decision], store=store)
    assert (paid, again.pending) == ([1], second.pending)
    agent.resume(first.id, [second.pending[0].approve()], store=store)
    assert agent.resume(first.id, [second.pending[0].approve()], store=store).answer == "Done."
    assert paid == [1, 2]


def test_unknown_or_contradictory_decisions_are_refused_and_change_nothing(pay, paid):
    agent = uses("agent", pay, approve=True, amount=1)
    paused = agent.run("Go.")
    (pending,) = paused.pending
    for decisions in (
        [Decision("made-up", "approve")],
        [pending.approve(), pending.reject()],
        [Decision(pending.id, "reply")],
        ["yes"],
    ):
        with pytest.raises(UsageError):
            agent.resume(paused.id, decisions)
    assert (agent.resume(paused.id).pending, paid) == ([pending], [])


def test_a_rejected_call_is_refused_again_without_asking_but_a_changed_one_is_asked(pay, paid, store):
    agent = says(
        "agent", call("pay", amount=9), call("pay", amount=9), call("pay", amount=1), tools=[pay], approve=["pay"]
    )
    paused = agent.run("Go.", store=store)
    again = agent.resume(paused.id, [paused.pending[0].reject("Too much.")], store=store)
    assert ["Too much." in request.last.text for request in agent.model.requests[1:]] == [True, True]
    assert (again.pending[0].args, paid) == ({"amount": 1}, [])


def test_one_of_two_equal_calls_can_be_rejected_and_the_other_approved(pay, paid, store):
    agent = says("agent", [call("pay", amount=5), call("pay", amount=5)], "Done.", tools=[pay], approve=["pay"])
    paused = agent.run("Go.", store=store)
    agent.resume(paused.id, [paused.pending[0].reject("A duplicate."), paused.pending[1].approve()], store=store)
    assert paid == [5]


def test_an_edit_is_validated_and_the_model_is_told(pay, paid, store):
    agent = uses("agent", pay, approve=True, amount=900, to="bank")
    paused = agent.run("Go.", store=store)
    for bad, cause in (({"amount": "lots"}, "valid integer"), ({"amont": 9}, "amont")):
        paused = agent.resume(paused.id, [paused.pending[0].edit(bad)], store=store)
        assert (cause in paused.pending[0].note, paid) == (True, [])
    done = agent.resume(paused.id, [paused.pending[0].edit({"amount": 9})], store=store)
    assert "paid 9 to bank" in done.answer
    assert "changed the arguments" in done.answer


def test_an_approved_tool_can_ask_questions_of_its_own(store):
    def book():
        return f"{interrupt('Which day?')} at {interrupt('What time?')}"

    agent = uses("agent", book, approve=True)
    result = agent.run("Go.", store=store)
    result = agent.resume(result.id, [result.pending[0].approve()], store=store)
    for question, reply in (("Which day?", "Monday"), ("What time?", "noon")):
        (pending,) = result.pending
        assert (pending.kind, pending.agent, pending.question) == ("question", "agent", question)
        result = agent.resume(result.id, [pending.reply(reply)], store=store)
    assert result.answer == "agent: Monday at noon"


def test_a_function_can_ask_the_user(store):
    def ask(task):
        return interrupt({"choose": ["red", "blue"]})

    team = Workflow([ask])
    paused = team.run("Go.", store=store)
    assert team.resume(paused.id, paused.pending[0].reply("red"), store=store).answer == "red"


def test_a_plan_can_be_rejected_edited_and_approved(store):
    a, b = says("a", "From a."), says("b", "From b.")
    lead = ScriptedModel([delegate(step("1", "a", "First try.")), delegate(step("1", "a", "Second try.", final=True))])
    team = Supervisor([a, b], model=lead, approve_plan=True)
    result = team.run("Go.", store=store)
    result = team.resume(result.id, [result.pending[0].reject("Think again.")], store=store)
    assert "Think again." in lead.requests[1].last.text
    result = team.resume(result.id, [result.pending[0].edit({"steps": [step("1", "c", "Go.")]})], store=store)
    assert "no member 'c'" in result.reason
    result = team.resume(
        result.id, [result.pending[0].edit({"steps": [step("1", "b", "Go.", final=True)]})], store=store
    )
    assert (result.answer, a.model.requests) == ("From b.", [])


def test_a_new_message_closes_pending_calls_as_not_run(pay, paid, store):
    agent = says("agent", call("pay", amount=1), "Understood.", tools=[pay], approve=["pay"])
    paused = agent.run("Pay.", thread="t", store=store)
    assert agent.run("Never mind.", thread="t", store=store).answer == "Understood."
    assert_portable(agent.model.requests[1].messages)
    assert "pay(amount=1): not run" in agent.model.requests[1].text
    with pytest.raises(UsageError, match="A new message came"):
        agent.resume(paused.id, [paused.pending[0].approve()], store=store)
    assert paid == []


def test_a_changed_team_is_refused_and_changed_instructions_are_not(pay, tmp_path):
    def build(*others, **settings):
        return Workflow([uses("payer", pay, approve=True, amount=1, settings=settings), *others])

    store = tmp_path / "runs.db"
    paused = build().run("Go.", store=store)
    decisions = [paused.pending[0].approve()]
    with pytest.raises(UsageError, match=r"team has changed.*auditor"):
        build(says("auditor", "x")).resume(paused.id, decisions, store=store)
    assert build(instructions="Be brief.").resume(paused.id, decisions, store=store).status == "done"
