"""A thread's messages as plain data, so that stored conversations depend on no library's classes."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Literal, NotRequired, TypedDict

from teamgraph.names import identifier

if TYPE_CHECKING:
    from langchain_core.messages import AnyMessage, BaseMessage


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


def as_messages(conversation: Sequence[Said], numbers: Sequence[int] = ()) -> list[AnyMessage]:
    """With `numbers`, they get ids."""
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage

    def message(said: Said, number: int | None) -> AnyMessage:
        id = None if number is None else f"earlier-{number}"
        if said["role"] == "user":
            return HumanMessage(said["content"], id=id)
        if said["role"] == "tool":
            return ToolMessage(said["content"], id=id, tool_call_id=said["tool_call_id"])
        made = AIMessage(said["content"], id=id, name=identifier(said["by"][-1]) if "by" in said else None)
        if "by" in said or "marked" in said:
            made.response_metadata["teamgraph"] = {key: each for key, each in said.items() if key in ("by", "marked")}
        if "tool_calls" in said:  # The constructor would check every call of a long thread again.
            calls: list[Any] = [call | {"type": "tool_call"} for call in said["tool_calls"]]
            made.tool_calls.extend(calls)
        return made

    return [message(*each) for each in zip_longest(conversation, numbers)]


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
