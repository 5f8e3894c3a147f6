"""The cells of a table's rows, and the names of its columns."""

import csv
import re
from itertools import takewhile

from teamgraph.documents import Passage
from teamgraph.research.excerpts import sentences_of

_RULE = re.compile(r"[\s|:-]+")


def is_separated_values(passage: Passage) -> bool:
    return passage.path.lower().endswith((".csv", ".tsv"))


def cells(passage: Passage, row: str) -> list[str]:
    """No cells for the rule under a Markdown table's header, which may come as a row or as the header's second line."""
    if is_separated_values(passage):
        readings = (next(csv.reader([row], delimiter=mark, skipinitialspace=True)) for mark in "\t;,|")
        # A decimal comma can outnumber the semicolons, so the header's width decides where it can.
        width = len(_names_in_heading(passage))
        found = max(readings, key=lambda reading: (len(reading) == width, len(reading)))
        # Spreadsheets end a row with separators for the columns that they once held.
        while len(found) > width > 0 and not found[-1].strip():
            found.pop()
    elif _RULE.fullmatch(row):
        return []
    else:
        found = re.split(r"(?<!\\)\|", row.partition("\n")[0].strip().removeprefix("|").removesuffix("|"))
    return [cell.strip() for cell in found]


def column_names(passage: Passage, position: int) -> list[str]:
    """For the row at this position among the sentences; none if the passage does not show them."""
    sentences = sentences_of(passage)
    if is_separated_values(passage):
        names = _names_in_heading(passage)
    else:
        *_, top = takewhile(lambda sentence: sentence.kind == "row", sentences[position::-1])
        names = cells(passage, top.text)
        # A long table is cut into passages, and only the first begins with the header.
        if top == sentences[0] and any(re.match(r"\W?\d", name) for name in names[1:]):
            return []
    return names if len(names) >= len(cells(passage, sentences[position].text)) else []


def spelled_out(passage: Passage, position: int) -> str:
    """A row with each cell under its column's name, which a reranker reads better; other text as it is."""
    sentence = sentences_of(passage)[position]
    if sentence.kind != "row":
        return sentence.text
    names, row = column_names(passage, position), cells(passage, sentence.text)
    if not row or row == names:
        return "-"  # The header comes with every row, so it is never the answer.
    return "; ".join(map(": ".join, zip(names, row, strict=False))) or sentence.text


def _names_in_heading(passage: Passage) -> list[str]:
    return passage.heading[-1].split(", ") if passage.heading else []
