"""The one shape of request that every provider accepts, and how to tell that a reply is not whole."""

from collections.abc import Sequence
from typing import Any

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from teamgraph.errors import ModelError, ProviderError
from teamgraph.models.names import request_timeout
from teamgraph.redaction import redacted


def portable(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Turns alternate, none is empty or named, every call is answered at once, and the model speaks next."""
    shaped: list[AnyMessage] = []
    for index, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            continue
        if isinstance(message, AIMessage):
            if not message.tool_calls and not message.text.strip():
                continue
            if not shaped or shaped[-1].type == "ai":
                shaped.append(HumanMessage("Go on."))
            shaped.append(message.model_copy(update={"name": None}) if message.name else message)
            shaped += _results(message, messages, index + 1)
        elif message.text.strip() or isinstance(message.content, list):
            if shaped and shaped[-1].type == "tool":
                shaped.append(AIMessage("Noted."))
            earlier = shaped.pop().content if shaped and shaped[-1].type == "human" else None
            shaped.append(HumanMessage(_joined(earlier, message.content)))
    if not shaped or shaped[-1].type == "ai":
        shaped.append(HumanMessage("Go on."))
    return shaped


def _results(reply: AIMessage, messages: Sequence[AnyMessage], start: int) -> list[ToolMessage]:
    found: dict[str | None, ToolMessage] = {}
    for index in range(start, len(messages)):
        if isinstance(message := messages[index], AIMessage):
            break
        if isinstance(message, ToolMessage):
            found[message.tool_call_id] = message

    def result(call_id: str | None) -> ToolMessage:
        if call_id not in found:
            return ToolMessage("Outcome unknown.", tool_call_id=call_id, status="error")
        return ToolMessage(found[call_id].content or "(no output)", tool_call_id=call_id, status=found[call_id].status)

    return [result(call["id"]) for call in reply.tool_calls]


def _joined(first: Any, second: Any) -> Any:
    if first is None:
        return second
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    parts = ([{"type": "text", "text": part}] if isinstance(part, str) else part for part in (first, second))
    return [block for part in parts for block in part]


def adapted(model: BaseChatModel) -> tuple[BaseChatModel, dict[str, Any]]:
    """The model to call, and the settings that its provider needs. What the user has set is kept."""
    kinds = {kind.__name__ for kind in type(model).__mro__}  # By name, so as to import no provider.
    settings: dict[str, Any] = {}
    if "ChatDeepSeek" in kinds:
        from teamgraph.models.deepseek import with_reasoning

        model = with_reasoning(model)  # type: ignore[arg-type]
    if "BaseChatOpenAI" in kinds:
        if getattr(model, "stream_usage", None) is None:
            model = model.model_copy(update={"stream_usage": True})
        if getattr(model, "request_timeout", None) is None:
            settings["timeout"] = request_timeout()
    if "ChatAnthropic" in kinds:
        settings["cache_control"] = {"type": "ephemeral"}
        if getattr(model, "default_request_timeout", None) is None:
            settings["timeout"] = request_timeout()
    return model, settings


_TOO_LONG = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_FILTERED = {
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "prohibited_content",
    "guardrail_intervened",
}
_BROKEN = {"insufficient_system_resource", "error"}


def why_incomplete(reply: AIMessage) -> str | None:
    about = reply.response_metadata
    reasons = [about.get(key) for key in ("finish_reason", "stop_reason", "stopReason", "done_reason")]
    reasons.append((about.get("incomplete_details") or {}).get("reason"))
    said = {str(reason).lower() for reason in reasons}
    if said & _FILTERED or reply.additional_kwargs.get("refusal"):
        return "was filtered or refused by the provider"
    if said & _TOO_LONG:
        return "was cut off by the token limit"
    return "was broken off by the provider" if said & _BROKEN else None


def provider_failure(error: Exception, who: str) -> ModelError | None:
    """What a client's error means for the run, or `None` if it is not a client's."""
    status = getattr(error, "status_code", None)
    if status == 401 or isinstance(error, exceptions.ModelAuthenticationError):
        # The provider's own message quotes part of the key.
        return ProviderError(f"{who}'s model refused the API key. Check the key, then resume or run again.")
    cause = redacted(" ".join(str(error).split()))[:400] or type(error).__name__
    if isinstance(error, exceptions.ContextOverflowError):
        return ModelError(f"{who}'s task does not fit its model's context window: {cause}")
    if isinstance(error, exceptions.ModelInvalidRequestError | exceptions.ModelRefusalError):
        return ModelError(f"{who}'s model refused the request: {cause}")
    from_client = type(error).__module__.partition(".")[0].rstrip("2") in ("openai", "anthropic", "httpx")
    if isinstance(error, exceptions.ModelError) or from_client:
        return ProviderError(f"{who}'s model failed ({type(error).__name__}): {cause}")
    return None
