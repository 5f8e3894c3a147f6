"""The answer goes to standard output, and everything else to standard error."""

import json
import os
import re
import sys
from contextlib import suppress
from typing import Any

from teamgraph.redaction import redacted
from teamgraph.terminal import printable, stderr


def say(text: str, style: str | None = None) -> None:
    stderr().print(printable(redacted(text)), style=style, soft_wrap=True)


def read_line(prompt: str, *, remember: bool = False) -> str:
    """With line editing where the platform has it. `remember` lets the Up arrow bring the line back."""
    if at_terminal():
        with suppress(ImportError):
            import readline

            readline.set_auto_history(remember)
            return _edited_line(prompt)
    return stderr().input(prompt, markup=False)


def _edited_line(prompt: str) -> str:
    # Readline must know the prompt to redraw the line, and draws only on standard output, which may be a pipe.
    sys.stdout.flush()
    answers = os.dup(1)
    try:
        os.dup2(2, 1)
        return input(prompt)
    finally:
        os.dup2(answers, 1)
        os.close(answers)


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and stderr().is_terminal


def write(text: str, end: str = "\n") -> None:
    sys.stdout.write(printable(text) + end)
    sys.stdout.flush()


def write_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    # JSON leaves some control characters as they are. Escaped, they mean the same and cannot drive a terminal.
    write(re.sub(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda found: f"\\u{ord(found[0]):04x}", text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
