"""Fits a long history into a context window. Only the request shrinks: what is stored stays whole."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from teamgraph.models.portable import text_of
from teamgraph.runs.wording import brief

Turn = Sequence[AnyMessage]

_SHORTENED = 300


def tokens_in(text: str) -> int:
    """A little over the truth, in English and in Chinese."""
    return len(text.encode(errors="replace")) * 2 // 7


def size(messages: Turn) -> int:
    total = 0
    for each in messages:
        total += tokens_in(text_of(each)) + 4
        if calls := vars(each).get("tool_calls"):
            total += tokens_in(f"{calls}{each.additional_kwargs.get('reasoning_content') or ''}")
    return total


def condensed(earlier: Sequence[Turn], current: Turn, room: int | None) -> tuple[list[AnyMessage], str | None]:
    """The messages to send, and what was done to them if they did not fit."""
    sizes, now = ([size(turn) for turn in earlier], size(current)) if room else ([], 0)
    if room is None or sum(sizes) + now <= room:
        return [*(message for turn in earlier for message in turn), *current], None
    # The cut moves in strides of a quarter of the room, so that the prompt's start stays cacheable between them.
    stride = max(1, room // 4)
    excess = -(-(sum(sizes) + now - room * 7 // 8) // stride) * stride
    count = next((n for n, total in enumerate(accumulate(sizes), 1) if total >= excess), len(earlier))
    digest = _digest(earlier[:count], room // 8)
    kept = [*digest, *(message for turn in earlier[count:] for message in turn)]
    current, left_out = _latest_rounds(current, room - size(kept))
    current, shortened = _shortened(current, room - size(kept))
    done = {"earlier turns condensed": count, "tool calls left out": left_out, "tool results shortened": shortened}
    return [*kept, *current], ", ".join(f"{what}: {number}" for what, number in done.items() if number) or None


def _digest(turns: Sequence[Turn], room: int) -> list[AnyMessage]:
    """The first turn, which often sets the scene, and as many of the latest as fit."""
    width = max(40, min(200, room // 2))
    lines = [f"- User: {brief(turn[0].text, width)} Reply: {brief(turn[-1].text, width)}" for turn in turns if turn]
    if not lines:
        return []
    used = accumulate(map(tokens_in, reversed(lines[1:])), initial=tokens_in(lines[0]))
    latest = max(0, sum(total <= room for total in used) - 1)
    gap = [f"- ({len(lines) - 1 - latest} turns left out)"] if latest < len(lines) - 1 else []
    text = "\n".join(["Earlier turns of this conversation, condensed:", lines[0], *gap, *lines[len(lines) - latest :]])
    return [HumanMessage(text)]


def _latest_rounds(messages: Turn, room: int) -> tuple[Turn, int]:
    """Where shorter results would not be enough, the oldest calls go, each with its result."""
    least = [size([each]) for each in _shortened(messages, 0)[0]]
    starts = [index for index, each in enumerate(messages) if isinstance(each, AIMessage)]
    if sum(least) <= room or len(starts) < 2:
        return messages, 0
    task = messages[: starts[0]]
    # Half of what is left stays free for results, which would otherwise all be cut to their first lines.
    start = next((index for index in starts[1:] if sum(least[index:]) <= (room - size(task)) // 2), starts[-1])
    gone = Counter(call["name"] for each in messages[:start] if isinstance(each, AIMessage) for call in each.tool_calls)
    if not gone:
        return messages, 0
    made = ", ".join(f"{name} ({count})" for name, count in gone.items())
    note = HumanMessage(f"[Calls that you have made already, left out to fit the context window: {made}.]")
    return [*task, note, *messages[start:]], gone.total()


def _shortened(messages: Turn, room: int) -> tuple[list[AnyMessage], int]:
    """The oldest tool results give way first. No call loses its result."""
    fitted, count = list(messages), 0
    excess = size(messages) - room
    for index, message in enumerate(messages):
        if excess > 0 and isinstance(message, ToolMessage) and len(text := message.text) > _SHORTENED * 2:
            keep = max(_SHORTENED, len(text) * (tokens_in(text) - excess - 20) // tokens_in(text))
            content = f"{text[:keep]}\n[Cut to fit the context window.]"
            fitted[index] = message.model_copy(update={"content": content})
            excess -= tokens_in(text) - tokens_in(content)
            count += 1
    return fitted, count
