"""Members' names: any script for people, plain identifiers for providers."""

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Iterable

from teamgraph.errors import UsageError

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


def identifier(name: str) -> str:
    """A name that every provider accepts for a tool. A digest keeps apart names that lose letters."""
    plain = name.replace(" ", "_")
    if _IDENTIFIER.fullmatch(plain):
        return plain
    kept = "_".join(re.findall(r"[A-Za-z][A-Za-z0-9]*", name))[:50] or "member"
    return f"{kept}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"


def call_id() -> str:
    """Nine letters and digits: the one shape that all providers accept."""
    return secrets.token_hex(5)[:9]


def folded(name: str) -> str:
    """Names that fold alike are the same name to a model."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def matching(wanted: object, names: Iterable[str]) -> str | None:
    return next((name for name in names if folded(name) == folded(str(wanted))), None)


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or not name.isprintable() or len(name) > 100:
        raise UsageError(f"A member's name is one line of 1 to 100 characters. {name!r} is not.")
    return name.strip()
