"""Judges a model's reply, and mends it so that it can be sent back to any provider."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from teamgraph.members.moves import Answer, Record, typed_from_text
from teamgraph.members.session import Session
from teamgraph.models.portable import why_incomplete
from teamgraph.names import call_id, identifier

_CALL_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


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
    originals: list[Any] = [*reply.tool_calls, *reply.invalid_tool_calls]
    for original in originals:
        name, readable = original["name"] or "", original in reply.tool_calls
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
    if calls != reply.tool_calls:
        reply = _rebuilt(reply, calls)
    return Verdict([reply, *refusals], refusals[0].text if len(refusals) == len(calls) else None)


def _has_other_tool(name: str, calls: Sequence[Any]) -> bool:
    return any(call["name"] != name for call in calls)


def _rebuilt(reply: AIMessage, calls: list[Any]) -> AIMessage:
    """Integrations keep raw copies of the calls in the content, and would send the broken text again."""
    content: Any = reply.content
    if not isinstance(content, str):
        thinking = [each for each in content if isinstance(each, dict) and "thinking" in each.get("type", "")]
        text = [{"type": "text", "text": str(reply.text)}] if reply.text.strip() else []
        content = [*thinking, *text] or ""
    extras = {key: value for key, value in reply.additional_kwargs.items() if key == "reasoning_content"}
    changes = {"content": content, "tool_calls": calls, "invalid_tool_calls": [], "additional_kwargs": extras}
    return reply.model_copy(update=changes)
