"""Blocks of a document are gathered into passages that follow its headings."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from teamgraph.documents.passage import Passage, numbered
from teamgraph.documents.sentences import sentence_spans

# In UTF-8 bytes, which weigh a Chinese character about as much as the English that it stands for.
TARGET_SIZE = 1000
MAX_SIZE = 2400
MAX_HEADING = 400
_CAPTIONS = frozenset({"Note", "Tip", "Warning", "Caution", "Important"})

Kind = Literal["prose", "code", "row", "item"]
Unit = Literal["line", "page", "paragraph"]


class Block(NamedTuple):
    """A paragraph, code block, table row or list item."""

    text: str
    number: int
    """The line, page or paragraph where it starts."""
    kind: Kind = "prose"
    gap: str = "\n\n"
    """What stands between the previous block and this one."""


class Heading(NamedTuple):
    text: str
    level: int
    anchor: str = ""


def passages(parts: Iterable[Block | Heading], path: str, unit: Unit) -> Iterator[Passage]:
    """Their `url` is only the fragment: the index does not store where the folder is."""
    outline: list[Heading] = []
    run: list[Block] = []
    size = 0
    for part in parts:
        if isinstance(part, Heading):
            if run:
                yield _passage(run, outline, path, unit)
            run, size = [], 0
            title = " ".join(part.text.split())[:MAX_HEADING]
            outline = [*(above for above in outline if above.level < part.level), part._replace(text=title)]
            continue
        for block in _divided(part, unit) if _size(part.text) > MAX_SIZE else (part,):
            added = _size(block.text) + len(block.gap)
            if run and not _belongs(block, run[-1], size + added, unit):
                yield _passage(run, outline, path, unit)
                run, size = [], 0
            run.append(block)
            size += added
    if run:
        yield _passage(run, outline, path, unit)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def _belongs(block: Block, previous: Block, size: int, unit: Unit) -> bool:
    if unit == "page" and block.number != previous.number:
        return False
    # An example or a list makes little sense without the words that lead up to it.
    continues = block.kind == "code" or previous.text.endswith((":", "：")) or previous.text in _CAPTIONS
    return size <= (MAX_SIZE if continues else TARGET_SIZE)


def _divided(block: Block, unit: Unit) -> Iterator[Block]:
    """An oversized block, as pieces that end at sentences or, failing that, at lines or words."""
    text, number, position = block.text, block.number, 0
    kind: Kind = "code" if block.kind == "code" else "prose"
    for start, stop in [(0, len(text))] if kind == "code" else sentence_spans(text):
        while start < stop:
            end = _cut(text, start, stop)
            if text[start:end].strip():
                gap = text[position:start]
                line = number + gap.count("\n")
                yield Block(
                    text[start:end],
                    line if unit == "line" else block.number,
                    kind,
                    gap if position else block.gap + gap,
                )
                number, position = line + text.count("\n", start, end), end
            start = end


def _cut(text: str, start: int, stop: int) -> int:
    end = start + len(text[start : min(stop, start + MAX_SIZE)].encode()[:MAX_SIZE].decode(errors="ignore"))
    if end < stop:
        for separator in ("\n\n", "\n", " "):
            if (found := text.rfind(separator, (start + end) // 2, end)) > 0:
                return found
    return end


def _brief(title: str) -> str:
    return title if len(title) <= 60 else title[:59].rstrip() + "…"


def _passage(run: list[Block], outline: list[Heading], path: str, unit: Unit) -> Passage:
    text, blocks = "", []
    for block in run:
        text += block.gap + block.text if text else block.text
        if block.kind != "prose":
            blocks.append((block.kind, len(text) - len(block.text), len(text)))
    # A page's first heading often repeats its title.
    heading = tuple(title for title, _ in groupby(above.text for above in outline if above.text))
    first = run[0].number
    if unit == "line":
        location, anchor = numbered(unit, first, first + text.count("\n")), ""
    elif unit == "page":
        location, anchor = f"page {first}", f"page={first}"
    else:
        location = f'section "{_brief(heading[-1])}"' if heading else numbered(unit, first, run[-1].number)
        anchor = next((above.anchor for above in reversed(outline) if above.anchor), "")
    return Passage(path, location, text, heading, anchor, tuple(blocks))
