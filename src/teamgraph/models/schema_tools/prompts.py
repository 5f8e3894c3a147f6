"""Tools, calls and results as text. The wording was chosen by trial on SmolLM2-1.7B-Instruct."""

import json
from collections.abc import Iterator, Sequence

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    merge_message_runs,
)

from teamgraph.models.schema_tools.base import Json

_LONGEST_REMINDER = 300


def menu(signatures: Sequence[str], no_call: str | None) -> str:
    way_out = [f"- {no_call}(): No function is needed."] if no_call else []
    how = 'Call the function that fits the request, as {"name": ..., "arguments": {...}}.'
    return "\n".join(["You have these functions:", *signatures, *way_out, how])


def ask_for_next_call(messages: Sequence[BaseMessage], no_call: str | None) -> str:
    """Left with a bare result, the model feeds it to the same tool again and again."""
    if not messages or not isinstance(messages[-1], ToolMessage):
        return ""
    return _reminder(messages) + (f"Next function (or {no_call}):" if no_call else "Next function:")


def ask_for_text(messages: Sequence[BaseMessage]) -> str:
    if messages and isinstance(messages[-1], ToolMessage):
        return _reminder(messages) + "Answer the request in plain text, with the results above."
    return "(No function is needed. Reply in plain text.)"


def _reminder(messages: Sequence[BaseMessage]) -> str:
    request = next((message.text for message in reversed(messages) if isinstance(message, HumanMessage)), "")
    return f"Request: {request}\n" if 0 < len(request) <= _LONGEST_REMINDER else ""


def _call_text(name: str, arguments: Json) -> str:
    return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)


def conversation(messages: Sequence[BaseMessage], *, menu: str = "", last_word: str = "") -> list[BaseMessage]:
    """One system message, then users and assistants by turns, as every chat template accepts."""
    instructions = [message.text for message in messages if isinstance(message, SystemMessage)]
    system = SystemMessage("\n\n".join(filter(None, [*instructions, menu])))
    turns = [system, *_turns(messages), HumanMessage(last_word)]
    return merge_message_runs([turn for turn in turns if turn.content], chunk_separator="\n\n")


def _turns(messages: Sequence[BaseMessage]) -> Iterator[BaseMessage]:
    names: dict[str | None, str] = {}
    for message in messages:
        if isinstance(message, AIMessage):
            names |= {call["id"]: call["name"] for call in message.tool_calls}
            calls = [_call_text(call["name"], call["args"]) for call in message.tool_calls]
            yield AIMessage("\n".join(filter(None, [message.text, *calls])))
        elif isinstance(message, ToolMessage):
            name = names.get(message.tool_call_id) or message.name or "The function"
            outcome = "failed" if message.status == "error" else "returned"
            yield HumanMessage(f"{name} {outcome}: {message.text or 'nothing'}")
        elif not isinstance(message, SystemMessage):
            yield HumanMessage(message.content)
