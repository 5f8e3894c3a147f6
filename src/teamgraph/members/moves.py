"""The tools that teamgraph itself gives a model: those that end its work or steer a team."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.json_schema import dereference_refs
from pydantic import BaseModel, ValidationError

from teamgraph.errors import UsageError
from teamgraph.names import matching
from teamgraph.runs.job import Job
from teamgraph.runs.state import State, Update
from teamgraph.runs.work import Handoff

Args = dict[str, Any]


class Record(TypedDict, total=False):
    """What one tool call did, beyond what the model was told. Middleware that trims messages cannot lose it."""

    round: str
    """The id of the reply that made the call."""
    tool: str
    signature: str
    """Equal for calls with the same input and the same result."""
    updates: list[Update]
    passages: list[dict[str, Any]]
    works: list[dict[str, Any]]
    groups: dict[str, list[str]]
    """Other names for the copies of repeated steps, in all plans so far."""
    handoff: Handoff
    answer: str
    """Ends the work with this result, with no further model call."""
    output: Any
    author: list[str]


class Move(ABC):
    """One reply makes at most one move."""

    name: str
    alone = False
    """Whether it must wait for the results of the reply's other calls."""
    rules_out_text = False
    """Whether a model whose choice can be constrained must make some call while this move is offered."""

    @abstractmethod
    def tool(self, done: Sequence[Record]) -> Args | None:
        """Its definition for the model, or `None` while it is not offered."""

    @abstractmethod
    def fault_in(self, args: Args, done: Sequence[Record]) -> str | None: ...

    @abstractmethod
    async def make(self, args: Args, job: Job, done: Sequence[Record]) -> tuple[str, Record]:
        """What to tell the model, and what to record."""


def definition(name: str, description: str, properties: Args, required: Sequence[str]) -> Args:
    parameters = {"type": "object", "properties": properties, "required": list(required)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def faults(error: ValidationError) -> str:
    """Without the offending input, which can be long and is the model's own."""
    found = error.errors(include_url=False)[:5]
    return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}".removeprefix(": ") for each in found)


def roster(members: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {about}" if about else f"- {name}" for name, about in members.items())


def typed(output: type[BaseModel], value: Any) -> Record:
    """An ending with a typed result. Raises `ValidationError`."""
    if not isinstance(value, output):
        value = output.model_validate_json(value if isinstance(value, str) else json.dumps(value))
    data = value.model_dump(mode="json", by_alias=True, round_trip=True)
    return {"answer": json.dumps(data, ensure_ascii=False), "output": data}


def typed_from_text(output: type[BaseModel], text: str) -> Record | None:
    """Models often write the JSON as their reply, bare or in a code block."""
    try:
        return typed(output, text.strip().removeprefix("```json").strip("`"))
    except ValidationError:
        return None


class Answer(Move):
    """Typed output as a tool, since that needs neither JSON-schema support nor a forced tool choice."""

    name = "answer"
    alone = rules_out_text = True

    def __init__(self, output: type[BaseModel]) -> None:
        self.output = output
        schema = convert_to_openai_tool(output)["function"]
        about = f"Give your final result. {schema.get('description', '')}".strip()
        self._tool = {"type": "function", "function": schema | {"name": self.name, "description": about}}

    def tool(self, done: Sequence[Record]) -> Args:
        return self._tool

    def fault_in(self, args: Args, done: Sequence[Record]) -> str | None:
        try:
            typed(self.output, args)
        except ValidationError as error:
            return faults(error)
        return None

    async def make(self, args: Args, job: Job, done: Sequence[Record]) -> tuple[str, Record]:
        return "Received.", typed(self.output, args)


class HandOver(Move):
    name = "handoff"

    def __init__(self, targets: Mapping[str, str], job: Job) -> None:
        self._targets, self._choosing = targets, job.choosing
        shared = {key: each for key, each in job.state.fields.items() if each.owner != job.path[1:]}
        self._state = State(shared, job.state.log, job.state.epoch)

    def tool(self, done: Sequence[Record]) -> Args:
        if self._choosing:
            purpose, brief = "When your work is done, choose who goes next", "Your whole result."
        else:
            purpose, brief = (
                "Hand the request to a better placed colleague",
                "What is done, and what is left.",
            )
        properties: Args = {
            "to": {"type": "string", "enum": list(self._targets)},
            "brief": {"type": "string", "description": brief},
        }
        if self._state.fields:
            keys = {key: _inlined(each.adapter.json_schema()) for key, each in self._state.fields.items()}
            properties["update"] = {
                "type": "object",
                "description": "Shared state to set.",
                "properties": keys,
            }
        return definition(self.name, f"{purpose}:\n{roster(self._targets)}", properties, ["to", "brief"])

    def fault_in(self, args: Args, done: Sequence[Record]) -> str | None:
        if not matching(args.get("to"), self._targets):
            return f"{args.get('to')!r} is not someone you can hand over to. Choose from: {', '.join(self._targets)}."
        if not isinstance(args.get("brief", ""), str) or not isinstance(args.get("update") or {}, dict):
            return "`brief` is text, and `update` is an object."
        try:
            self._state.changes(args.get("update") or {}, "`update`")
        except UsageError as error:
            return str(error)
        return None

    async def make(self, args: Args, job: Job, done: Sequence[Record]) -> tuple[str, Record]:
        target = matching(args["to"], self._targets) or ""
        updates = job.changes(args.get("update") or {}, job.path[-1])
        handoff = Handoff(to=target, brief=args.get("brief", "").strip(), by=job.path[-1])
        return f"Handed over to {target}.", {"handoff": handoff, "updates": updates}


def _inlined(schema: Args) -> Args:
    return {key: value for key, value in dereference_refs(schema).items() if key != "$defs"}
