"""The embedded model as a LangChain chat model."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Any

from langchain_core.language_models import BaseChatModel, LangSmithParams, ModelProfile
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.runnables import RunnableBinding
from pydantic import Field

from teamgraph.models.hub import off_loop
from teamgraph.models.local import sources, wire
from teamgraph.models.local.engine import Engine, engine_for
from teamgraph.models.schema_tools import SchemaTools, StreamingChatModel

DEFAULT_SOURCE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

_SMALL_BELOW = 3e9


class LocalModel(StreamingChatModel):
    """A GGUF file or a Hugging Face repository, fetched and loaded at the first call."""

    source: str = DEFAULT_SOURCE
    context_window: int = Field(default=8192, ge=256)
    max_tokens: int = Field(default=1024, ge=1)
    temperature: float = Field(default=0, ge=0)
    native_tools: bool | None = None
    """Whether the model's own tool calls are used. By default, whenever its chat template has them."""

    @property
    def model_name(self) -> str:
        return self.source

    @property
    def _llm_type(self) -> str:
        return "local"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return self.model_dump(include={"source", "max_tokens", "temperature", "native_tools"})

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        return {**super()._get_ls_params(stop, **kwargs), "ls_provider": "local"}

    def _resolve_model_profile(self) -> ModelProfile:
        return {
            "max_input_tokens": self.context_window - min(self.max_tokens, self.context_window // 2),
            "max_output_tokens": self.max_tokens,
            "tool_calling": True,
            "tool_choice": True,
        }

    def load(self) -> None:
        """Fetch and start the model now instead of at the first call."""
        self._engine()

    def _engine(self) -> Engine:
        return engine_for(sources.gguf_file(sources.parse(self.source)), self.context_window)

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        engine = self._engine()
        if self._needs_schema(engine, messages, kwargs):
            yield from SchemaTools(model=self)._stream(messages, stop, **kwargs)
            return
        reply = wire.Reply(self.source)
        with closing(engine.stream(self._request(engine, messages, stop, kwargs))) as events:
            for event in events:
                yield from reply.read(event)
        yield reply.end()

    async def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> AsyncIterator[ChatGenerationChunk]:
        engine = await off_loop(self._engine)
        if self._needs_schema(engine, messages, kwargs):
            async with aclosing(SchemaTools(model=self)._astream(messages, stop, **kwargs)) as chunks:
                async for chunk in chunks:
                    yield chunk
            return
        reply = wire.Reply(self.source)
        request = await off_loop(lambda: self._request(engine, messages, stop, kwargs))
        async with aclosing(engine.astream(request)) as events:
            async for event in events:
                for chunk in reply.read(event):
                    yield chunk
        yield reply.end()

    def _needs_schema(self, engine: Engine, messages: list[BaseMessage], options: dict[str, Any]) -> bool:
        native = engine.native_tools if self.native_tools is None else self.native_tools
        return not native and bool(options.get("tools") or any(m.type == "tool" for m in messages))

    def _request(
        self, engine: Engine, messages: list[BaseMessage], stop: list[str] | None, options: dict[str, Any]
    ) -> dict[str, Any]:
        defaults = {"max_tokens": self.max_tokens, "temperature": self.temperature, "stop": stop}
        return wire.request(engine.as_text(wire.turns(messages)), defaults | options)


def local_model(source: str | None = None) -> BaseChatModel:
    """What "local" and "local:SOURCE" stand for. Checks the source's form, and loads nothing."""
    if source is None:
        return LocalModel()
    sources.parse(source)
    return LocalModel(source=source)


def is_local(model: object) -> bool:
    """Whether this is the embedded model, also when it is wrapped or has tools bound."""
    return _unwrapped(model) is not None


def is_small(model: object) -> bool:
    """Whether this is a local model too small to paraphrase or judge.

    A model whose name states no size is loaded to find out.
    """
    if (local := _unwrapped(model)) is None:
        return False
    return (sources.parameters_in_name(local.source) or local._engine().parameters) < _SMALL_BELOW


def _unwrapped(model: object) -> LocalModel | None:
    if isinstance(model, LocalModel):
        return model
    if isinstance(model, SchemaTools):
        return _unwrapped(model.model)
    return _unwrapped(model.bound) if isinstance(model, RunnableBinding) else None
