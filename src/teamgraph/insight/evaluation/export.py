"""An evaluation as a JSON or CSV file."""

import csv
import io
import json
import os
import re
from pathlib import Path
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.redaction import known_keys, redacted
from teamgraph.terminal import printable

# A spreadsheet that is set to another separator starts new cells inside ours, and there quotes protect nothing.
_FORMULA = re.compile(r"(^|[;\t\n])(?=[ \u00a0\u3000\"]*[=+\-@＝＋－＠])")


def checked_ending(path: str | os.PathLike[str]) -> str:
    if (ending := Path(path).suffix.lower()) not in (".json", ".csv"):
        raise UsageError(f"Cannot tell what to write to {path}. End its name in .json or .csv.")
    return ending


def save(report: dict[str, Any], path: str | os.PathLike[str]) -> None:
    if checked_ending(path) == ".json":
        data = (redacted(json.dumps(report, ensure_ascii=False, indent=2)) + "\n").encode(errors="replace")
    else:
        # Without the mark, Excel reads the file in the machine's old code page.
        data = _sheet(report["trials"]).encode("utf-8-sig", errors="replace")
    try:
        Path(path).expanduser().write_bytes(data)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def _sheet(trials: list[dict[str, Any]]) -> str:
    text, keys = io.StringIO(), known_keys()
    writer = csv.writer(text)
    writer.writerows(trials[:1])
    writer.writerows([_cell(value, keys) for value in trial.values()] for trial in trials)
    return text.getvalue()


def _cell(value: Any, keys: list[str]) -> Any:
    value = "; ".join(value) if isinstance(value, list) else value
    return _FORMULA.sub(r"\1'", printable(redacted(value, keys))) if isinstance(value, str) else value
