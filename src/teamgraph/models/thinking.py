"""Anthropic signs a thinking block together with all that came before it, and refuses it once that has changed.

Condensing changes it, and so may middleware, or instructions that are worked out again on resume. So each reply
that thinks is marked with a digest of its request, and loses its thinking in any request that starts differently.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, SystemMessage
from langchain_core.utils.function_calling import convert_to_openai_tool

_MARK = "teamgraph_prefix"


class Prefix:
    """One request. `messages` are those to send, with only the thinking that is still valid."""

    def __init__(
        self, model: str, system: SystemMessage | None, tools: Sequence[Any], messages: Sequence[AnyMessage]
    ) -> None:
        self._model, self._system, self._tools = model, system, tools
        self._hash = hashlib.sha256()
        self._hashed: int | None = None
        self.messages: list[AnyMessage] = []
        for message in messages:
            if _thinks(message) and message.response_metadata.get(_MARK) != self._digest():
                message = message.model_copy(update={"content": [b for b in message.content if not _is_thinking(b)]})
            self.messages.append(message)

    def marked(self, reply: AIMessage) -> AIMessage:
        if not _thinks(reply):
            return reply
        return reply.model_copy(update={"response_metadata": reply.response_metadata | {_MARK: self._digest()}})

    def _digest(self) -> str:
        """Of the request so far. It is worked out only when asked for, so other providers pay nothing."""
        if self._hashed is None:
            tools = [tool if isinstance(tool, dict) else convert_to_openai_tool(tool) for tool in self._tools]
            self._add([self._model, self._system and self._system.content, tools])
        for message in self.messages[self._hashed :]:
            self._add(
                [message.type, message.content, *(getattr(message, key, None) for key in ("tool_calls", "status"))]
            )
        self._hashed = len(self.messages)
        return self._hash.hexdigest()[:16]

    def _add(self, part: Any) -> None:
        self._hash.update(json.dumps(part, default=repr).encode())


def _thinks(message: AnyMessage) -> bool:
    return (
        isinstance(message.content, list) and isinstance(message, AIMessage) and any(map(_is_thinking, message.content))
    )


def _is_thinking(block: Any) -> bool:
    if isinstance(block, str):
        return False
    # LangChain's standard form renames one kind of block, and wraps the other.
    kind = block.get("value", {}).get("type") if block.get("type") == "non_standard" else block.get("type")
    return kind in ("thinking", "redacted_thinking") or (kind == "reasoning" and "signature" in block.get("extras", {}))
