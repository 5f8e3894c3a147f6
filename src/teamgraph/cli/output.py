"""The answer goes to standard output, and everything else to standard error."""

import json
import re
import sys
from typing import Any

from teamgraph.redaction import redacted
from teamgraph.terminal import printable, stderr


def say(text: str, style: str | None = None) -> None:
    stderr().print(printable(redacted(text)), style=style, soft_wrap=True)


def write(text: str, end: str = "\n") -> None:
    sys.stdout.write(printable(text) + end)
    sys.stdout.flush()


def write_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    # JSON leaves some control characters as they are. Escaped, they mean the same and cannot drive a terminal.
    write(re.sub(r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda found: f"\\u{ord(found[0]):04x}", text))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
