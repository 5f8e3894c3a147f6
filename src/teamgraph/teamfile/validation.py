"""Pydantic's findings, in the words of a team file."""

import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from teamgraph.errors import UsageError
from teamgraph.teamfile.places import Place, choices
from teamgraph.teamfile.schema import TEAM, MemberSpec, unknown_form

_MOST_SHOWN = 10
_EXPECTED = {
    "string_type": "text. If it starts with [ or {, or has a colon in it, put it in quotes",
    "list_type": 'a list. Start each item on its own line with "- "',
    "dict_type": 'a mapping, of lines such as "key: value"',
    "model_type": 'a mapping, of lines such as "key: value"',
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
}


def validated(data: Any, root: Place) -> MemberSpec:
    try:
        return TEAM.validate_python(data)
    except ValidationError as error:
        found = sorted((_explained(each, root) for each in error.errors()), key=lambda each: each[0].line)
    lines = list(dict.fromkeys(str(place.error(message)) for place, message in found))
    more = [f"And {len(lines) - _MOST_SHOWN} more."] * (len(lines) > _MOST_SHOWN)
    raise UsageError("\n".join(lines[:_MOST_SHOWN] + more))


def _explained(fault: ErrorDetails, place: Place) -> tuple[Place, str]:
    """Values are not quoted back unless they should be one of a few words: a misplaced one may be a secret."""
    for key in fault["loc"]:
        place /= key
    kind, given, context = fault["type"], fault["input"], fault.get("ctx", {})
    name = next((f'"{key}"' for key in reversed(place.keys) if isinstance(key, str)), "The file")
    subject = f"An item of {name}" if place.keys and isinstance(place.keys[-1], int) else name
    if kind == "key":
        return place / context["key"], context["message"]
    if kind in ("member", "stage", "tool"):
        blamed, message = unknown_form(kind, given)
        return place / (blamed or ""), message
    if kind == "missing":
        return place, f'"{fault["loc"][-1]}" is missing. Add it.'
    if kind == "value_error":
        return place, str(context["error"])
    if given is None or kind in ("too_short", "string_too_short"):
        return place, f"{subject} is empty. Give it a value."
    if kind == "literal_error" and isinstance(given, str):
        allowed = re.findall(r"'(.*?)'", context["expected"])
        return place, f'{subject} cannot be "{given[:100]}". {choices(given, allowed, "Choices")}'
    if kind in _EXPECTED:
        return place, f"{subject} should be {_EXPECTED[kind]}."
    return place, f"{subject} {fault['msg'].removeprefix('Input ')}."
