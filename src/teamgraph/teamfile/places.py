"""Where in a team file something stands, and errors that say so."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from teamgraph.errors import UsageError
from teamgraph.redaction import redacted
from teamgraph.terminal import printable

Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class Place:
    file: str
    lines: dict[Keys, int] = field(default_factory=dict)
    keys: Keys = ()

    def __truediv__(self, key: str | int) -> Place:
        """The place of a part. A part that is not written, as in a short form, stands where its whole does."""
        keys = (*self.keys, key)
        return replace(self, keys=keys) if keys in self.lines else self

    @property
    def line(self) -> int:
        return self.lines.get(self.keys, 1)

    def error(self, message: str, line: int | None = None) -> UsageError:
        return UsageError(printable(redacted(f"{self.file}, line {line or self.line}: {message}")))

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give this place to the errors of code that knows nothing of files."""
        try:
            yield
        except UsageError as error:
            raise self.error(str(error)) from error.__cause__

    def require(self, name: str, known: Collection[str], role: str, noun: str = "member") -> None:
        if name not in known:
            raise self.error(f'{role} "{name}", which is not a {noun}. {choices(name, known, f"{noun.title()}s")}')


def nearest(wrong: str, known: Collection[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    close = get_close_matches(wrong[:100].lower(), by_lower, n=1)
    return f'Did you mean "{by_lower[close[0]]}"? ' if close else ""


def choices(wrong: str, known: Collection[str], label: str) -> str:
    return f"{nearest(wrong, known)}{label}: {', '.join(known) or 'none'}."
