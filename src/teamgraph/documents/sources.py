"""The list of sources under a report."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from textwrap import indent
from urllib.parse import quote

from teamgraph.documents.words import HAN, simplified

_SYNTAX = re.compile(r"[\\`*\[\]<~|]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|^[#>+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


@dataclass(frozen=True, slots=True)
class Source:
    n: int
    """Its number in the report."""
    path: str
    location: str
    quote: str
    """Text that stands at that location."""
    url: str = ""


def escape_markdown(text: str) -> str:
    """The text on one line, written so that Markdown shows it and does not act on it."""
    return _LIST_NUMBER.sub(r"\1\\\2", _SYNTAX.sub(r"\\\g<0>", " ".join(text.split())))


def sources_section(sources: Sequence[Source], report: str, preformatted: Container[int]) -> str:
    entries = []
    for source in sources:
        label = escape_markdown(", ".join(filter(None, (source.path, source.location))))
        if source.url.startswith(("file:", "http:", "https:")):
            label = f"[{label}]({quote(source.url, safe=':/?#@!$&+,;=%', errors='replace')})"
        number = f"{source.n}. "
        body = _fenced(source.quote) if source.n in preformatted else f"> {escape_markdown(source.quote)}"
        entries.append(f"{number}{label}\n" + indent(body, " " * len(number)))
    return f"## {_heading(report)}\n\n" + "\n".join(entries) + "\n"


def ticks_around(code: str, *, at_least: int) -> str:
    """More backticks than the code has in a row, so that it cannot end its own span or block."""
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def _fenced(text: str) -> str:
    fence = ticks_around(text, at_least=3)
    return f"{fence}\n{text}\n{fence}"


def _heading(report: str) -> str:
    chinese = re.findall(f"[{HAN}]", report)
    if len(chinese) <= len(re.findall("[A-Za-z]{2,}", report)):
        return "Sources"
    # A few characters are common in both scripts and still fold, so one of them proves nothing.
    traditional = sum(simplified(character) != character for character in chinese)
    return "來源" if traditional * 10 > len(chinese) else "来源"
