"""A thread's messages as plain data, so that stored conversations depend on no library's classes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from teamgraph.names import identifier

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


class Said(TypedDict):
    role: Literal["user", "assistant", "tool"]
    content: Any
    by: NotRequired[list[str]]
    """The path of the member that wrote an assistant turn."""
    marked: NotRequired[str]
    """An answer before its source markers became numbered citations. Models see this form."""
    tool_calls: NotRequired[list[dict[str, Any]]]
    tool_call_id: NotRequired[str]


def sendable(text: str) -> str:
    """Half of a surrogate pair, as in a badly encoded file name, has no UTF-8 form, and would fail every request."""
    return text.encode(errors="replace").decode()


def user_turn(text: str, attachments: Sequence[Any] = ()) -> Said:
    return {
        "role": "user",
        "content": [{"type": "text", "text": text}, *attachments] if attachments else text,
    }


def text_and_attachments(content: str | Sequence[Any]) -> tuple[str, list[Any]]:
    blocks: Sequence[Any] = [content] if isinstance(content, str) else content
    blocks = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    text = "\n".join(block["text"] for block in blocks if block.get("type") == "text")
    return text, [block for block in blocks if block.get("type") != "text"]


def turns_seen_by(conversation: Sequence[Said], path: Sequence[str]) -> list[list[Said]]:
    """Every member sees the questions and the answers, and only its own tool calls."""
    turns: list[list[Said]] = []
    own_round, me = False, list(path)
    for said in conversation:
        if said["role"] == "user" or not turns:
            turns.append([])
        if said["role"] != "assistant":
            if own_round or said["role"] == "user":
                turns[-1].append(said)
        elif "tool_calls" not in said:
            turns[-1].append({"role": "assistant", "content": said.get("marked", said["content"])})
        elif own_round := said.get("by") == me:
            turns[-1].append({"role": "assistant", "content": said["content"], "tool_calls": said["tool_calls"]})
    return turns


def as_messages(conversation: Sequence[Said]) -> list[BaseMessage]:
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    def message(said: Said) -> BaseMessage:
        if said["role"] == "user":
            return HumanMessage(said["content"])
        if said["role"] == "tool":
            return ToolMessage(said["content"], tool_call_id=said["tool_call_id"])
        ours = {key: value for key, value in said.items() if key in ("by", "marked")}
        return AIMessage(
            said["content"],
            tool_calls=said.get("tool_calls", []),
            name=identifier(said["by"][-1]) if "by" in said else None,
            response_metadata={"teamgraph": ours},
        )

    return [message(said) for said in conversation]


def from_messages(messages: Sequence[BaseMessage], by: Sequence[str] = ()) -> list[Said]:
    """Reasoning data is left behind: providers bind it to a request that later turns do not repeat."""
    conversation: list[Said] = []
    for message in messages:
        if message.type == "tool":
            call_id = getattr(message, "tool_call_id", "")
            conversation.append({"role": "tool", "content": message.content, "tool_call_id": call_id})
        elif message.type in ("ai", "AIMessageChunk"):
            said: Said = {"role": "assistant", "content": str(message.text)}
            if by:
                said["by"] = list(by)
            said.update(message.response_metadata.get("teamgraph", {}))
            if calls := getattr(message, "tool_calls", None):
                said["tool_calls"] = [{key: call[key] for key in ("id", "name", "args")} for call in calls]
            conversation.append(said)
        else:
            conversation.append({"role": "user", "content": message.content})
    return conversation
