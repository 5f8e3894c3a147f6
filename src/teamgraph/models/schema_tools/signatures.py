"""A tool in a line or two, which takes far fewer tokens than its JSON schema."""

import json
import re
from collections.abc import Iterator
from typing import Any

from teamgraph.models.schema_tools.base import Json
from teamgraph.models.schema_tools.schemas import ANY_SCALAR, alternatives


def signature(name: str, description: str, parameters: Json) -> str:
    text = "\n".join([description.strip(), *(f"  {note}" for note in dict.fromkeys(_notes(parameters)))])
    return _by_choice(name, text, parameters) or f"- {name}({_fields(parameters)}): {text}".removesuffix(": ")


def _by_choice(name: str, text: str, parameters: Json) -> str | None:
    """A line for each value of an enum, if the text explains each as "value: meaning" on a line of its own.

    A small model matches a request to a function's line, and overlooks a list below it.
    """
    for key, field in parameters["properties"].items():
        values = alternatives(field)[0].get("enum", ())
        found = [re.search(rf"^[ *-]*{re.escape(str(value))}: (.+)$", text, re.MULTILINE) for value in values]
        if not values or None in found:
            continue
        others = {other: schema for other, schema in parameters["properties"].items() if other != key}
        rest, lines = _fields(parameters | {"properties": others}), []
        for value, meaning in zip(values, filter(None, found), strict=True):
            arguments = f"{key}={json.dumps(value, ensure_ascii=False)}, {rest}".removesuffix(", ")
            lines.append(f"- {name}({arguments}): {meaning[1]}")
            text = text.replace(meaning[0], "", 1)
        return "\n".join(lines + [f"  {line.strip()}" for line in text.splitlines() if line.strip()])
    return None


def _fields(schema: Json) -> str:
    required = schema.get("required", ())
    return ", ".join(
        f"{name}{'' if name in required else '?'}: {_type(field)}"
        for name, field in schema.get("properties", {}).items()
    )


def _type(schema: Any) -> str:
    options = alternatives(schema)
    if options is ANY_SCALAR:
        return "any"
    if len(options) > 1:
        return " | ".join(map(_type, options))
    match options[0]:
        case {"enum": values}:
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
        case {"const": value}:
            return json.dumps(value, ensure_ascii=False)
        case {"items": items}:
            return f"[{_type(items)}]"
        case {"properties": _}:
            return f"{{{_fields(options[0])}}}"
    return str(options[0].get("format") or options[0]["type"])


def _notes(schema: Any) -> Iterator[str]:
    for option in alternatives(schema):
        for name, field in option.get("properties", {}).items():
            if isinstance(field, dict) and field.get("description"):
                yield f"{name}: {field['description']}"
            yield from _notes(field)
        if "items" in option:
            yield from _notes(option["items"])
