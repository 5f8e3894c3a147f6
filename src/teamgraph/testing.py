"""A chat model that follows a script. It tests how a team is wired, and says nothing of answer quality."""

import asyncio
import json
import re
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr

from teamgraph.errors import UsageError
from teamgraph.names import call_id

__all__ = ["Request", "ScriptedModel", "call", "delegate", "deliver", "handoff", "step"]


@dataclass(frozen=True)
class Request:
    """What the model was sent."""

    messages: list[BaseMessage]
    tools: dict[str, dict[str, Any]]
    """Each tool's definition, by name."""

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.messages)

    @property
    def last(self) -> BaseMessage:
        return self.messages[-1]


def call(tool: str, /, **args: Any) -> AIMessage:
    """A reply that calls a tool. A list of these is one reply with several calls."""
    return AIMessage("", tool_calls=[{"id": None, "name": tool, "args": args}])


def step(
    id: str, agent: str, task: str, *, needs: Sequence[str] = (), for_each: Sequence[str] = (), final: bool = False
) -> dict[str, Any]:
    repeats = {"for_each": list(for_each)} if for_each else {}
    return {"id": id, "agent": agent, "task": task, "needs": list(needs), "final": final} | repeats


def delegate(*steps: dict[str, Any], reason: str = "As scripted.") -> AIMessage:
    return call("delegate", reason=reason, steps=list(steps))


def deliver(*ids: str, reason: str = "As scripted.") -> AIMessage:
    return call("deliver", ids=list(ids), reason=reason)


def handoff(to: str, brief: str = "Over to you.", **update: Any) -> AIMessage:
    return call("handoff", to=to, brief=brief, **({"update": update} if update else {}))


class ScriptedModel(BaseChatModel):
    """Give it a list of replies to make in order, or one function from a `Request` to a reply.

    A reply is text, an `AIMessage`, a list of those to make as one reply, an exception to raise, or a function
    that gives one. Each takes `delay` seconds. Members that run in parallel need a function, or a model each.
    """

    script: Any
    delay: float = 0
    model_name: str = "scripted"
    _requests: list[Request] = PrivateAttr(default_factory=list)
    _guard: threading.Lock = PrivateAttr(default_factory=threading.Lock)

    def __init__(self, script: Sequence[Any] | Callable[[Request], Any], **settings: Any) -> None:
        super().__init__(**{"script": [script] if isinstance(script, str) else script, **settings})

    @property
    def requests(self) -> list[Request]:
        return self._requests

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **settings: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool)["function"] for tool in tools])

    def _reply(self, messages: list[BaseMessage], options: dict[str, Any]) -> AIMessage:
        request = Request(list(messages), {tool["name"]: tool for tool in options.get("tools", ())})
        with self._guard:
            self._requests.append(request)
            number = len(self._requests)
        if not callable(self.script) and number > len(self.script):
            raise UsageError(f"The script has no reply {number}. It was asked: {request.last.text[:200]}")
        reply = self.script if callable(self.script) else self.script[number - 1]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        parts = [
            AIMessage(part) if isinstance(part, str) else part
            for part in (reply if isinstance(reply, list) else [reply])
        ]
        calls = [each | {"id": each["id"] or call_id()} for part in parts for each in part.tool_calls]
        content = parts[0].content if len(parts) == 1 else "".join(part.text for part in parts)
        message: AIMessage = parts[0].model_copy(update={"content": content, "tool_calls": calls, "id": None})
        sent, made = count_tokens_approximately(messages), count_tokens_approximately([message])
        message.usage_metadata = message.usage_metadata or {
            "input_tokens": sent,
            "output_tokens": made,
            "total_tokens": sent + made,
        }
        return message

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        reply = self._reply(messages, options)
        time.sleep(self.delay)
        return ChatResult(generations=[ChatGeneration(message=reply)])

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        reply = self._reply(messages, options)
        await asyncio.sleep(self.delay)
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def _stream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[ChatGenerationChunk]:
        chunks = _chunks(self._reply(messages, options))
        for chunk in chunks:
            time.sleep(self.delay / len(chunks))
            yield chunk

    async def _astream(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        chunks = _chunks(self._reply(messages, options))
        for chunk in chunks:
            await asyncio.sleep(self.delay / len(chunks))
            yield chunk


def _chunks(reply: AIMessage) -> list[ChatGenerationChunk]:
    calls: list[Any] = [each | {"args": json.dumps(each["args"])} for each in reply.tool_calls]
    last = AIMessageChunk(
        content="",
        tool_call_chunks=[
            {"id": each["id"], "name": each["name"], "args": each["args"], "index": index}
            for index, each in enumerate([*calls, *reply.invalid_tool_calls])
        ],
        usage_metadata=reply.usage_metadata,
        response_metadata=reply.response_metadata,
        additional_kwargs=reply.additional_kwargs,
    )
    words = [AIMessageChunk(content=word) for word in re.findall(r"\S+\s*|\s+", reply.text)]
    return [ChatGenerationChunk(message=message) for message in [*words, last]]
