"""Users' code with `type` statements, and with annotations that are never evaluated."""

import operator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict

from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from teamgraph import Workflow
from teamgraph.insight import Case, evaluate
from teamgraph.teams.drawing import mermaid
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
