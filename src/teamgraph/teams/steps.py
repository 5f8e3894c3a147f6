"""A plan's steps as a model writes them, and as they are run: with each `for_each` written out."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from teamgraph.members.moves import faults

MOST_STEPS = 200
ITEM = "{item}"

type Groups = dict[str, list[str]]
"""What else names a repeated step's copies: its id names them all, and `id:item` names those for that item."""

_Texts = list[Annotated[str, Field(min_length=1)]]


class BadPlan(Exception):
    """Its message is for the model."""


class Step(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = Field(min_length=1, max_length=100)
    agent: str
    task: str = Field(min_length=1)
    needs: Annotated[_Texts, BeforeValidator(lambda given: given or [])] = []
    final: Annotated[bool, BeforeValidator(lambda given: given or False)] = False


class _Written(Step):
    for_each: _Texts | None = None


class _Plan(BaseModel):
    steps: list[_Written] = Field(min_length=1)


def written_out(args: Mapping[str, Any], earlier: Groups) -> tuple[list[Step], Groups]:
    """The steps of a `delegate` call, whose needs name single steps, and the groups of all plans so far."""
    try:
        written = _Plan.model_validate(args).steps
    except ValidationError as error:
        raise BadPlan(faults(error)) from None
    if (count := sum(len(each.for_each or ()) or 1 for each in written)) > MOST_STEPS:
        raise BadPlan(f"A plan has at most {MOST_STEPS} steps, counting each item. This one has {count}.")
    steps = [step for each in written for step in _copies(each)]
    ids = Counter([*(step.id for step in steps), *(each.id for each in written if each.for_each)])
    if twice := [id for id, uses in ids.items() if uses > 1]:
        raise BadPlan(f"Two steps have the id {twice[-1]!r}.")
    groups = {name: list(members) for name, members in earlier.items() if name not in ids}
    for each in written:
        # Its copies would replace other items' results.
        if each.for_each and (taken := earlier.get(each.id)):
            raise BadPlan(f"The id {each.id!r} is taken. Use another, or redo one item as a step such as {taken[0]!r}.")
        if each.for_each == [] and ITEM in each.task:
            raise BadPlan(f"Step {each.id!r} has {ITEM} in its task, but its `for_each` lists no items.")
        for number, item in enumerate(each.for_each or (), 1):
            for name in dict.fromkeys([each.id, f"{each.id}:{item}", each.id.replace(ITEM, item)]):
                if name == each.id or name not in ids:
                    groups.setdefault(name, []).append(f"{each.id}.{number}")
    for step in steps:
        step.needs = list(dict.fromkeys(id for need in step.needs for id in groups.get(need, [need])))
    return steps, groups


def _copies(written: _Written) -> list[Step]:
    fields = written.model_dump(exclude={"for_each"})
    task = written.task if ITEM in written.task else f"{written.task}\n{ITEM}"

    def copy(number: int, item: str) -> dict[str, Any]:
        needs = [need.replace(ITEM, item) for need in written.needs]
        return {"id": f"{written.id}.{number}", "task": task.replace(ITEM, item), "needs": needs}

    changes = [copy(*each) for each in enumerate(written.for_each or (), 1)] or [{}]
    return [Step.model_construct(**fields | each) for each in changes]
