"""LangChain's messages to llama.cpp's requests, and its events back to chunks."""

from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessageChunk, BaseMessage, UsageMetadata, convert_to_openai_messages
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.utils.function_calling import convert_to_json_schema

from teamgraph.errors import ModelError
from teamgraph.models.schema_tools import offered
from teamgraph.names import call_id


def turns(messages: list[BaseMessage]) -> list[dict[str, Any]]:
    """Text alone: the server is given no image or sound to decode, and no address to fetch."""
    plain = [message.model_copy(update={"content": str(message.text), "name": None}) for message in messages]
    return convert_to_openai_messages(plain)


def request(messages: list[dict[str, Any]], options: dict[str, Any]) -> dict[str, Any]:
    body = {name: value for name, value in options.items() if value is not None}
    tools, required = offered(body.pop("tools", ()), body.pop("tool_choice", None))
    if tools:
        # llama.cpp cannot be told which tool to call, so it is shown only that one.
        body |= {"tools": tools, "tool_choice": "required" if required else "auto"}
    if isinstance(shape := body.get("response_format"), type):
        schema = convert_to_json_schema(shape)
        body["response_format"] = {"type": "json_schema", "json_schema": {"schema": schema}}
    return body | {"messages": messages, "stream": True, "stream_options": {"include_usage": True}}


class Reply:
    """One streamed reply."""

    def __init__(self, model_name: str) -> None:
        self._model_name = model_name
        self._finish_reason: str | None = None
        self._usage: UsageMetadata | None = None

    def read(self, event: dict[str, Any]) -> Iterator[ChatGenerationChunk]:
        if usage := event.get("usage"):
            self._usage = UsageMetadata(
                input_tokens=usage["prompt_tokens"],
                output_tokens=usage["completion_tokens"],
                total_tokens=usage["total_tokens"],
                input_token_details={"cache_read": usage["prompt_tokens_details"]["cached_tokens"]},
            )
        for choice in event["choices"]:
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
            delta = choice["delta"]
            calls = [
                tool_call_chunk(
                    name=call["function"].get("name"),
                    args=call["function"].get("arguments"),
                    id=call_id() if call.get("id") else None,
                    index=call["index"],
                )
                for call in delta.get("tool_calls", ())
            ]
            if (text := delta.get("content") or "") or calls:
                yield ChatGenerationChunk(message=AIMessageChunk(content=text, tool_call_chunks=calls))

    def end(self) -> ChatGenerationChunk:
        if self._finish_reason is None:
            raise ModelError("The local model stopped in the middle of a reply.")
        metadata = {"finish_reason": self._finish_reason, "model_name": self._model_name}
        last = AIMessageChunk(content="", usage_metadata=self._usage, response_metadata=metadata, chunk_position="last")
        return ChatGenerationChunk(message=last)
