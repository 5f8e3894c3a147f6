"""Cases from a spreadsheet that was saved as text."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.insight.evaluation.columns import field_of, fields_of
from teamgraph.teamfile.places import Place

_HEADER_WITHIN = 50
_LIST = re.compile(r"""\[\s*(["'“].*)?\]""", re.DOTALL)


def on_line(place: Place, line: int) -> Place:
    return Place(place.file, {(): line})


def rows(text: str, place: Place) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row under the header, with its line."""
    lines = [f"{line}\n" for line in text.split("\n")]
    separator, first, header = _header(lines, place)
    with on_line(place, first + 1).blamed():
        fields = fields_of(header)
    records = [each for each in _records(lines, first, separator, place) if any(each[1]) and each[1] != header]
    widths = {len(cells) for _, cells in records}
    for line, cells in records:
        # Cells that a stray separator has shifted would be checked under the wrong heading. Some programs
        # end every row with a separator, and that shifts nothing.
        if any(cells[len(header) :]) or len(cells) > max(len(header), min(widths)):
            raise place.error(
                f"The row has more cells than the header: {len(cells)}, not {len(header)}. "
                f"Put text that contains {separator!r} in double quotes.",
                line,
            )
        row: dict[str, Any] = {}
        for number, (heading, cell) in enumerate(zip(header, cells, strict=False), 1):
            if cell and not heading and any(header[:number]):
                raise place.error(f'"{cell[:40]}" is in column {number}, which has no heading. Give it one.', line)
            if cell and heading:
                with on_line(place, line).blamed():
                    row[heading] = _value(cell, fields.get(heading))
        if row:
            yield line, row


def _header(lines: list[str], place: Place) -> tuple[str, int, list[str]]:
    """The separator and the line that give the most known headings. Whatever stands above is a title."""
    best, found = 0, None
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in ",;\t|":
            with suppress(csv.Error):
                cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
                known = set(map(field_of, cells)) - {None}
                if "task" in known and len(known) > best:
                    best, found = len(known), (separator, number, cells)
    if found is None:
        raise place.error('No row has a "task" heading. Start with a header such as: task,route,tools,answer')
    return found


def _records(lines: list[str], first: int, separator: str, place: Place) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    line = first + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first + reader.line_num + 1
    except csv.Error as error:
        fix = 'Put the whole cell in double quotes, and write each " inside it twice.'
        raise place.error(f"The row cannot be read ({error}). {fix}", line) from None


def _value(cell: str, field: str | None) -> Any:
    """A cell holds several values as JSON. Without quotes in it, "[1]" is a citation and not a list."""
    if field == "state" or (field in ("route", "tools", "answer") and _LIST.fullmatch(cell)):
        try:
            return json.loads(cell, parse_float=float if field == "state" else str)
        except ValueError, RecursionError:
            if field != "state":
                raise UsageError(
                    f'Several values in a cell are a JSON list, such as ["a", "b"], not {cell[:40]}.'
                ) from None
    return cell
