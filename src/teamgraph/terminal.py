"""Progress on standard error, and text made safe for a terminal."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    DownloadColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

# One console for everything, so that a download bar and the live view of a run can share the screen.
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control characters, so that a model or a document cannot drive the terminal."""
    return _CONTROL.sub(lambda found: "" if found[0] == "\r" else ascii(found[0])[1:-1], text)


@contextmanager
def progress_bar(label: str, total: int | None, *, in_bytes: bool = False) -> Iterator[Callable[[int], None]]:
    """Show a long job, and yield a function that advances it. A pipe gets a plain line per tenth."""
    label = printable(label)
    if not (stderr.is_terminal or stderr.is_jupyter):
        yield _plain_progress(label, total)
        return
    count = DownloadColumn() if in_bytes else MofNCompleteColumn()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), count, TimeRemainingColumn()
    with Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        job = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(job, amount)


def _plain_progress(label: str, total: int | None) -> Callable[[int], None]:
    stderr.print(label, soft_wrap=True)
    done, lock = 0, threading.Lock()

    def advance(amount: int) -> None:
        nonlocal done
        with lock:
            before, done = done, done + amount
            if total and done * 10 // total > before * 10 // total:
                stderr.print(f"{label}: {min(100, done * 100 // total)}%", soft_wrap=True)

    return advance
