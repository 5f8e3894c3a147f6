"""Users' code with `type` statements, and with annotations that are never evaluated."""

import operator
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

import pytest
from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from teamgraph import UsageError, Workflow
from teamgraph.insight import Case, evaluate
from teamgraph.teams.drawing import mermaid
from teamgraph.testing import call
from tests.scripts import says

if TYPE_CHECKING:
    from teamgraph import Result, Work

type Appended[T] = Annotated[list[T], operator.add]
type Notes = Appended[str]
type Next = Literal["last", "END"]
type Tree = Leaf | list[Tree]


@dataclass
class Leaf:
    weight: int


def test_a_reducer_behind_an_alias_still_reduces():
    class Notebook(TypedDict):
        notes: Notes

    def first(task):
        return Command(update={"notes": ["a"]})

    def second(task):
        return Command(update={"notes": ["b"]})

    assert Workflow([first, second], state_schema=Notebook).run("Go.").state == {"notes": ["a", "b"]}


def test_a_class_behind_an_alias_survives_a_graphs_pause(tmp_path):
    class Garden(MessagesState):
        tree: Tree

    def weigh(state):
        interrupt("Ready?")
        return {"messages": [("ai", str(state["tree"][0].weight))]}

    steps = [("plant", lambda state: {"tree": [Leaf(3)]}), ("weigh", weigh)]
    team = Workflow([StateGraph(Garden).add_sequence(steps).add_edge(START, "plant").compile(name="garden")])
    paused = team.run("Go.", store=tmp_path / "runs.db")
    assert team.resume(paused.id, paused.pending[0].reply("Yes."), store=tmp_path / "runs.db").answer == "3"


def test_annotations_may_name_what_only_a_type_checker_imports():
    def count(task: str, results: list[Work]) -> str:
        return str(len(results))

    def check(result: Result) -> bool:
        return result.answer == "1"

    (trial,) = evaluate(Workflow([says("first", "One."), count]), [Case("Go.")], check=check).trials
    assert trial.passed


def test_a_branchs_targets_are_drawn_from_an_alias():
    def aliased(text: str, results: list[Work]) -> Next: ...
    def spelt_out(text: str) -> Literal["last", "END"]: ...
    def unknown(text): ...

    def drawn(choose):
        choose.__name__ = "choose"
        return mermaid(Workflow([says(name) for name in ("first", "middle", "last")], branches={"first": choose}))

    assert drawn(aliased) == drawn(spelt_out) != drawn(unknown)


def test_a_partial_tool_gets_its_config():
    def look(prefix: str, config: RunnableConfig) -> str:
        return f"{prefix} {bool(config['configurable'])}"

    agent = says("agent", call("look"), lambda request: request.last.text, tools=[partial(look, prefix="seen")])
    assert agent.run("Go.").answer == "seen True"


def test_a_tool_whose_argument_has_an_unknown_type_is_refused_by_name():
    def look(prefix: str, work: Work) -> str: ...

    with pytest.raises(UsageError, match="Work"):
        says("agent", tools=[partial(look, prefix="seen")])


def test_a_strict_output_with_a_date_is_given_back():
    class Booking(BaseModel, strict=True):
        day: date

    assert says("agent", call("answer", day="2027-01-08"), output=Booking).run("Go.").output.day == date(2027, 1, 8)
