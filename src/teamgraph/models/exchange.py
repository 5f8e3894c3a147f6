"""What must be known of one model call, and that LangChain's reply does not tell."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.tool import invalid_tool_call
from langchain_core.runnables.config import get_async_callback_manager_for_config, var_child_runnable_config
from pydantic import ValidationError

from teamgraph.models.portable import MALFORMED
from teamgraph.models.thinking import Prefix

current_exchange: ContextVar[Exchange | None] = ContextVar("teamgraph_exchange", default=None)


@dataclass
class _StreamedCall:
    id: str | None
    pieces: list[str] = field(default_factory=list)

    @property
    def broken(self) -> bool:
        try:
            json.loads("".join(self.pieces).strip() or "{}", strict=False)
        except ValueError:
            return True
        return False


class Exchange(BaseCallbackHandler):
    """Watches the model calls made inside `watching()`.

    LangChain completes streamed arguments that break off, so that `{"amount": 12` would run as a whole call.
    Only the pieces show that it was not one.
    """

    run_inline = True
    ignore_chain = ignore_agent = ignore_retriever = ignore_custom_event = True

    def __init__(self) -> None:
        # Both as they left, after users' middleware.
        self.model: BaseChatModel | None = None
        self.prefix: Prefix | None = None
        self._calls: list[_StreamedCall] = []
        self._open: dict[tuple[UUID, int | None], _StreamedCall] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        config = var_child_runnable_config.get() or {}
        callbacks = get_async_callback_manager_for_config(config)
        # First, since LangChain leaves the handlers after the meter unawaited, and warns, when that stops a call.
        callbacks.handlers.insert(0, self)
        outer_config = var_child_runnable_config.set({**config, "callbacks": callbacks})
        outer = current_exchange.set(self)
        try:
            yield
        finally:
            current_exchange.reset(outer)
            var_child_runnable_config.reset(outer_config)

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        """Without this, LangChain turns every request into one string for `on_llm_start`."""

    def on_llm_new_token(self, token: Any, *, run_id: UUID, chunk: Any = None, **kwargs: Any) -> None:
        for piece in getattr(getattr(chunk, "message", None), "tool_call_chunks", ()):
            call = self._open.get(place := (run_id, piece["index"]))
            # Some servers give every call the same index, or none.
            if call is None or piece["index"] is None or (piece["id"] and call.id not in (None, piece["id"])):
                call = self._open[place] = _StreamedCall(None)
                self._calls.append(call)
            call.id = call.id or piece["id"] or None
            call.pieces.append(piece["args"] or "")

    def received(self, reply: BaseMessage) -> BaseMessage:
        if not isinstance(reply, AIMessage):
            return reply
        # An id may repeat in a call that middleware made again, and then the latest counts.
        latest = {call.id: call for call in self._calls}
        broken = [call for call in reply.tool_calls if (seen := latest.get(call["id"] or None)) and seen.broken]
        if broken:
            invalid = [invalid_tool_call(name=call["name"], id=call["id"]) for call in broken]
            whole = [call for call in reply.tool_calls if call not in broken]
            changes = {"tool_calls": whole, "invalid_tool_calls": [*reply.invalid_tool_calls, *invalid]}
            reply = reply.model_copy(update=changes)
        return self.prefix.marked(reply) if self.prefix else reply


def unreadable_reply(error: Exception) -> AIMessage | None:
    """LangChain raises where a call's arguments are JSON but no object. That is the model's to mend."""
    if isinstance(error, ValidationError) and error.title == "AIMessage" and error.errors()[0]["loc"][-1:] == ("args",):
        return AIMessage("", response_metadata={"finish_reason": MALFORMED})
    return None
