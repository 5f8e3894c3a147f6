"""The markers that tie a model's claims to passages, as we write them and as models copy them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from teamgraph.documents.passage import Passage

# Each alternative also matches its own unfinished beginning, so that a stream can be scanned with it.
BRACKETED = (
    r"(?:[\[【［〔]{1,2}(?P<square>[^\[\]【】［］〔〕`\n]{0,200})(?P<close>[\]】］〕]{1,2})?"
    r"|[(（](?P<round>[a-zA-Z0-9.,;，、 -]{0,80})(?P<round_close>[)）])?)"
)
_REFERENCE = re.compile(
    r"\b([a-z]\d[a-z\d]{3,5}|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{6}|[a-z\d]{6}(?=\.\d))"
    r"(?:[.:#](\d{1,4})(?: ?[-–—~] ?(?:\1)?\.?(\d{1,4}))?)?\b",
    re.ASCII,
)
_FILLER = re.compile(r"sources?|refs?|see|and|cite|passage|id|来源|來源|[\s\d,;:、和^#*†-]")


class Reference(NamedTuple):
    id: str
    first: int | None
    last: int | None


def cited_text(passages: Iterable[Passage]) -> str:
    """The passages as a model should read them, each under its marker."""
    return "\n\n".join(
        f"{passage.marker()} {' > '.join((passage.path, *passage.heading))}\n{passage.text}" for passage in passages
    )


def markers(text: str) -> list[str]:
    """The markers in a text, in order, each written the way `Passage.marker` writes it."""
    found = []
    for group in re.finditer(BRACKETED, text):
        for name, first, last in references(group["square"]) if group["close"] else ():
            sentences = "" if first is None else f".{first}" if first == last else f".{first}-{last}"
            found.append(f"[{name}{sentences}]")
    return found


def references(inside: str) -> list[Reference]:
    """What the text between two brackets seems to cite."""
    return [
        Reference(name, int(first), int(last or first)) if first else Reference(name, None, None)
        for name, first, last in _REFERENCE.findall(_plain(inside))
    ]


def only_references(inside: str) -> bool:
    """Whether the brackets hold no prose that would be lost with them."""
    return not _FILLER.sub("", _REFERENCE.sub("", _plain(inside)))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
