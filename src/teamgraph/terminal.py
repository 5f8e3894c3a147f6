"""Progress on standard error, and text made safe for a terminal."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@cache
def stderr() -> Console:
    """One console for everything, so that a download bar and the live view of a run can share the screen."""
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False)


def printable(text: str) -> str:
    """Spell out control characters, so that a model or a document cannot drive the terminal."""
    return _CONTROL.sub(lambda found: "" if found[0] == "\r" else ascii(found[0])[1:-1], text)


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row holds the headings."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(set_cell_size, row, widths, strict=False)).rstrip() for row in cells)


def html_table(rows: Sequence[Sequence[str]]) -> str:
    """The same for a notebook."""
    tags = ["th", *["td"] * (len(rows) - 1)]
    lines = (
        "".join(f"<{tag}>{escape(printable(cell))}</{tag}>" for cell in row)
        for tag, row in zip(tags, rows, strict=True)
    )
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


def in_notebook(html: str) -> str:
    """Or a notebook would set the text between two prices as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">{html}</div>'


@contextmanager
def progress_bar(label: str, total: int | None, *, in_bytes: bool = False) -> Iterator[Callable[[int], None]]:
    """Show a long job, and yield a function that advances it. A pipe gets a plain line per tenth."""
    label = printable(label)
    if not (stderr().is_terminal or stderr().is_jupyter):
        yield _plain_progress(label, total)
        return
    from rich.progress import BarColumn, DownloadColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    count = DownloadColumn() if in_bytes else MofNCompleteColumn()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), count, TimeRemainingColumn()
    with Progress(*columns, console=stderr(), transient=True, redirect_stdout=False) as bar:
        job = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(job, amount)


def _plain_progress(label: str, total: int | None) -> Callable[[int], None]:
    stderr().print(label, soft_wrap=True)
    done, lock = 0, threading.Lock()

    def advance(amount: int) -> None:
        nonlocal done
        with lock:
            before, done = done, done + amount
            if total and done * 10 // total > before * 10 // total:
                stderr().print(f"{label}: {min(100, done * 100 // total)}%", soft_wrap=True)

    return advance
