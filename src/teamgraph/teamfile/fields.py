"""Pydantic classes from the fields that a team file declares."""

import json
import operator
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, create_model

from teamgraph.runs.state import AGENTS_OWN
from teamgraph.teamfile.importing import import_object
from teamgraph.teamfile.places import Place
from teamgraph.teamfile.reading import Unquoted
from teamgraph.teamfile.schema import Declaration

_ITEMS: dict[str, Any] = {"str": str, "int": int, "float": float, "bool": bool, "dict": dict[str, Any], "list": Any}


def _append(items: list[Any], more: Any) -> list[Any]:
    return [*items, *(more if isinstance(more, list) else [more])]


def _last(_: Any, value: Any) -> Any:
    return value


# Each with the types that it can join.
_REDUCERS: dict[str, tuple[Callable[[Any, Any], Any], tuple[str, ...]]] = {
    "append": (_append, ("list",)),
    "add": (operator.add, ("int", "float", "str", "list")),
    "merge": (operator.or_, ("dict",)),
    "max": (max, ("int", "float")),
    "min": (min, ("int", "float")),
    "last": (_last, tuple(_ITEMS)),
}


def declared_class(title: str, fields: Mapping[str, Declaration], place: Place, folder: Path) -> type[BaseModel]:
    """`title` is "Input", "Output", "State" or, inside those, "Item"."""
    definitions: dict[str, Any] = {}
    for name, field in fields.items():
        here = place / name
        if not name.isidentifier() or name.startswith("_"):
            raise here.error(f'"{name}" cannot name a field. Start with a letter, and use letters, digits and "_".')
        if name in dir(BaseModel) or name == "Config" or (title == "State" and name in AGENTS_OWN):
            raise here.error(f'The name "{name}" is reserved. Give the field another.')
        hint = _hint(field, here, folder)
        default = ...
        if "default" in field.model_fields_set:
            hint = hint | None if field.default is None else hint
            default = _default(field, hint, here / "default")
        if field.reducer:
            if title != "State":
                raise (here / "reducer").error('Only the fields of "state" have reducers. Remove it.')
            hint = Annotated[hint, _reducer(field, field.reducer, here / "reducer", folder)]
        definitions[name] = hint, Field(default, description=field.description)
    return create_model(title, **definitions)


def _hint(field: Declaration, place: Place, folder: Path) -> Any:
    item = _ITEMS[field.type.removeprefix("list[").removesuffix("]")]
    if field.fields:
        if field.type not in ("dict", "list") or field.choices:
            raise (place / "fields").error('"fields" needs "type: dict" or "type: list", and no "choices".')
        item = declared_class("Item", field.fields, place / "fields", folder)
    elif field.choices:
        try:
            item = Literal[tuple(map(TypeAdapter(item).validate_python, field.choices))]
        except ValidationError:
            raise (place / "choices").error(f"The choices do not fit the type {field.type}. Change one.") from None
    return list[item] if field.type.startswith("list") else item  # type: ignore[valid-type]


def _default(field: Declaration, hint: Any, place: Place) -> Any:
    is_text = field.type in ("str", "list[str]") or field.fields or (field.type == "list" and field.choices)
    try:
        return TypeAdapter(hint).validate_python(field.default if is_text else _as_json(field.default))
    except ValidationError as error:
        raise place.error(f"The default does not fit the field. {error.errors()[0]['msg']}.") from None


def _as_json(value: Any) -> Any:
    """Where no type says what unquoted text is, it is what JSON would make of it."""
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    try:
        return json.loads(value) if isinstance(value, Unquoted) else value
    except ValueError:
        return str(value)


def _reducer(field: Declaration, name: str, place: Place, folder: Path) -> Any:
    if ":" in name:
        with place.blamed():
            reducer = import_object(name, folder)
        if not callable(reducer):
            raise place.error(f"{name} should be a function of the value and an update.")
        return reducer
    place.require(name, _REDUCERS, "The reducer is", "reducer")
    kind = field.type.partition("[")[0]
    if kind not in _REDUCERS[name][1] or (name == "merge" and field.fields):
        fitting = [each for each, (_, kinds) in _REDUCERS.items() if kind in kinds and each != name]
        raise place.error(f'"{name}" cannot join this field, of type {field.type}. Use {" or ".join(fitting)}.')
    if field.default is None and name != "last" and (name in ("max", "min") or "default" in field.model_fields_set):
        raise place.error(f'"{name}" needs a value to start from. Give the field a "default" other than null.')
    return _REDUCERS[name][0]
