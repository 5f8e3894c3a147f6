"""Where a store is: the path of a SQLite file, or a PostgreSQL URL."""

import os
import re
from pathlib import Path

from teamgraph.errors import StoreError, UsageError

Location = Path | str

# SQLAlchemy's URLs also name a driver.
_POSTGRES = re.compile(r"^postgres(ql)?(\+\w+)?://", re.IGNORECASE)
# A password that was not percent-encoded may hold any of @ / ?, so only an option's name shows that the login is over.
_UP_TO_OPTIONS = re.compile(
    r"([^@/?]*@)?.*?(?=[?&](\w*password|passfile|user|host|dbname|schema|options|\w*application_name|ssl\w+)=|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_NO_PORT = re.compile(r"^([^:/\[]*):(?!\d*([,/?]|\Z)).*", re.DOTALL)
_SECRET_OPTION = re.compile(r"(?<=[?&])\w*(password|secret|_key)=[^&]*(&[^&=]*(?=&|\Z))*&?", re.IGNORECASE)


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
    text = location.removeprefix("postgresql://")
    login = text[: next(_UP_TO_OPTIONS.finditer(text)).group().rfind("@") + 1]
    user = login and login[:-1].partition(":")[0] + "@"
    address = _NO_PORT.sub(r"\1", text.removeprefix(login))
    return f"postgresql://{user}{_SECRET_OPTION.sub('', address)}".rstrip("?&")
