"""How checkpoints become bytes, and back."""

from collections.abc import Callable
from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Send
from pydantic import BaseModel

from teamgraph.redaction import known_keys

_WIDE = "msgpack+integers"
_INTEGER = "teamgraph:integer"


class Serializer(JsonPlusSerializer):
    """Builds only classes that are allowed by name, and keeps integers that are too wide for msgpack."""

    def __init__(self) -> None:
        # An empty allow-list: by default the loader imports and builds whatever class the stored data names.
        super().__init__(allowed_msgpack_modules=())

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        try:
            return super().dumps_typed(obj)
        except TypeError:
            return _WIDE, super().dumps_typed(_mapped(obj, _packed))[1]

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        if data[0] == _WIDE:
            return _mapped(super().loads_typed(("msgpack", data[1])), _unpacked)
        return super().loads_typed(data)


class KeyHidingSerializer(Serializer):
    """For files. LangGraph saves errors and arguments as they are, and either may quote an API key."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        form, data = super().dumps_typed(obj)
        for key in (key.encode(errors="replace") for key in known_keys()):
            data = data.replace(key, b"*" * len(key))  # msgpack has recorded the text's length.
        return form, data


def _packed(value: Any) -> Any:
    return {_INTEGER: hex(value)} if type(value) is int and not -(2**63) <= value < 2**64 else value


def _unpacked(value: Any) -> Any:
    return int(value[_INTEGER], 16) if type(value) is dict and value.keys() == {_INTEGER} else value


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which `change` has been offered every part."""
    if (changed := change(value)) is not value:
        return changed
    if isinstance(value, dict):
        return {key: _mapped(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", list)(_mapped(each, change) for each in value)
    if isinstance(value, BaseModel):
        return value.model_copy(update=_mapped(dict(value), change))
    if isinstance(value, Send) or (is_dataclass(value) and not isinstance(value, type)):
        value = copy(value)
        for name in ["arg"] if isinstance(value, Send) else [field.name for field in fields(value)]:
            object.__setattr__(value, name, _mapped(getattr(value, name), change))
    return value
