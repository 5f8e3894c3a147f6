"""Where sentences begin and end, in English and Chinese."""

import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_BULLET = r"[ \t]*(?:[-*+•][ \t]|\d{1,3}[.)][ \t]|\d{1,3}、)"
_PIECE = re.compile(
    rf"""
    (?P<whole>
        ^[ \t]*(?P<fence>`{{3,}}+|~{{3,}}+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)  # code
      | ^[ \t]*>>>.*(?:\n[ \t]*\S.*)*                                    # an interactive example
      | ^[ \t]*\|.*                                                      # a table row
      # A list item. In a PDF no blank line follows the last one, so a finished sentence also ends it.
      | ^{_BULLET}.*(?:(?:(?<![.!?。！？])\n|\n(?=[ \t]))(?!{_BULLET}|[ \t]*(?:```|~~~))[ \t]*\S.*)*
    )
    # A wrapped line may begin with a number and a full stop, so only a first item interrupts prose.
    | ^[ \t]*\S.*(?:\n(?![ \t]*(?:[-*+•][ \t]|1[.)][ \t]|1、|```|~~~|\||>>>))[ \t]*\S.*)*
    """,
    re.MULTILINE | re.VERBOSE,
)
_END = re.compile(r"""[。！？]++[”’」』）》]*+|(?<![.!?])[.!?]++["'”’)\]*_]*+(?=\s++[^\sa-z]|[\u4e00-\u9fff])""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Nos?|Fig|Vol|Rev|Gen|vs?|cf|ca?|pp?|approx|al|e\.g|i\.e)"
    r"|\b(?:Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|\s\.?)\Z"
)


def sentence_spans(text: str, whole: Iterable[Span] = ()) -> list[Span]:
    """Spans that cover all but the white space. Those in `whole`, which are in order, are not divided."""
    spans: list[Span] = []
    position = 0
    for start, end in [*whole, (len(text), len(text))]:
        for piece in _PIECE.finditer(text[position:start]):
            span = position + piece.start(), position + piece.end()
            spans += [span] if piece["whole"] else _prose(text, *span)
        spans.append((start, end))
        position = end
    return [trimmed(text, start, end) for start, end in spans if text[start:end].strip()]


def _prose(text: str, start: int, end: int) -> Iterator[Span]:
    for stop in _END.finditer(text, start, end):
        if stop[0] != "." or not _ABBREVIATION.search(text, max(start, stop.start() - 8), stop.start()):
            yield start, stop.end()
            start = stop.end()
    yield start, end


def trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
