"""What SchemaTools and the local model have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.language_models.chat_models import agenerate_from_stream, generate_from_stream
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatResult
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from teamgraph.errors import UsageError

Json = dict[str, Any]
ToolChoice = str | bool | Json | None


class StreamingChatModel(BaseChatModel):
    """A chat model that always streams, and whose streams take `tools` in OpenAI's format."""

    def bind_tools(
        self,
        tools: Sequence[Json | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: ToolChoice = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        described = [convert_to_openai_tool(tool) for tool in tools]
        offered(described, tool_choice)  # A wrong choice is reported now, not at the first call.
        return self.bind(tools=described, tool_choice=tool_choice, **kwargs)

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **kwargs))

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        return await agenerate_from_stream(self._astream(messages, stop, **kwargs))


def offered(tools: Sequence[Json], choice: ToolChoice) -> tuple[list[Json], bool]:
    """The tools that a `tool_choice` leaves, and whether one of them must be called."""
    if builtin := [tool for tool in tools if "function" not in tool]:
        raise UsageError(f"This model can call only functions, not a provider's own tool: {builtin[0]}.")
    names = [tool["function"]["name"] for tool in tools]
    if isinstance(choice, dict):
        choice = choice.get("function", choice).get("name") or str(choice)
    if choice in (None, False, "auto"):
        return list(tools), False
    if choice == "none":
        return [], False
    if choice in (True, "any", "required"):
        return list(tools), bool(tools)
    if choice not in names:
        raise UsageError(f'tool_choice is "{choice}", which is not a tool. Tools: {", ".join(names)}.')
    return [tools[names.index(choice)]], True
