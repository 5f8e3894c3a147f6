"""Where a store is: the path of a SQLite file, or a PostgreSQL URL."""

import os
import re
from pathlib import Path

from teamgraph.errors import StoreError, UsageError

Location = Path | str

# SQLAlchemy's URLs also name a driver.
_POSTGRES = re.compile(r"^postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_PASSWORD_IN_LOGIN = re.compile(r"^(postgresql://[^:/@?]*):.*@", re.DOTALL)
_PASSWORD_IN_QUERY = re.compile(r"(?<=[?&])(ssl)?password=[^&]*&?")


def located(store: str | os.PathLike[str]) -> Location:
    text = os.fspath(store)
    if _POSTGRES.match(text.strip()):
        return _POSTGRES.sub("postgresql://", text.strip())
    if "://" in text or text in ("", ":memory:"):
        raise _not_a_store(f"a {text.partition('://')[0]} URL" if "://" in text else repr(text))
    if "dbname=" in text or "password=" in text:
        raise _not_a_store("libpq's key=value pairs")
    path = Path(text).expanduser().resolve()
    if path.is_dir():
        raise StoreError(f"{path} is a folder. A store is a file, such as {path / 'runs.db'}.")
    return path


def _not_a_store(kind: str) -> UsageError:
    return UsageError(f"A store is a SQLite file's path or a postgresql:// URL, not {kind}.")


def shown(location: Location) -> str:
    """Without its password, and otherwise fit to be passed as `--store`."""
    if isinstance(location, Path):
        return str(location)
    return _PASSWORD_IN_LOGIN.sub(r"\1@", _PASSWORD_IN_QUERY.sub("", location)).rstrip("?&")
