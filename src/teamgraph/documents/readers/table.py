"""CSV: rows are quoted as they stand, under their column names."""

import csv
from collections import Counter
from collections.abc import Iterator

from teamgraph.documents.chunks import MAX_HEADING, Block, Heading
from teamgraph.documents.readers import UnreadableError
from teamgraph.documents.readers.text import Lines, decode

_SAMPLE = 200


def read(data: bytes) -> Iterator[Block | Heading]:
    source = Lines(decode(data))
    # csv.Sniffer gives up on a title above the header, or on rows of uneven length.
    sample = source.lines[:_SAMPLE]
    separator = max("\t;,|", key=lambda candidate: _regularity(sample, candidate))
    widest = max((len(cells) for _, _, cells in _rows(sample, separator)), default=0)
    header_seen = False
    for start, end, cells in _rows(source.lines, separator):
        if not header_seen:
            header_seen = len(cells) * 2 > widest
            yield Heading(", ".join(cells), level=start)
            if not header_seen and len(source.lines[start]) < MAX_HEADING:
                continue  # A title above the table.
        # The header is a row too, so that nothing is lost from a file that has none.
        yield source.block(start, end, "row")


def _regularity(lines: list[str], separator: str) -> tuple[int, int]:
    """How many rows share the commonest number of columns, and that number."""
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _rows(lines: list[str], separator: str) -> Iterator[tuple[int, int, list[str]]]:
    """The lines that each row covers, and its cells that are not empty."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for row in reader:
            cells = [cell.strip() for cell in row if cell.strip()]
            if cells and not (start == 0 and lines[0].startswith("sep=")):  # Excel's note of the separator
                yield start, reader.line_num, cells
            start = reader.line_num
    except csv.Error as error:
        raise UnreadableError(f"line {start + 1} has an unclosed quotation mark or a huge cell") from error
