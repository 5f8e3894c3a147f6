"""A step with `for_each`."""

import asyncio

import pytest

from teamgraph import Agent, Supervisor, as_member
from teamgraph.insight import replay
from teamgraph.testing import ScriptedModel, delegate, deliver, step
from tests.scripts import events, streamed, uses

CITIES = ["Oslo", "北京", "Lima"]
LOOK_UP = step("r", "finder", "Look up {item}.", for_each=CITIES)


def finder(task):
    return f"<{task}>"


def writer(task, results):
    return f"{task} {' '.join(work.result for work in results)}"


def team(*replies, members=(finder, writer)):
    return Supervisor(members, model=ScriptedModel(list(replies)))


def test_it_runs_once_for_each_item_and_its_id_names_all_the_results(store):
    result = team(delegate(LOOK_UP, step("w", "writer", "All:", needs=["r"], final=True))).run("Go.", store=store)
    assert result.answer == "All: <Look up Oslo.> <Look up 北京.> <Look up Lima.>"
    (plan,) = events(result, "plan")
    assert [(each["id"], each["needs"]) for each in plan.data["steps"]] == [
        ("r.1", []), ("r.2", []), ("r.3", []), ("w", ["r.1", "r.2", "r.3"]),
    ]  # fmt: skip


@pytest.mark.parametrize(("id", "need"), [("r", "r:{item}"), ("r_{item}", "r_{item}")])
def test_sections_each_get_their_own_items_result_and_stream_in_order(id, need):
    write = step("w", "writer", "{item}:", for_each=["Lima", "Oslo"], needs=[need], final=True)
    pieces, result = streamed(team(delegate(LOOK_UP | {"id": id}, write)).stream("Go."))
    assert "".join(pieces) == result.answer == "Lima: <Look up Lima.>\n\nOslo: <Look up Oslo.>"


async def test_one_items_section_does_not_wait_for_another_items_research():
    written = asyncio.Event()

    async def finder(task):
        if "Oslo" in task:
            await asyncio.wait_for(written.wait(), 10)
        return "found"

    async def writer(task, results):
        written.set()
        return task

    write = step("w", "writer", "{item}", for_each=CITIES, needs=["r:{item}"], final=True)
    assert (await team(delegate(LOOK_UP, write), members=[finder, writer]).arun("Go.")).answer.split() == CITIES


@pytest.mark.parametrize(
    ("task", "items", "answer"),
    [
        ("Look this up.", ["Oslo"], "<Look this up.\nOslo>"),
        ("{item} in {braces}", ["{item}", "{0}"], "<{item} in {braces}>\n\n<{0} in {braces}>"),
        ("Year {item}", [2026, 2026], "<Year 2026>\n\n<Year 2026>"),
        ("Explain {item}", None, "<Explain {item}>"),
    ],
)
def test_an_item_always_reaches_the_member_as_it_was_written(task, items, answer):
    assert team(delegate(step("r", "finder", task, final=True) | {"for_each": items})).run("Go.").answer == answer


def test_items_that_are_numbers_are_not_taken_for_positions():
    find = step("r", "finder", "{item}", for_each=[2, 1])
    write = step("w", "writer", "{item}", for_each=[2, 1], needs=["r:{item}"], final=True)
    assert team(delegate(find, write)).run("Go.").answer == "2 <2>\n\n1 <1>"


def test_later_plans_and_deliver_name_a_group(store):
    again = step("w", "writer", "{item}:", for_each=["Lima", "Oslo"], needs=["r:{item}"])
    result = team(delegate(LOOK_UP), delegate(again), deliver("w", "w.1")).run("Go.", store=store)
    assert result.answer == "Lima: <Look up Lima.>\n\nOslo: <Look up Oslo.>"


def test_an_item_that_is_done_again_takes_its_place_in_the_group():
    redo, write = step("r.2", "finder", "Again."), step("w", "writer", "All:", needs=["r"], final=True)
    lead = ScriptedModel([delegate(LOOK_UP), delegate(LOOK_UP | {"for_each": ["北京"]}, write), delegate(redo, write)])
    result = Supervisor([finder, writer], model=lead).run("Go.")
    assert "The id 'r' is taken" in lead.requests[2].last.text
    assert result.answer == "All: <Look up Oslo.> <Again.> <Look up Lima.>"


def test_one_failed_item_keeps_the_others_and_bars_the_whole_group():
    def finder(task):
        if "Lima" in task:
            raise LookupError("No such city.")
        return f"<{task}>"

    lead = ScriptedModel(
        [delegate(LOOK_UP), deliver("r"), delegate(step("w", "writer", "All:", needs=["r"])), deliver("r.1", "r:北京")]
    )
    assert Supervisor([finder, writer], model=lead).run("Go.").answer == "<Look up Oslo.>\n\n<Look up 北京.>"
    assert "finished steps: r.1, r.2." in lead.requests[2].last.text
    assert "needs 'r.3', which has no result" in lead.requests[3].last.text


def test_each_item_has_its_own_approval_and_a_resume_still_knows_the_group(store):
    paid = []

    def pay():
        """Pay."""
        paid.append(1)
        return "paid"

    plan = delegate(step("p", "payer", "Pay {item}.", for_each=["rent", "tax"]))
    desk = team(plan, deliver("p"), members=[uses("payer", pay, approve=True)])
    paused = desk.run("Go.", store=store)
    rent, tax = paused.pending
    paused = desk.resume(paused.id, [rent.approve()], store=store)
    assert (paid, [each.id for each in paused.pending]) == ([1], [tax.id])
    assert desk.resume(paused.id, [tax.approve()], store=store).answer == "payer: paid\n\npayer: paid"


def test_a_replay_reroutes_one_item_alone():
    other = Agent("other", "Also finds.", model=ScriptedModel(lambda request: "other"))
    plan = delegate(LOOK_UP, step("w", "writer", "All:", needs=["r"], final=True))
    cities = team(plan, members=[as_member(finder), other, writer])
    tried = replay(cities, cities.run("Go."), route={"r.2": "other"})
    assert tried.result.answer == "All: <Look up Oslo.> other <Look up Lima.>"
