"""Cases from YAML, JSON, JSON Lines and CSV files."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from teamgraph.documents.readers import UnreadableError
from teamgraph.documents.readers.text import decode
from teamgraph.errors import UsageError
from teamgraph.insight.evaluation import sheet
from teamgraph.insight.evaluation.cases import Case
from teamgraph.insight.evaluation.columns import fields_of
from teamgraph.teamfile import import_object, reading
from teamgraph.teamfile.places import Place

Rows = Iterator[tuple[int, Any]]

_EMPTY = "The file has no cases."
# The YAML reader speaks of teams.
_REWORDED = {
    'The file is empty. The smallest team is one line: "agent: helper".': _EMPTY,
    "Use fewer, or build the team in Python.": "Save this many cases as CSV or JSON Lines.",
    "one team": "one list of cases",
    "the team file": "the case file",
}
_LITERAL = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
_GAP = re.compile(r"(?:[\s,]+|(?:#|//).*)*")
_FENCED = re.compile(r"(\s*)```\w*(\n.*\n)```\s*", re.DOTALL)


def load_cases(path: str | os.PathLike[str]) -> list[Case]:
    """The name's ending says which format it is. This imports the code that any `check` names."""
    file = Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises for an unknown user.
    place, ending = Place(str(file)), file.suffix.lower()
    if ending in (".yaml", ".yml"):
        rows = _yaml_rows(file)
    elif ending in (".jsonl", ".ndjson", ".json"):
        rows = _json_rows(_text(file), place)
    elif ending in (".csv", ".tsv", ".txt"):
        rows = sheet.rows(_text(file), place)
    else:
        raise UsageError(f"Cannot read cases from {file}. Save them as .csv, .tsv, .yaml, .jsonl or .json.")
    if not (cases := [_case(row, sheet.on_line(place, line), file.parent) for line, row in rows]):
        raise place.error(_EMPTY)
    return cases


def _text(file: Path) -> str:
    try:
        text = decode(data) if (data := file.read_bytes()) else ""
    except (OSError, ValueError, UnreadableError) as error:
        raise UsageError(f"Cannot read the case file {file}: {getattr(error, 'strerror', None) or error}.") from None
    # Cases are often pasted from a chat, in their code block.
    return "".join(fenced.groups()) if (fenced := _FENCED.fullmatch(text)) else text


def _yaml_rows(file: Path) -> Rows:
    try:
        data, place = reading.read(file)
    except UsageError as error:
        raise UsageError(re.sub("|".join(map(re.escape, _REWORDED)), lambda m: _REWORDED[m[0]], str(error))) from None
    if isinstance(data, dict) and list(map(str.lower, data)) == ["cases"]:
        ((key, data),) = data.items()
        place /= key
    if not isinstance(data, list):
        raise place.error('The file is a list of cases. Start each with "- task:".')
    return (((place / index).line, row) for index, row in enumerate(data) if row is not None)


def _json_rows(text: str, place: Place) -> Rows:
    """Objects one after another, on however many lines each, and bare or in a list."""
    decoder, body = json.JSONDecoder(object_pairs_hook=_distinct, parse_float=reading.Unquoted), text.rstrip()
    opening = re.match(r'\s*(\{\s*"cases"\s*:\s*)?\[', body)
    closing = opening and re.search(r"\]\s*\}$" if opening[1] else r"\]$", body)
    at, body = (opening.end(), body[: closing.start()]) if opening and closing else (0, body)
    line, counted = 1, 0
    while (gap := _GAP.match(body, at)) and (at := gap.end()) < len(body):
        line, counted = line + body.count("\n", counted, at), at
        try:
            row, at = decoder.raw_decode(body, at)
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", error)
            raise place.error(f'This is not valid JSON ({why}). A case reads {{"task": "…"}}.', line) from None
        yield line, row


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f'"{max(keys, key=keys.count)}" is set twice')
    return found


def _case(row: Any, place: Place, folder: Path) -> Case:
    if not isinstance(row, dict):
        raise place.error('A case is a mapping, with a "task" and what is expected of it.')
    with place.blamed():
        fields = fields_of(row)
        given = {fields[key]: value for key, value in row.items() if key in fields and value not in (None, "")}
        if isinstance(given.get("check"), str):
            given["check"] = import_object(given["check"], folder)
    for key in given.keys() & {"task", "name"}:
        if type(given[key]) in (int, float):
            given[key] = str(given[key])
    given["state"] = _typed(given.get("state"))
    extra = {key: _typed(value) for key, value in row.items() if key not in fields}
    return Case(given.pop("task", ""), **given, extra=extra, where=f"{place.file}, line {place.line}")


def _typed(value: Any) -> Any:
    """The readers leave numbers as they were written, which suits an expected answer and not state."""
    if isinstance(value, reading.Unquoted):
        return json.loads(value.lower()) if _LITERAL.fullmatch(value) else str(value)
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    return list(map(_typed, value)) if isinstance(value, list) else value
