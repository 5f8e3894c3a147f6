"""reStructuredText, quoted as its source."""

import re
from collections.abc import Iterator

from docutils import nodes
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Parser
from docutils.utils import new_document

from teamgraph.documents.chunks import Block, Heading
from teamgraph.documents.readers.text import Lines, decode

_ADORNMENT = re.compile(r"([^\w\s])\1+\s*")
_LEADS_TO_CODE = re.compile(r"\s*\.\. (?:code|code-block|sourcecode|doctest)::.*|(?!\s*\.\. ).*::\s*")
_ROLE = re.compile(r":[\w:]+:`[!~]?([^`]*)`")


def read(data: bytes) -> Iterator[Block | Heading]:
    source = Lines(decode(data))
    position = 0
    for underline, heading in _headings(source.lines):
        overlined = underline >= 2 and _ADORNMENT.fullmatch(source.lines[underline - 2])
        yield from _body(source, position, underline - (2 if overlined else 1))
        yield heading
        position = underline + 1
    yield from _body(source, position, len(source.lines))


def _headings(lines: list[str]) -> Iterator[tuple[int, Heading]]:
    settings = get_default_settings(Parser)
    # A document must not pull in other files or addresses, and Sphinx's directives are not errors.
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.report_level = settings.halt_level = 5
    # The parser is slow, so it is shown only what could be a title: the lines at and above a rule.
    ruled = [bool(_ADORNMENT.fullmatch(line)) for line in [*lines, ""]]
    skeleton = [
        " ".join(line.splitlines()) if ruled[number] or ruled[number + 1] else "" for number, line in enumerate(lines)
    ]
    document = new_document("", settings)
    Parser().parse("\n".join(skeleton), document)
    yield from _titles(document, 1)


def _titles(parent: nodes.Element, level: int) -> Iterator[tuple[int, Heading]]:
    for section in parent.children:
        if isinstance(section, nodes.section):
            title = section.children[0]
            yield (title.line or 1) - 1, Heading(_ROLE.sub(r"\1", title.astext()), level)
            yield from _titles(section, level + 1)


def _body(source: Lines, start: int, end: int) -> Iterator[Block]:
    """Code is found by indentation, as docutils does not look inside Sphinx's directives."""
    lines, taken = source.lines, start
    for first, stop in source.paragraphs(start, end):
        if first < taken:
            continue
        yield source.block(first, stop)
        lead = first if lines[first].lstrip().startswith(".. ") else stop - 1
        if _LEADS_TO_CODE.fullmatch(lines[lead]):
            taken, margin = stop, _indent(lines[lead])
            while taken < end and (not lines[taken].strip() or _indent(lines[taken]) > margin):
                taken += 1
            if code := next(source.paragraphs(stop, taken), None):
                yield source.block(code[0], taken, "code")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
