"""A tool's JSON schema, narrowed so that every reply which fits it comes to an end."""

from dataclasses import dataclass
from typing import Any

from teamgraph.models.schema_tools.base import Json

_BOUNDED_FORMATS = ("date", "time", "date-time", "uuid")
# llama.cpp refuses a grammar that repeats anything much more often.
_LONGEST = 1000
_KEPT = ("enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
ANY_SCALAR = [{"type": kind} for kind in ("string", "number", "boolean", "null")]


@dataclass(frozen=True)
class Limits:
    """For strings and lists whose schema sets none. Without them, a small model may never end one."""

    characters: int
    items: int


def record(**properties: Json) -> Json:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def bounded(schema: Any, limits: Limits) -> Json:
    """Only what a grammar enforces reliably. The tool itself checks the rest, such as patterns."""
    if len(options := alternatives(schema)) > 1:
        return {"anyOf": [bounded(option, limits) for option in options]}
    schema = options[0]
    kept = {key: schema[key] for key in ("type", *_KEPT) if key in schema}
    if "enum" in kept or "const" in kept:
        return kept
    match schema.get("type"):
        case "string" if schema.get("format") in _BOUNDED_FORMATS:
            return kept | {"format": schema["format"]}
        case "string":
            return kept | _range(schema, "minLength", "maxLength", limits.characters)
        case "array" if "prefixItems" in schema:
            return kept | {"prefixItems": [bounded(item, limits) for item in schema["prefixItems"]]}
        case "array":
            size = _range(schema, "minItems", "maxItems", limits.items)
            return kept | size | {"items": bounded(schema.get("items"), limits)}
        case "object" if "properties" in schema:
            fields = {name: bounded(field, limits) for name, field in schema["properties"].items()}
            return record() | {"properties": fields, "required": schema.get("required", [])}
        case "object":
            values = schema.get("additionalProperties")
            return kept | {"additionalProperties": values is not False and bounded(values, limits)}
    return kept


def _range(schema: Json, least: str, most: str, default: int) -> Json:
    low = schema.get(least, 0)
    return {least: low, most: max(low, min(schema.get(most, default), _LONGEST))}


def alternatives(schema: Any) -> list[Json]:
    """The plain schemas that a union stands for."""
    if not isinstance(schema, dict):
        return ANY_SCALAR
    if union := schema.get("anyOf") or schema.get("oneOf"):
        return [plain for option in union for plain in alternatives(option)]
    if len(parts := schema.get("allOf", ())) == 1:
        return alternatives(parts[0])
    if isinstance(kinds := schema.get("type"), list):
        return [schema] if "enum" in schema else [schema | {"type": kind} for kind in kinds]
    if "properties" in schema:
        return [schema | {"type": "object"}]
    return [schema] if schema.keys() & {"type", "enum", "const"} else ANY_SCALAR
