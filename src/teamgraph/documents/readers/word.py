"""Word documents."""

import re
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from docx import Document
from docx.table import Table
from docx.text.paragraph import Paragraph

from teamgraph.documents.chunks import Block, Heading
from teamgraph.documents.readers import MAX_TEXT_MB, UnreadableError

_MAX_UNPACKED_MB = 400
_MAX_MARKUP_MB = 2 * MAX_TEXT_MB


def read(data: bytes) -> Iterator[Block | Heading]:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableError("it has a password, or is an old .doc file; save it as a plain .docx")
    with ZipFile(BytesIO(data)) as archive:
        sizes = {entry.filename: entry.file_size / 1_000_000 for entry in archive.infolist()}
    markup = sum(size for name, size in sizes.items() if name.endswith(".xml"))
    if markup > _MAX_MARKUP_MB or sum(sizes.values()) > _MAX_UNPACKED_MB:
        raise UnreadableError(
            f"it unpacks to over {_MAX_MARKUP_MB} MB of XML or {_MAX_UNPACKED_MB} MB in all; split it"
        )
    for number, part in enumerate(Document(BytesIO(data)).iter_inner_content(), 1):
        if isinstance(part, Table):
            yield from (Block(row, number, "row", "\n") for row in _rows(part))
        elif text := part.text.strip():
            yield _paragraph(part, text, number)


def _paragraph(paragraph: Paragraph, text: str, number: int) -> Block | Heading:
    style = (paragraph.style.name or "") if paragraph.style else ""
    if heading := re.fullmatch(r"Title|Heading (\d)", style):
        return Heading(text, int(heading[1] or 0))
    return Block(text, number, "item", "\n") if style.startswith("List") else Block(text, number)


def _rows(table: Table) -> Iterator[str]:
    for row in table.rows:
        # A merged cell is given once for each column that it covers.
        cells = list(dict.fromkeys(row.cells))
        if any(texts := [" ".join(cell.text.split()) for cell in cells]):
            yield " | ".join(texts)
        for cell in cells:
            for inner in cell.tables:
                yield from _rows(inner)
