"""A piece of a document, and where it stands."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from teamgraph.documents.sentences import Span, sentence_spans

_LETTERS = "abcdefghjkmnpqrstuvwxyz"
_DIGITS = "23456789"
_LINES = re.compile(r"lines? (\d+)(?:-\d+)?")


def numbered(unit: str, first: int, last: int) -> str:
    """Such as "line 3" or "lines 3-9"."""
    return f"{unit} {first}" if first == last else f"{unit}s {first}-{last}"


@dataclass(frozen=True, slots=True)
class Passage:
    path: str
    """Relative to the documents' folder, with forward slashes; or a web address."""
    location: str
    """Such as "lines 3-9" or "page 2"."""
    text: str
    """Exactly as it stands there."""
    heading: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    url: str = ""
    """What opens the document: a file URI or a web address."""
    blocks: tuple[tuple[str, int, int], ...] = ()
    """Kind ("code", "row" or "item"), start and end of each part that the document sets apart from prose."""

    @property
    def id(self) -> str:
        """Six characters, the same on every machine. The second is a digit, so it is never a word."""
        identity = "\0".join((self.path, self.location, self.text)).encode(errors="replace")
        alphabets = _LETTERS, _DIGITS, *[_LETTERS + _DIGITS] * 4
        digest = hashlib.blake2s(identity, digest_size=len(alphabets)).digest()
        return "".join(letters[byte % len(letters)] for letters, byte in zip(alphabets, digest, strict=True))

    def sentences(self) -> list[Span]:
        """The (start, end) of each sentence in `text`. Code blocks, table rows and list items stay whole."""
        return sentence_spans(self.text, [(start, end) for _, start, end in self.blocks])

    def marker(self, first: int | None = None, last: int | None = None) -> str:
        """What cites this passage, or its sentences `first` to `last`, counted from 1 and inclusive."""
        if first is None:
            return f"[{self.id}]"
        return f"[{self.id}.{first}]" if last in (None, first) else f"[{self.id}.{first}-{last}]"

    def location_of(self, start: int, end: int) -> str:
        """Where `text[start:end]` stands. Line numbers are narrowed; a page or a section cannot be."""
        if not (lines := _LINES.fullmatch(self.location)):
            return self.location
        first = int(lines[1]) + self.text.count("\n", 0, start)
        return numbered("line", first, first + self.text.count("\n", start, end))

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values, for a tool's artifact or a checkpoint."""
        return {
            "path": self.path,
            "location": self.location,
            "text": self.text,
            "heading": list(self.heading),
            "url": self.url,
            "blocks": [list(block) for block in self.blocks],
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return cls(
            fields["path"],
            fields["location"],
            fields["text"],
            tuple(fields.get("heading", ())),
            fields.get("url", ""),
            tuple((kind, start, end) for kind, start, end in fields.get("blocks", ())),
        )
