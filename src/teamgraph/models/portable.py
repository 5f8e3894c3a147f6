"""The one shape of request that every provider accepts, and how to tell that a reply is not whole."""

from collections.abc import Sequence
from typing import Any, cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolCall, ToolMessage

MALFORMED = "malformed_function_call"
"""The finish reason of a reply whose tool calls could not be read at all."""
_KINDS = {"ai": "ai", "AIMessageChunk": "ai", "tool": "tool", "ToolMessageChunk": "tool"}


def portable(messages: Sequence[AnyMessage]) -> list[AnyMessage]:
    """Turns alternate, none is empty or named, every call is answered at once, and the model speaks next."""
    shaped: list[AnyMessage] = []
    for index, message in enumerate(messages):
        # By `type`, since isinstance on Pydantic's classes is slow enough to show in a long thread.
        kind, last = _KINDS.get(message.type, "human"), _KINDS.get(shaped[-1].type, "human") if shaped else None
        if kind == "ai":
            calls = cast("AIMessage", message).tool_calls
            if not calls and not text_of(message).strip():
                continue
            if last in (None, "ai"):
                shaped.append(HumanMessage("Go on."))
            shaped.append(message.model_copy(update={"name": None}) if message.name else message)
            if calls:
                shaped += _results(calls, messages, index + 1)
        elif kind == "human" and (isinstance(message.content, list) or message.content.strip()):
            if last == "tool":
                shaped.append(AIMessage("Noted."))
            if last == "human":
                message = HumanMessage(_joined(shaped.pop().content, message.content))
            shaped.append(message if message.type == "human" and _is_bare(message) else HumanMessage(message.content))
    if not shaped or _KINDS.get(shaped[-1].type) == "ai":
        shaped.append(HumanMessage("Go on."))
    return shaped


def text_of(message: AnyMessage) -> str:
    """`message.text`, without the wrapper that it builds each time."""
    return message.content if isinstance(message.content, str) else message.text


def _is_bare(message: AnyMessage) -> bool:
    return not (message.name or message.additional_kwargs)


def _results(calls: Sequence[ToolCall], messages: Sequence[AnyMessage], start: int) -> list[ToolMessage]:
    found: dict[str | None, ToolMessage] = {}
    for index in range(start, len(messages)):
        if (kind := _KINDS.get(messages[index].type)) == "ai":
            break
        if kind == "tool":
            message = cast("ToolMessage", messages[index])
            found[message.tool_call_id] = message

    def result(call_id: str | None) -> ToolMessage:
        if (given := found.get(call_id)) is None:
            return ToolMessage("Outcome unknown.", tool_call_id=call_id, status="error")
        if given.content and given.artifact is None and _is_bare(given):
            return given
        return ToolMessage(given.content or "(no output)", tool_call_id=call_id, status=given.status, id=given.id)

    return [result(call["id"]) for call in calls]


def _joined(first: Any, second: Any) -> Any:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    parts = ([{"type": "text", "text": part}] if isinstance(part, str) else part for part in (first, second))
    return [block for part in parts for block in part]


_TOO_LONG = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_FILTERED = {
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "prohibited_content",
    "guardrail_intervened",
}
_BROKEN = {"insufficient_system_resource", "error", "aborted", "failed"}


def why_incomplete(reply: AIMessage) -> str | None:
    about = reply.response_metadata
    reasons = [about.get(key) for key in ("finish_reason", "stop_reason", "stopReason", "done_reason")]
    reasons.append((about.get("incomplete_details") or {}).get("reason"))
    said = {str(reason).lower() for reason in reasons}
    if said & _FILTERED or reply.additional_kwargs.get("refusal"):
        return "was filtered or refused by the provider"
    if said & _TOO_LONG:
        return "was cut off by the token limit"
    if MALFORMED in said:
        return "had a tool call whose arguments were not a JSON object"
    return "was broken off by the provider" if said & _BROKEN else None
