"""Where a branch function can lead, read from its return annotation."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin

from langgraph.graph import END as GRAPH_END

from teamgraph.runs.state import unaliased
from teamgraph.teams.workflow import END


def declared_targets(function: Callable[..., Any]) -> list[str | None] | None:
    """The names in its `Literal`, and `None` if it may keep to the order. With no `Literal`, they are unknown."""
    try:
        returned = inspect.signature(function, annotation_format=Format.FORWARDREF).return_annotation
        if isinstance(returned, str):
            returned = inspect.signature(function, eval_str=True).return_annotation
    except Exception:  # An annotation may name what only a type checker imports.
        return None
    targets: list[str | None] = []
    returned = unaliased(returned)
    for part in map(unaliased, get_args(returned) if get_origin(returned) is Union else [returned]):
        if part in (None, NoneType):
            targets.append(None)
        elif get_origin(part) is Literal:
            targets += [END if name == GRAPH_END else name for name in get_args(part)]
        else:
            return None
    return list(dict.fromkeys(targets))
