"""Keeps API keys out of everything that is stored, printed or sent to a model."""

import os
import re

HIDDEN = "[API key]"
# Providers quote a key with its middle starred out.
_STARRED = re.compile(r"(?<![\w*-])([\w-]{0,40})\*{3,}([\w-]{0,40})", re.ASCII)
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^?\s]*)\?\S*")

_given: set[str] = set()
_logins: set[str] = set()


def keep_secret(key: str) -> None:
    """Also hide a key that was passed in code, and so is not in the environment."""
    _given.add(key)


def keep_login(login: str) -> None:
    """Hide a URL's `user:password@`. In that form even a plain word is no ordinary text."""
    _logins.add(login)


def known_keys() -> list[str]:
    keys = _given | {os.environ[name].strip() for name in os.environ if name.upper().endswith("API_KEY")}
    # Local servers are given placeholders such as "ollama" or "not-needed", which are ordinary words.
    real = (key for key in keys if len(key) >= 8 and (key.startswith("sk-") or any(map(str.isdigit, key))))
    return sorted([*real, *_logins], key=len, reverse=True)


def redacted(text: str, keys: list[str] | None = None) -> str:
    keys = known_keys() if keys is None else keys
    for key in keys:
        text = text.replace(key, HIDDEN)

    def hide(found: re.Match[str]) -> str:
        start, end = found.groups()
        quotes_one = len(end) >= 4 and any(key.startswith(start) and key.endswith(end) for key in keys)
        return HIDDEN if quotes_one else found[0]

    return _STARRED.sub(hide, text) if keys and "***" in text else text


def without_credentials(address: str) -> str:
    """A URL, or a model's name with one in it, less its login and its query."""
    return _QUERY.sub(r"\1", _LOGIN.sub("", address))
