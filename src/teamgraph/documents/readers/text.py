"""Plain text, and what the other line-based formats share with it."""

import re
from collections.abc import Iterator

import chardet

from teamgraph.documents.chunks import Block, Kind
from teamgraph.documents.readers import UnreadableError

# Colour codes in a saved log would become part of the next word.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|\x00")


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    if encoding is None:
        raise UnreadableError("it holds binary data, not text")
    return _INVISIBLE.sub("", re.sub(r"\r\n?", "\n", data.decode(encoding, errors="replace")))


class Lines:
    """Cuts blocks from a text in order, keeping what lies between them so that passages stay verbatim."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self._taken = 0

    def block(self, start: int, end: int, kind: Kind = "prose") -> Block:
        """The lines `start` up to `end`, counted from 0, less any blank ones at the end."""
        while end > start + 1 and not self.lines[end - 1].strip():
            end -= 1
        gap = "\n".join(["", *self.lines[self._taken : start], ""])
        self._taken = end
        return Block("\n".join(self.lines[start:end]), start + 1, kind, gap)

    def paragraphs(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The runs of lines between blank ones."""
        for number in range(start, end + 1):
            if number == end or not self.lines[number].strip():
                if start < number:
                    yield start, number
                start = number + 1


def read(data: bytes) -> Iterator[Block]:
    source = Lines(decode(data))
    for start, end in source.paragraphs(0, len(source.lines)):
        yield source.block(start, end)
