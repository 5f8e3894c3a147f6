"""Users' tools and middleware, made ready for an async agent."""

import asyncio
import copy
import inspect
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from teamgraph.errors import UsageError
from teamgraph.members.moves import Args, faults
from teamgraph.names import identifier
from teamgraph.runs.background import in_thread

Middleware = AgentMiddleware[Any, Any, Any]
ToolLike = BaseTool | Callable[..., Any]


# For a tool with a bare `ToolRuntime`, Pydantic would print the run's context, which may hold secrets.
warnings.filterwarnings("ignore", r"(?s)Pydantic serializer warnings.*Expected `none`.*field_name='context'")


@dataclass(frozen=True)
class Tool:
    name: str
    """As the user wrote it. `wired` has the name that providers accept."""
    wired: BaseTool
    returns_directly: bool

    @classmethod
    def of(cls, given: ToolLike, owner: str) -> Tool:
        tool = given if isinstance(given, BaseTool) else _from_function(given, owner)
        # We end the work ourselves, so that a failed call is never returned as the answer.
        changes: Args = {"name": identifier(tool.name), "return_direct": False}
        if changes["name"] != tool.name.replace(" ", "_") and tool.name not in tool.description:
            changes["description"] = f"{tool.name}: {tool.description}"
        if isinstance(tool, StructuredTool) and tool.func and not tool.coroutine:
            changes["coroutine"] = _threaded(tool.func)
        needed = {key: value for key, value in changes.items() if getattr(tool, key) != value}
        return cls(tool.name, tool.model_copy(update=needed) if needed else tool, tool.return_direct)

    @property
    def identity(self) -> tuple[str, int]:
        """The same for every agent that holds it, though each wraps a shared function anew."""
        wired = self.wired
        return self.name, id(getattr(wired, "func", None) or getattr(wired, "coroutine", None) or wired)

    @cached_property
    def definition(self) -> Args:
        return convert_to_openai_tool(self.wired)

    def fault_in(self, args: Args) -> str | None:
        schema = self.wired.tool_call_schema
        if isinstance(schema, dict):
            missing = [name for name in schema.get("required", ()) if name not in args]
            return f"{', '.join(missing)}: required" if missing else None
        try:
            if issubclass(schema, BaseModel):
                schema.model_validate(args)
        except ValidationError as error:
            return faults(error)
        return None


def _from_function(function: Any, owner: str) -> BaseTool:
    if not callable(function):
        hint = " Pass its .as_tool()." if hasattr(function, "as_tool") else ""
        raise UsageError(f"{owner}'s tool {function!r} is neither a function nor a LangChain tool.{hint}")
    try:
        function = _plain(function)
    except NameError as error:
        raise UsageError(f"{owner} cannot use {function!r} as a tool: {error}") from error
    kind: Args = {"coroutine" if inspect.iscoroutinefunction(function) else "func": function}
    about = None if inspect.getdoc(function) else function.__name__.replace("_", " ")
    try:
        return StructuredTool.from_function(
            **kind, description=about, parse_docstring=about is None, error_on_invalid_docstring=False
        )
    except Exception as error:
        raise UsageError(f"{owner} cannot use {function.__name__} as a tool: {error}") from error


def _plain(function: Any) -> Any:
    """A partial or a callable object as a function with a name. A partial's keywords are hidden from the model."""
    if inspect.isroutine(function) and not isinstance(function, partial):
        return function
    inner = function.func if isinstance(function, partial) else function.__call__
    fixed = function.keywords if isinstance(function, partial) else {}

    async def awaited(**arguments: Any) -> Any:
        return await function(**arguments)

    plain: Any = awaited if inspect.iscoroutinefunction(inner) else lambda **arguments: function(**arguments)
    signature = inspect.signature(function, eval_str=True)
    free = [each for each in signature.parameters.values() if each.name not in fixed]
    plain.__signature__ = signature.replace(parameters=free)
    plain.__annotations__ = {each.name: each.annotation for each in free if each.annotation is not each.empty}
    named = inner if isinstance(function, partial) else type(function)
    # The docstring's list of arguments would name those that are fixed.
    plain.__name__, plain.__doc__ = named.__name__, (inspect.getdoc(named) or "").partition("Args:")[0].strip()
    return plain


def _threaded(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    async def threaded(*args: Any, **kwargs: Any) -> Any:
        return await in_thread(function, *args, **kwargs)

    # `wraps` copies only `__annotate__`, which a function lacks once its annotations are assigned.
    if getattr(function, "__annotate__", True) is None:
        threaded.__annotations__ = function.__annotations__
    return threaded


def listed(given: Any, what: str, owner: str) -> Sequence[Any]:
    if not isinstance(given, list | tuple | set | frozenset):
        raise UsageError(f"{owner}'s {what} is a list. Write {what}=[...], even for one.")
    return list(given)


def with_async_hooks(middleware: Middleware) -> Middleware:
    """LangChain refuses sync-only wrap hooks in an async agent, and ours is async under `run` too."""
    if not isinstance(middleware, AgentMiddleware):
        raise UsageError(f"{middleware!r} is not LangChain agent middleware.")
    kind = type(middleware)

    def defines(hook: str) -> bool:
        return getattr(kind, hook) is not getattr(AgentMiddleware, hook)

    hooks = [hook for hook in ("wrap_model_call", "wrap_tool_call") if defines(hook) and not defines(f"a{hook}")]
    if not hooks:
        return middleware
    twin = copy.copy(middleware)
    twin.__class__ = type(kind.__name__, (kind,), {f"a{hook}": _bridge(getattr(middleware, hook)) for hook in hooks})
    twin.__dict__ = middleware.__dict__
    return twin


def _bridge(hook: Callable[..., Any]) -> Callable[..., Any]:
    async def bridged(self: Middleware, request: Any, handler: Callable[[Any], Any]) -> Any:
        loop = asyncio.get_running_loop()
        calls: list[Future[Any]] = []

        def blocking(changed: Any) -> Any:
            calls.append(asyncio.run_coroutine_threadsafe(handler(changed), loop))
            return calls[-1].result()

        try:
            return await in_thread(hook, request, blocking)
        finally:
            for call in calls:
                call.cancel()

    return bridged
