"""The choice of one move: which are legal now, what to ask the model, and what its reply means."""

import json
from collections.abc import Iterator, Sequence
from itertools import takewhile

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall
from langchain_core.messages.tool import ToolCallChunk, tool_call_chunk
from langchain_core.utils.json_schema import dereference_refs

from teamgraph.errors import ModelError
from teamgraph.models.schema_tools import prompts
from teamgraph.models.schema_tools.base import Json, ToolChoice, offered
from teamgraph.models.schema_tools.schemas import Limits, bounded, record
from teamgraph.models.schema_tools.signatures import signature
from teamgraph.names import call_id

_TIGHT = Limits(characters=120, items=3)


class Decision:
    """Does no input or output, so that sync and async calls share it."""

    def __init__(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[Json],
        tool_choice: ToolChoice,
        limits: Limits,
        max_uses: int,
    ) -> None:
        tools, self._required = offered(tools, tool_choice)
        functions = {tool["function"]["name"]: tool["function"] for tool in tools}
        self._parameters: dict[str, Json] = {
            name: {"properties": {}} | dereference_refs(function.get("parameters") or {})
            for name, function in functions.items()
        }
        self._no_call = None if self._required else "none"
        while self._no_call in functions:
            self._no_call = f"{self._no_call}_"
        # The menu keeps the tools that are no longer legal, so that the prompt read so far stays cached.
        signatures = [
            signature(name, function.get("description") or "", self._parameters[name])
            for name, function in functions.items()
        ]
        self._menu = prompts.menu(signatures, self._no_call) if tools else ""
        self._messages, self._limits = messages, limits
        self._made = _calls_since_the_user_spoke(messages)
        uses = [call["name"] for call in self._made]
        self._legal = [name for name in functions if uses.count(name) < max_uses]
        self._settled = False
        self.call: ToolCallChunk | None = None
        self._cut_off = False

    def questions(self) -> Iterator[tuple[list[BaseMessage], Json]]:
        """Prompts and their response formats, until a reply given to `read` settles the matter."""
        while self._legal and not self._settled:
            moves = [
                record(name={"const": name}, arguments=bounded(self._parameters[name], self._limits))
                for name in self._legal
            ]
            if self._no_call:
                moves.append(record(name={"const": self._no_call}))
            shape = {"type": "json_schema", "json_schema": {"name": "call", "schema": {"anyOf": moves}}}
            last_word = prompts.ask_for_next_call(self._messages, self._no_call)
            yield prompts.conversation(self._messages, menu=self._menu, last_word=last_word), shape
        if self._required and not self._settled:
            raise ModelError(
                f"The model keeps calling {', '.join(self._parameters)} and gets no further. "
                "Simplify the task, or use a larger model."
            )

    def read(self, reply: BaseMessage) -> None:
        if reply.response_metadata.get("finish_reason") == "length":
            if self._limits == _TIGHT:
                # No call is made from half its arguments.
                self._cut_off = self._settled = True
            self._limits = _TIGHT
            return
        name, arguments = self._parsed(reply.text)
        if any((call["name"], call["args"]) == (name, arguments) for call in self._made):
            # A small model repeats its call when it has nothing more to do.
            self._legal.remove(name)
            self._settled = not self._required
            return
        self._settled = True
        if name != self._no_call:
            text = json.dumps(arguments, ensure_ascii=False)
            self.call = tool_call_chunk(name=name, args=text, id=call_id(), index=0)

    def _parsed(self, text: str) -> tuple[str, Json]:
        try:
            move = json.loads(text, strict=False)
        except ValueError:
            move = None
        match move:
            case {"name": str(name)} if name == self._no_call:
                return name, {}
            case {"name": str(name), "arguments": dict(arguments)} if name in self._legal:
                return name, arguments
        raise ModelError(
            f"The model ignored the JSON schema for its reply, and wrote {text[:200]!r}. "
            'SchemaTools needs a server that enforces a "json_schema" response format.'
        )

    @property
    def wants_answer(self) -> bool:
        return not (self.call or self._cut_off)

    def answer_prompt(self) -> list[BaseMessage]:
        """Begins as the questions did, so that only its last line is new to a prompt cache."""
        last_word = prompts.ask_for_text(self._messages) if self._menu or self._made else ""
        return prompts.conversation(self._messages, menu=self._menu, last_word=last_word)


def _calls_since_the_user_spoke(messages: Sequence[BaseMessage]) -> list[ToolCall]:
    recent = takewhile(lambda message: not isinstance(message, HumanMessage), reversed(messages))
    return [call for message in recent if isinstance(message, AIMessage) for call in message.tool_calls]
