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

ASK_FOR_TEXT = "Now reply to me in plain text."


def menu(signatures: Sequence[str], no_call: str | None) -> str:
    way_out = [f"- {no_call}(): No function is needed."] if no_call else []
    how = 'Call the function that fits the request, as {"name": ..., "arguments": {...}}.'
    return "\n".join(["You have these functions:", *signatures, *way_out, how])


def call_text(name: str, arguments: Json) -> str:
    return json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)


def conversation(
    messages: Sequence[BaseMessage], *, menu: str = "", last_word: str = ""
) -> list[BaseMessage]:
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
            calls = [call_text(call["name"], call["args"]) for call in message.tool_calls]
            yield AIMessage("\n".join(filter(None, [message.text, *calls])))
        elif isinstance(message, ToolMessage):
            name = names.get(message.tool_call_id) or message.name or "The function"
            outcome = "failed" if message.status == "error" else "returned"
            yield HumanMessage(f"{name} {outcome}: {message.text or 'nothing'}")
        elif not isinstance(message, SystemMessage):
            yield HumanMessage(message.content)
