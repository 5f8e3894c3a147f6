"""A thread's earlier turns as models see them. A long one is slow to make into messages, so a run does it once."""

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from teamgraph.runs.conversation import Said, as_messages

if TYPE_CHECKING:
    from langchain_core.messages import AnyMessage, BaseMessage


class History:
    def __init__(self, conversation: Sequence[Said] = ()) -> None:
        self.conversation = conversation
        self._shown = list(map(_shown, conversation))
        self._turns_seen_by = cache(partial(_turns_seen_by, conversation))
        self._shared: dict[int, AnyMessage] = {}
        self._origins: dict[int, Any] = {}

    def seen_by(self, path: tuple[str, ...]) -> list[Any]:
        return [self._shown[index] for turn in self._turns_seen_by(path) for index in turn]

    def turns(self, path: tuple[str, ...], *, shared: bool = False) -> list[list[AnyMessage]]:
        """`shared` messages are the same objects for all members, and so not for users' code, which may edit them."""
        turns, made = self._turns_seen_by(path), self._shared if shared else {}
        new = [index for turn in turns for index in turn if index not in made]
        for index, message in zip(new, as_messages([self._shown[index] for index in new], new), strict=True):
            made[index] = message
            if shared:
                self._origins[id(message)] = self._shown[index]
        return [[made[index] for index in turn] for turn in turns]

    def origin_of(self, message: BaseMessage) -> Any:
        """What a shared message was made from."""
        return self._origins.get(id(message))


def _shown(said: Said) -> Said:
    if said["role"] != "assistant":
        return said
    if "tool_calls" in said:
        return {"role": "assistant", "content": said["content"], "tool_calls": said["tool_calls"]}
    return {"role": "assistant", "content": said.get("marked", said["content"])}


def _turns_seen_by(conversation: Sequence[Said], path: tuple[str, ...]) -> list[list[int]]:
    """Every member sees the questions and the answers, and only its own tool calls."""
    turns: list[list[int]] = []
    own_round, me = False, list(path)
    for index, said in enumerate(conversation):
        if said["role"] == "user" or not turns:
            turns.append([])
        if "tool_calls" in said:
            own_round = said.get("by") == me
        if own_round or (said["role"] != "tool" and "tool_calls" not in said):
            turns[-1].append(index)
    return turns
