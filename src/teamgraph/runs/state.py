"""Shared and private state, as a log of updates.

Each member sees the updates of the work before it and no others, so timing never changes what it sees.
Values are stored as JSON and validated when read: stored data cannot name a class to build.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from functools import cache, partial
from typing import (
    Annotated,
    Any,
    NotRequired,
    Required,
    TypeAliasType,
    TypedDict,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_jsonable_python

from teamgraph.errors import UsageError


class Update(TypedDict):
    owner: list[str]
    """The path, below the root, of the outermost member whose `state_schema` has the key."""
    key: str
    value: Any
    epoch: int
    """How many times a person had edited the state when this was made."""
    edit: NotRequired[bool]
    """It replaces the value, and skips the reducer."""


@dataclass(frozen=True)
class Field:
    adapter: TypeAdapter[Any]
    reducer: Callable[[Any, Any], Any] | None
    default: Callable[[], Any] | None
    owner: tuple[str, ...] = ()

    def after(self, values: dict[str, Any], update: Update) -> Any:
        if update.get("edit") or not self.reducer or update["key"] not in values:
            return self.adapter.validate_python(update["value"])
        try:
            change = self.adapter.validate_python(update["value"])
        except ValidationError:
            change = update["value"]  # A reducer may take something else, such as one item for a list.
        return self.adapter.validate_python(self.reducer(values[update["key"]], change))


AGENTS_OWN = ("messages", "jump_to", "structured_response")


@cache
def fields_of(schema: type | None) -> dict[str, Field]:
    if schema is None:
        return {}
    if not isinstance(schema, type) or not (hints := get_type_hints(schema, include_extras=True)):
        raise UsageError(f"A state_schema is a TypedDict, dataclass or Pydantic class with fields, not {schema!r}.")
    defaults: dict[str, Callable[[], Any]] = {}
    if issubclass(schema, BaseModel):
        declared = schema.model_fields.items()
        hints = {key: info.rebuild_annotation() for key, info in declared}
        defaults = {k: partial(i.get_default, call_default_factory=True) for k, i in declared if not i.is_required()}
    elif is_dataclass(schema):
        for each in fields(schema):
            if each.default_factory is not MISSING:
                defaults[each.name] = each.default_factory
            elif each.default is not MISSING:
                defaults[each.name] = partial(getattr, each, "default")
    # Schemas written for LangGraph often extend MessagesState. Messages are each agent's own here.
    own = {key: hint for key, hint in hints.items() if key not in AGENTS_OWN}
    return {key: _field(key, hint, defaults.get(key)) for key, hint in own.items()}


def unaliased(hint: Any) -> Any:
    """What a `type` statement's name stands for."""
    while isinstance(alias := get_origin(hint) or hint, TypeAliasType):
        hint = alias.__value__[get_args(hint)] if get_args(hint) else alias.__value__
    return hint


def _field(key: str, hint: Any, default: Callable[[], Any] | None) -> Field:
    while get_origin(hint := unaliased(hint)) in (Required, NotRequired):
        hint = get_args(hint)[0]
    base, *notes = get_args(hint) if get_origin(hint) is Annotated else [hint]
    reducer = next((note for note in reversed(notes) if callable(note)), None)
    base = unaliased(base)
    if reducer and not default and (empty := get_origin(base) or base) in (list, dict, set, int, float, str):
        default = empty
    try:
        return Field(TypeAdapter(hint), reducer, default)
    except PydanticUserError as error:
        raise UsageError(
            f"State is stored as JSON, and the type of {key!r} cannot be: {error.message.splitlines()[0]} "
            "Pass live objects in `context`."
        ) from None


@dataclass(frozen=True)
class State:
    """What one member can see and change."""

    fields: Mapping[str, Field] = field(default_factory=dict)
    log: tuple[Update, ...] = ()
    epoch: int = 0

    def entering(self, path: Sequence[str], schema: type | None) -> State:
        """A key that no enclosing team declares is private to this member and those inside it."""
        own = {key: replace(each, owner=tuple(path[1:])) for key, each in fields_of(schema).items()}
        return replace(self, fields={**own, **self.fields}) if own else self

    def after(self, updates: Iterable[Update]) -> State:
        return replace(self, log=(*self.log, *updates))

    def values(self) -> dict[str, Any]:
        values = {key: each.default() for key, each in self.fields.items() if each.default}
        # A resumed run replays its saved updates, and an edit goes after those that preceded it.
        for update in sorted(filter(self._sees, self.log), key=lambda each: each["epoch"]):
            try:
                values[update["key"]] = self.fields[update["key"]].after(values, update)
            except (ValidationError, TypeError) as error:
                why = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
                raise UsageError(f"The state's {update['key']!r} cannot take {update['value']!r}: {why}.") from None
        return values

    def _sees(self, update: Update) -> bool:
        known = self.fields.get(update["key"])
        return known is not None and list(known.owner) == update["owner"]

    def changes(self, values: Mapping[str, Any], by: str, *, edit: bool = False) -> list[Update]:
        """Check new values, and give the updates that make them."""
        updates: list[Update] = []
        for key, value in values.items():
            if key not in self.fields:
                known = ", ".join(self.fields) or "none, as no `state_schema` is set"
                raise UsageError(f"{by} sets {key!r}, which is not a key of the state. Keys: {known}.")
            try:
                stored = to_jsonable_python(value, by_alias=True)
            except PydanticSerializationError:
                raise UsageError(f"{by} sets {key!r} to a {type(value).__name__}, which is not JSON.") from None
            updates.append(Update(owner=list(self.fields[key].owner), key=key, value=stored, epoch=self.epoch))
            if edit:
                updates[-1]["edit"] = True
        if updates:
            self.after(updates).values()
        return updates

    def compacted(self) -> list[Update]:
        """The log that the thread's next run starts from. Private keys need their member's reducers."""
        written = {update["key"] for update in self.log if self._sees(update)}
        latest = {key: value for key, value in self.values().items() if key in written}
        private = [update for update in self.log if not self._sees(update)]
        return settled([*private, *self.changes(latest, "The run", edit=True)])

    def check_parallel(self, writers: Sequence[tuple[str, Sequence[Update]]]) -> None:
        """Refuse to drop one of two values that were set side by side."""
        first: dict[str, int] = {}
        for index, (writer, updates) in enumerate(writers):
            for key in (each["key"] for each in filter(self._sees, updates)):
                if first.setdefault(key, index) != index and not self.fields[key].reducer:
                    other = writers[first[key]][0]
                    raise UsageError(
                        f"{other} and {writer} ran in parallel and both set the state's {key!r}. "
                        "Give the key a reducer, such as Annotated[list[str], operator.add]."
                    )


def settled(updates: Iterable[Update]) -> list[Update]:
    """A finished run's updates, in their final order, to stand before any of a later run."""
    return [update | {"epoch": 0} for update in sorted(updates, key=lambda each: each["epoch"])]
