"""Keeps API keys out of everything that is stored, printed or sent to a model."""

import os

_given: set[str] = set()


def keep_secret(key: str) -> None:
    """Also hide a key that was passed in code, and so is not in the environment."""
    _given.add(key)


def known_keys() -> list[str]:
    keys = _given | {os.environ[name] for name in os.environ if name.upper().endswith("API_KEY")}
    # Local servers are given placeholders such as "ollama" or "not-needed", which are ordinary words.
    real = (key for key in keys if len(key) >= 8 and (key.startswith("sk-") or any(map(str.isdigit, key))))
    return sorted(real, key=len, reverse=True)


def redacted(text: str, keys: list[str] | None = None) -> str:
    for key in known_keys() if keys is None else keys:
        text = text.replace(key, "[API key]")
    return text
