"""The lines of text on a box. There is no font to measure, so widths are generous estimates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rich.cells import cell_len

from teamgraph.teams.drawing.diagram import Box

FONT_SIZES = {"name": 14, "kind": 10, "about": 12, "note": 11}

# Chinese has no spaces, and may break before any character but punctuation.
_WORD = re.compile(r"[^\s\u2e80-\ud7ff]+ *|.[，。、；：！？）]* *")


@dataclass(frozen=True)
class Line:
    text: str
    style: str

    @property
    def width(self) -> float:
        return sum(map(_ems, self.text.rstrip())) * FONT_SIZES[self.style] * (1.12 if self.style == "name" else 1)

    @property
    def height(self) -> int:
        return FONT_SIZES[self.style] + 5


def lettering(box: Box, width: float) -> list[Line]:
    if box.kind in ("hub", "end"):
        return [Line(box.name, "note")]
    parts = [(box.kind.upper(), "kind"), (box.name, "name"), (box.description, "about")]
    parts += [(note, "note") for note in box.notes]
    return [line for text, style in parts for line in _wrapped(text, style, width)]


def _wrapped(text: str, style: str, width: float) -> Iterator[Line]:
    line = ""
    for word in _WORD.findall(text):
        for piece in word if Line(word, style).width > width else [word]:
            if line and Line(line + piece, style).width > width:
                yield Line(line.rstrip(), style)
                line = ""
            line += piece
    if line:
        yield Line(line.rstrip(), style)


def _ems(char: str) -> float:
    if (cells := cell_len(char)) != 1:
        return cells / 2
    if char in " iljtfrI.,:;'!|()":
        return 0.36
    return 1 if char in "mwMW@%…" else 0.75 if char.isupper() or char in "#&+<=>^~" else 0.63
