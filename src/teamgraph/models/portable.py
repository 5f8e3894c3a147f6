"""The one shape of request that every provider accepts, and how to tell that a reply is not whole."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

MALFORMED = "malformed_function_call"
"""The finish reason of a reply whose tool calls could not be read at all."""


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
