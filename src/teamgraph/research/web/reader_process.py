"""The program that reads one page: bytes in, and passages out as JSON, or else a cause on standard error."""

import codecs
import json
import sys
from contextlib import suppress
from importlib import import_module
from itertools import islice

from teamgraph.documents.chunks import passages
from teamgraph.documents.readers import READERS, UnreadableError

_MOST_PASSAGES = 3000
_MOST_MEMORY = 2**30


def main(suffix: str, charset: str, seconds: str) -> None:
    module, unit = READERS[suffix]
    read = import_module(f"teamgraph.documents.readers.{module}").read
    _limit_resources(float(seconds))
    data = sys.stdin.buffer.read()
    if not data:
        sys.exit("it is empty")
    try:
        parts = read(data if suffix == ".pdf" else _as_declared(data, charset))
        found = [passage.to_dict() for passage in islice(passages(parts, "", unit), _MOST_PASSAGES)]
    except UnreadableError as error:
        sys.exit(str(error))
    except Exception as error:  # Parsers raise all sorts on damaged pages.
        sys.exit(f"it is damaged, or not really a {suffix} file ({type(error).__name__})")
    if not found:
        sys.exit("it has no body text")
    json.dump(found, sys.stdout)


def _as_declared(data: bytes, charset: str) -> bytes:
    """The readers detect the encoding, and can misjudge a short text. A byte-order mark leaves no doubt."""
    with suppress(LookupError, ValueError):
        # Many servers declare Latin-1 whatever they send, and any bytes pass for it.
        if codecs.lookup(charset).name != "iso8859-1":
            return data.decode(charset).removeprefix("\ufeff").encode("utf-8-sig")
    return data


def _limit_resources(seconds: float) -> None:
    """A PDF can unpack to any size, and the parent may die before it can stop this process."""
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_DATA: _MOST_MEMORY, resource.RLIMIT_CPU: int(seconds) + 2, resource.RLIMIT_CORE: 0}
        for kind, most in limits.items():
            with suppress(ValueError, OSError):  # A lower limit is in force, or the system has none of this kind.
                resource.setrlimit(kind, (most, most))


if __name__ == "__main__":
    main(*sys.argv[1:])
