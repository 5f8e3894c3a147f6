"""Judges a model's reply, and mends it so that it can be sent back to any provider."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from teamgraph.members.moves import Answer, Record, typed_from_text
from teamgraph.members.session import Session
from teamgraph.models.portable import why_incomplete
from teamgraph.names import call_id, identifier
from teamgraph.runs.conversation import sendable

_CALL_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_CALL_BLOCKS = ("function_call", "tool_use", "tool_call", "tool_call_chunk", "invalid_tool_call")


@dataclass(frozen=True)
class Verdict:
    messages: list[AnyMessage]
    """What to store: the reply, and what the model is told of its faults."""
    fault: str | None = None
    """Set when nothing in the reply can be used."""


def judge(
    reply: AIMessage,
    session: Session,
    offered: Collection[str],
    done: Sequence[Record],
    used_ids: set[str | None],
) -> Verdict:
    reply = _encodable(reply)
    if why := why_incomplete(reply):
        advice = "Reply more briefly." if "limit" in why else "Try again."
        return Verdict([HumanMessage(f"Your reply {why}. {advice}")], f"its reply {why}")
    if reply.tool_calls or reply.invalid_tool_calls:
        return _judge_calls(reply, session, offered, done, used_ids)
    if not reply.text.strip():
        return Verdict([HumanMessage("Your reply was empty. Answer, or call a tool.")], "its reply was empty")
    answer = session.moves.get(Answer.name)
    if isinstance(answer, Answer) and not typed_from_text(answer.output, reply.text):
        told = HumanMessage(f"Give that result by calling the `{answer.name}` tool.")
        return Verdict([reply, told], f"it gave text where a {answer.output.__name__} is required")
    return Verdict([reply])


def _encodable(reply: AIMessage) -> AIMessage:
    """A model can write half of a surrogate pair, which would fail every later request."""
    text = json.dumps([reply.content, reply.tool_calls], ensure_ascii=False, default=repr)
    if (mended := sendable(text)) == text:
        return reply
    return reply.model_copy(update=dict(zip(("content", "tool_calls"), json.loads(mended), strict=True)))


def _judge_calls(
    reply: AIMessage,
    session: Session,
    offered: Collection[str],
    done: Sequence[Record],
    used_ids: set[str | None],
) -> Verdict:
    calls: list[Any] = []
    refusals: list[ToolMessage] = []
    moved: str | None = None
    originals: list[Any] = _calls_in(reply)
    for original in originals:
        name, readable = original["name"] or "", isinstance(original["args"], dict)
        # Some servers give every call the same id, or none.
        fresh = original["id"] not in used_ids and _CALL_ID.fullmatch(original["id"] or "")
        call = {"id": original["id"] if fresh else call_id(), "name": identifier(name), "type": "tool_call"}
        calls.append(call | {"args": original["args"] if readable else {}})
        used_ids.add(call["id"])
        name = call["name"] if call["name"] in offered else name
        if name not in offered:
            fault = f"There is no tool {name!r}. " + (f"Tools: {', '.join(offered)}." if offered else "You have none.")
        elif not readable:
            fault = f"The arguments for {name} were not valid JSON."
        elif name in session.moves and moved:
            fault = f"Refused: only the first {moved} in a reply counts."
        elif name in session.moves and session.moves[name].alone and _has_other_tool(name, originals):
            fault = f"Refused: call {name} alone, once you have read the other results."
        elif why := session.checker(name, done)(original["args"]):
            fault = f"Bad arguments for {name}: {why}"
        else:
            moved = name if name in session.moves else moved
            continue
        refusals.append(ToolMessage(fault, tool_call_id=call["id"], name=call["name"], status="error"))
    if calls != reply.tool_calls or any(block.get("arguments") == "" for block in _call_blocks(reply)):
        reply = _rebuilt(reply, calls, originals)
    return Verdict([reply, *refusals], refusals[0].text if len(refusals) == len(calls) else None)


def _calls_in(reply: AIMessage) -> list[Any]:
    """In the order that they were made. Those that cannot be read have `None` for arguments."""
    # Models write nothing at all for a tool without parameters.
    unread = [call | {"args": {} if call["args"] == "" else None} for call in reply.invalid_tool_calls]
    places = {_id_in(block): index for index, block in enumerate(_call_blocks(reply))}
    return sorted([*reply.tool_calls, *unread], key=lambda call: places.get(call["id"], len(places)))


def _call_blocks(reply: AIMessage) -> list[dict[str, Any]]:
    return [block for block in reply.content if isinstance(block, dict) and block.get("type") in _CALL_BLOCKS]


def _id_in(block: dict[str, Any]) -> Any:
    return block.get("call_id", block.get("id"))


def _has_other_tool(name: str, calls: Sequence[Any]) -> bool:
    return any(call["name"] != name for call in calls)


def _rebuilt(reply: AIMessage, calls: list[Any], originals: Sequence[Any]) -> AIMessage:
    """Integrations keep raw copies of the calls, and would send the broken text again."""
    content: Any = reply.content
    if not isinstance(content, str):
        waiting = [(original["id"], call) for original, call in zip(originals, calls, strict=True)]
        content = [block for each in content for block in _mended(each, waiting)] or ""
    extras = {
        key: value for key, value in reply.additional_kwargs.items() if key not in ("tool_calls", "function_call")
    }
    changes = {"content": content, "tool_calls": calls, "invalid_tool_calls": [], "additional_kwargs": extras}
    return reply.model_copy(update=changes)


def _mended(block: Any, waiting: list[tuple[str | None, Any]]) -> list[Any]:
    """A call keeps its place and its item's id, since OpenAI ties reasoning to the item that follows it."""
    if isinstance(block, str) or block.get("type") not in _CALL_BLOCKS:
        return [block]
    found = next((each for each in waiting if each[0] == _id_in(block)), None)
    if not found:
        return []
    waiting.remove(found)
    call = found[1]
    if block["type"] == "function_call":
        return [block | {"call_id": call["id"], "name": call["name"], "arguments": json.dumps(call["args"])}]
    if block["type"] == "tool_use":
        return [{"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}]
    return [call | {key: block[key] for key in block.keys() & {"extras"}}]
