"""What the columns and keys of a case file mean."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from teamgraph.errors import UsageError
from teamgraph.names import folded

_SPELLINGS = {
    "task": ("task", "question", "input", "prompt", "query", "request"),
    "name": ("name", "id", "case"),
    "route": ("route", "agent", "agents"),
    "tools": ("tools", "tool"),
    "answer": ("answer", "answers", "expected", "output"),
    "matches": ("matches", "regex"),
    "approval": ("approval",),
    "check": ("check",),
    "state": ("state",),
}
_FIELDS = {word: field for field, words in _SPELLINGS.items() for word in words}


def field_of(heading: str) -> str | None:
    return _FIELDS.get(_word(heading))


def _word(heading: str) -> str:
    return re.sub(r"^expected ?(?=.)", "", folded(heading).strip(" *:#"))


def fields_of(headings: Iterable[str]) -> dict[str, str]:
    """The field of each heading that has one. A misspelt one would switch its check off unnoticed."""
    found: dict[str, str] = {}
    for heading in headings:
        if field := field_of(heading):
            if field in found:
                raise UsageError(f'"{found[field]}" and "{heading}" both give the {field}. Keep one, or rename one.')
            found[field] = heading
        elif close := get_close_matches(_word(heading)[:50], _FIELDS, n=1, cutoff=0.8):
            raise UsageError(
                f'"{heading}" is not a field of a case. Did you mean "{_FIELDS[close[0]]}"? '
                f"If not, give it a less similar name. Fields: {', '.join(_SPELLINGS)}."
            )
    return {heading: field for field, heading in found.items()}
