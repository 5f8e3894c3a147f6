"""A task, and what a good run of it looks like."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.redaction import redacted
from teamgraph.runs.wording import brief
from teamgraph.terminal import printable

Check = Callable[..., Any]

_THEN = re.compile(r"-+>|=>|[>→›,;，；、\n]")
_AND = re.compile(r"[+,;，；、\n]")


@dataclass(frozen=True)
class Case:
    """A run passes when it meets every expectation that is given."""

    task: str
    name: str = field(default="", kw_only=True)
    route: str | Sequence[str | Sequence[str]] = field(default=(), kw_only=True)
    """Who does the work: `"a > b"` or `["a", "b"]` in this order, `"a + b"` or `[["a", "b"]]` in any order."""
    tools: str | Sequence[str] = field(default=(), kw_only=True)
    """Each is called without an error, in any order."""
    answer: str | float | Sequence[str | float] = field(default=(), kw_only=True)
    """Each is in the answer as whole words, in any letter case."""
    matches: str = field(default="", kw_only=True)
    """A regular expression that is found in the answer."""
    approval: str = field(default="", kw_only=True)
    """The run stops to ask consent for this tool. It is never given."""
    check: Check | None = field(default=None, kw_only=True)
    """A function of the `Result`, and of this case if it takes two arguments, that returns true or false."""
    state: Mapping[str, Any] | None = field(default=None, kw_only=True)
    extra: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """A file's other columns, for `check` to read."""
    where: str = field(default="", kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.task, str) or not self.task.strip():
            raise self.error('The case has no "task". Give it the text that the team is sent.')
        for key in ("name", "matches", "approval"):
            if not isinstance(getattr(self, key), str):
                raise self.error(f'"{key}" is one piece of text. Put it in quotes.')
        if self.check is not None and not callable(self.check):
            raise self.error(f'"check" is a function, not {self.check!r}.')
        if not isinstance(self.state, Mapping | None):
            raise self.error('"state" is a mapping, such as {"plan": "basic"}.')
        try:
            re.compile(self.matches)
        except re.error as error:
            raise self.error(f'"matches" is not a regular expression: {error}.') from None
        _ = self.stages, self.tool_names, self.phrases

    @property
    def stages(self) -> list[list[str]]:
        parts = _THEN.split(self.route) if isinstance(self.route, str) else self.route
        if not isinstance(parts, list | tuple):
            raise self.error('"route" names members, as in "researcher > writer".')
        if len(parts) == 1 and isinstance(parts[0], str):
            parts = _THEN.split(parts[0])
        return [names for part in parts if (names := self._texts("route", part, _AND))]

    @property
    def members(self) -> list[str]:
        return [name for stage in self.stages for name in stage]

    @property
    def tool_names(self) -> list[str]:
        return self._texts("tools", self.tools, _AND)

    @property
    def phrases(self) -> list[str]:
        return self._texts("answer", self.answer)

    @property
    def label(self) -> str:
        place = self.name or self.where.rpartition(", ")[2]
        return f'{brief(place, 40)} "{brief(self.task, 60)}"'.strip()

    def error(self, message: str) -> UsageError:
        place = self.where or f'The case "{brief(self.name or str(self.task), 60)}"'
        return UsageError(printable(redacted(f"{place}: {message}")))

    def _texts(self, key: str, given: Any, between: re.Pattern[str] | None = None) -> list[str]:
        if isinstance(given, str) and between:
            given = between.split(given)
        items = given if isinstance(given, list | tuple) else [given]
        if any(isinstance(item, bool) or not isinstance(item, str | int | float) for item in items):
            raise self.error(f'"{key}" is text, or a list of texts. Put each in quotes.')
        return [text for item in items if (text := str(item).strip())]
