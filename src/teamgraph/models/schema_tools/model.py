"""The chat model that wraps another."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Generator
from contextvars import Context
from functools import reduce
from typing import Any

from langchain_core.language_models import BaseChatModel, LangSmithParams, ModelProfile
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import add_usage
from langchain_core.outputs import ChatGenerationChunk
from pydantic import Field

from teamgraph.models.schema_tools.base import Json, StreamingChatModel
from teamgraph.models.schema_tools.decision import Decision
from teamgraph.models.schema_tools.schemas import Limits


class SchemaTools(StreamingChatModel):
    """Gives tool calls to any chat model that obeys a `json_schema` response format.

    The model first picks a tool and its arguments, or no tool; in that case it then answers in free text.
    Those requests run in an empty context, out of sight of the caller's callbacks, which see one call.
    """

    model: BaseChatModel
    max_string_length: int = Field(default=600, ge=1)
    max_list_length: int = Field(default=8, ge=1)
    max_uses: int = Field(default=6, ge=1)
    """How often one tool may be called between two of the user's messages."""

    @property
    def _llm_type(self) -> str:
        return "schema-tools"

    @property
    def _identifying_params(self) -> Json:
        limits = self.model_dump(include={"max_string_length", "max_list_length", "max_uses"})
        return self.model.asdict() | limits

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        return self.model._get_ls_params(stop, **kwargs)

    def _resolve_model_profile(self) -> ModelProfile:
        profile = self.model.profile or ModelProfile()
        return {**profile, "tool_calling": True, "tool_choice": True, "structured_output": False}

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> Generator[ChatGenerationChunk]:
        decision, replies, unseen = self._decision(messages, kwargs), [], Context()
        for prompt, shape in decision.questions():
            options: Json = kwargs | {"response_format": shape}
            replies.append(unseen.run(self.model.invoke, prompt, **options))
            decision.read(replies[-1])
        if decision.wants_answer:
            pieces = self.model.stream(decision.answer_prompt(), stop=stop, **kwargs)
            try:
                while (piece := unseen.run(next, pieces, None)) is not None:
                    replies.append(piece)
                    if piece.text:
                        yield ChatGenerationChunk(message=AIMessageChunk(content=str(piece.text)))
            finally:
                if isinstance(pieces, Generator):
                    unseen.run(pieces.close)
        yield _last_chunk(decision, replies)

    async def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> AsyncGenerator[ChatGenerationChunk]:
        decision, replies, unseen = self._decision(messages, kwargs), [], Context()
        for prompt, shape in decision.questions():
            options: Json = kwargs | {"response_format": shape}
            replies.append(await _within(unseen, self.model.ainvoke(prompt, **options)))
            decision.read(replies[-1])
        if decision.wants_answer:
            pieces = self.model.astream(decision.answer_prompt(), stop=stop, **kwargs)
            try:
                while (piece := await _within(unseen, anext(pieces, None))) is not None:
                    replies.append(piece)
                    if piece.text:
                        yield ChatGenerationChunk(message=AIMessageChunk(content=str(piece.text)))
            finally:
                if isinstance(pieces, AsyncGenerator):
                    await _within(unseen, pieces.aclose())
        yield _last_chunk(decision, replies)

    def _decision(self, messages: list[BaseMessage], options: Json) -> Decision:
        """Takes the options about tools out, since the wrapped model must not get them."""
        tools, choice = options.pop("tools", None) or (), options.pop("tool_choice", None)
        options.pop("parallel_tool_calls", None)
        options.pop("strict", None)
        limits = Limits(self.max_string_length, self.max_list_length)
        return Decision(messages, tools, choice, limits, self.max_uses)


async def _within[T](context: Context, work: Awaitable[T]) -> T:
    async def run() -> T:
        return await work

    return await asyncio.create_task(run(), context=context)


def _last_chunk(decision: Decision, replies: list[AIMessage]) -> ChatGenerationChunk:
    usages = [reply.usage_metadata for reply in replies if reply.usage_metadata]
    metadata = {key: value for reply in replies for key, value in reply.response_metadata.items()}
    # The provider's raw counts are those of the last request alone.
    metadata.pop("token_usage", None)
    if decision.call:
        metadata["finish_reason"] = "tool_calls"
    last = AIMessageChunk(
        content="",
        tool_call_chunks=[decision.call] if decision.call else [],
        usage_metadata=reduce(add_usage, usages) if usages else None,
        response_metadata=metadata,
        chunk_position="last",
    )
    return ChatGenerationChunk(message=last)
