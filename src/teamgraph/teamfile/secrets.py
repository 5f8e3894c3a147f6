"""`${NAME}` from the environment, and keeping those values out of sight."""

import os
import re
from typing import Any
from urllib.parse import quote

from teamgraph.redaction import keep_secret, redacted
from teamgraph.teamfile.places import Place

_REFERENCE = re.compile(r"\$\$(?=\{)|\$\{(?:(?P<name>[A-Za-z_]\w*)\})?")
# Shorter values, such as a port, would match ordinary text.
_SHORTEST = 6


class Secrets:
    def __init__(self) -> None:
        self._names: dict[str, str] = {}

    def filled(self, given: Any, place: Place) -> Any:
        """Text, or the texts in a list or a mapping, with the environment's values put in."""
        if isinstance(given, list):
            return [self.filled(item, place / index) for index, item in enumerate(given)]
        if isinstance(given, dict):
            return {key: self.filled(item, place / key) for key, item in given.items()}
        return _REFERENCE.sub(lambda found: self._value(found, place), given) if isinstance(given, str) else given

    def _value(self, found: re.Match[str], place: Place) -> str:
        if found[0] == "$$":
            return "$"
        if not (name := found["name"]):
            raise place.error('Write "${NAME}" for an environment variable, or "$${" for the characters "${".')
        # A line end that came with a pasted token would make a header illegal.
        if not (value := os.environ.get(name, "").strip()):
            raise place.error(f"The environment variable {name} is not set. Set it before loading the team.")
        # A model must be able to read the paths in a file server's results.
        if len(value) >= _SHORTEST and not (os.path.isabs(value) and os.path.exists(value)):  # noqa: PTH110, PTH117
            keep_secret(value)
            self._names |= dict.fromkeys([value, quote(value), quote(value, safe=""), repr(value)[1:-1]], name)
        return value

    def hidden(self, given: Any) -> Any:
        """The reverse of `filled`."""
        if isinstance(given, list | tuple):
            return type(given)(map(self.hidden, given))
        if isinstance(given, dict):
            return {key: item if key in ("type", "base64") else self.hidden(item) for key, item in given.items()}
        if not isinstance(given, str):
            return given
        for value in sorted(self._names, key=len, reverse=True):
            given = given.replace(value, f"${{{self._names[value]}}}")
        return redacted(given)
