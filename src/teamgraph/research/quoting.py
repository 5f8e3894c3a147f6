"""Excerpts written as Markdown, each followed by the marker that cites it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from teamgraph.documents import Passage, escape_markdown, terms
from teamgraph.research.excerpts import Excerpt, Sentence
from teamgraph.research.headings import identifiers, title
from teamgraph.research.language import is_chinese
from teamgraph.research.markup import code_block, code_span, inline
from teamgraph.research.tables import cells, column_names, is_separated_values

_LONGEST_SIGNATURE = 70
_BULLET = re.compile(r"(?:[-*+•]\s+|(\d{1,3})(?:[.)]\s+|、))?")

_MARKER = r"\[[a-z]\d[a-z\d]{4}\.\d+(?:-\d+)?\]"
_BLOCK = re.compile(r"^(`{3,})[^`\n]*\n(?s:.*?)\n\1$|^.+(?:\n.+)*", re.M)
_ENDS_EXCERPT = re.compile(rf" ?({_MARKER})\Z")
_LABEL = re.compile(r"\*\*.+\*\*")
_SENTENCE = re.compile(r".+?(?:[.!?][\"”)]* (?=[^a-z])|[。！？]+”?|$)")


def quoted(excerpts: Sequence[Excerpt]) -> str:
    """Each excerpt under its heading, which is often the only thing that names its subject."""
    one_file = len({excerpt.passage.path for excerpt in excerpts}) == 1
    labels = {excerpt.passage: _label(excerpt.passage) for excerpt in excerpts}
    blocks: list[str] = []
    for label, group in groupby(excerpts, lambda excerpt: labels[excerpt.passage]):
        if label:
            # The document's title is said once.
            blocks.append(f"**{' › '.join(label[-1:] if one_file and blocks else label)}**")
        for excerpt in group:
            blocks += _marked(list(_blocks(excerpt)), excerpt.marker)
    return "\n\n".join(blocks)


def without_repeats(sections: Sequence[str]) -> list[str]:
    """The `quoted` texts of a report's parts, with a pointer in place of what an earlier part quoted."""
    said: dict[tuple[str, str], str] = {}
    return [_without(section, said) for section in sections]


def _label(passage: Passage) -> list[str]:
    """The nearest heading, after the document's title unless it can stand alone: "Examples" cannot."""
    if not passage.heading or is_separated_values(passage):
        return []
    *above, nearest = passage.heading
    if names := identifiers(nearest):
        short = len(nearest) <= _LONGEST_SIGNATURE
        own = code_span(nearest) if short else ", ".join(map(code_span, names[:3]))
        if "." in names[0] or not above:
            return [own]
        owners = identifiers(above[-1])
        return [code_span(owners[0]) if owners else escape_markdown(title(above[0])), own]
    if not above or set(terms(title(above[0]))) <= set(terms(nearest)):
        return [escape_markdown(title(nearest))]
    return [escape_markdown(title(above[0])), escape_markdown(title(nearest))]


def _blocks(excerpt: Excerpt) -> Iterator[str]:
    passage = excerpt.passage
    if excerpt.clip:
        start, end = excerpt.clip
        shown = inline(excerpt.text[start:end], passage.path)
        yield "… " * (start > 0) + shown + " …" * (end < len(excerpt.text))
        return
    position = excerpt.first
    for kind, group in groupby(excerpt.sentences, lambda sentence: sentence.kind):
        run = list(group)
        if kind == "code":
            yield from (_example(sentence, excerpt) for sentence in run)
        elif kind == "item":
            yield "\n".join(_item(sentence, passage) for sentence in run)
        elif kind == "row":
            yield _table(run, column_names(passage, position), passage)
        else:
            text = passage.text[run[0].start : run[-1].start + len(run[-1].text)]
            yield from filter(None, (inline(part, passage.path) for part in re.split(r"\n\s*\n", text)))
        position += len(run)


def _example(sentence: Sentence, excerpt: Excerpt) -> str:
    """Whole or not at all: half an example misleads."""
    if not (excerpt.omits_examples or sentence.is_long_example):
        return code_block(sentence, excerpt.passage)
    return "*示例较长，请见原文。*" if is_chinese(excerpt.passage.text) else "*A long example follows in the source.*"


def _item(sentence: Sentence, passage: Passage) -> str:
    bullet = _BULLET.match(sentence.text)
    assert bullet  # Every part of the pattern is optional.
    return f"{bullet[1] + '.' if bullet[1] else '-'} {inline(sentence.text[bullet.end() :], passage.path)}"


def _table(run: list[Sentence], names: list[str], passage: Passage) -> str:
    rows = [row for sentence in run if (row := cells(passage, sentence.text)) and row != names]
    width = max(map(len, [names, *rows]))

    def line(row: list[str]) -> str:
        written = (re.sub(r"(?<!\\)\|", r"\\|", inline(cell, passage.path)) for cell in row)
        return "| " + " | ".join([*written, *[""] * (width - len(row))]) + " |"

    return "\n".join([line(names), "|" + "---|" * width, *map(line, rows)])


def _marked(blocks: list[str], marker: str) -> list[str]:
    """A marker would break the last line of a code block or a table, so there it stands alone."""
    if not blocks or blocks[-1].startswith(("```", "|")):
        return [*blocks, marker]
    return [*blocks[:-1], f"{blocks[-1]} {marker}"]


def _without(section: str, said: dict[tuple[str, str], str]) -> str:
    """`said` maps a passage's id and a piece of its text to the marker that first cited the piece."""
    earlier = dict(said)
    kept: list[str] = []
    pointers: list[str] = []
    shown = ""
    for label, blocks, marker in _excerpts_in(section):
        fresh = []
        for block in blocks:
            header, pieces = _pieces(block)
            keys = {piece: (marker[1:7], piece.strip()) for piece in pieces}
            pointers += (earlier[key] for key in keys.values() if key in earlier)
            said.update((key, marker) for key in keys.values() if key not in earlier)
            if new := [piece for piece in pieces if keys[piece] not in earlier]:
                fresh.append(header + "".join(new).strip())
        if fresh:
            kept += [label] * (label not in ("", shown)) + _marked(fresh, marker)
            shown = label
    if not pointers:
        return section
    pointer = "见上文。" if is_chinese(section) else "See above."
    return "\n\n".join([f"{pointer} {' '.join(dict.fromkeys(pointers))}", *kept])


def _excerpts_in(section: str) -> Iterator[tuple[str, list[str], str]]:
    """The label, blocks and marker of each excerpt that `quoted` wrote."""
    label = ""
    blocks: list[str] = []
    for found in _BLOCK.finditer(section):
        if _LABEL.fullmatch(found[0]):
            label = found[0]
        elif end := _ENDS_EXCERPT.search(found[0]):
            yield label, list(filter(None, [*blocks, found[0][: end.start()]])), end[1]
            blocks = []
        else:
            blocks.append(found[0])


def _pieces(block: str) -> tuple[str, list[str]]:
    """A table's header, and the parts of the block that can be dropped one by one."""
    if block.startswith("```"):
        return "", [block]
    lines = block.splitlines(keepends=True)
    if block.startswith("|"):
        return "".join(lines[:2]), lines[2:]
    return "", lines if len(lines) > 1 else _SENTENCE.findall(block)
