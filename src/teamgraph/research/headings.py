"""Headings as names: a title without its number or subtitle, and the identifiers in a signature."""

import re

_NUMBER = re.compile(r"^\d+(?:\.\d+)*\. |^\d+(?:\.\d+)+ ")
_SIGNATURE = re.compile(r"(?:[a-z]+ )?@?([\w.]+)\(.*\)(?: (?:→|->) .+)?|(?:[a-z]+ )?@?([A-Za-z_]\w*(?:\.\w+)+)")


def title(heading: str) -> str:
    """Of "19.2. json — JSON encoder and decoder", only "json"."""
    return re.split(" [—–] ", _NUMBER.sub("", heading))[0]


def identifiers(heading: str) -> list[str]:
    """What an entry in a programming reference describes; nothing for an ordinary heading."""
    found = (_SIGNATURE.fullmatch(signature) for signature in heading.split("; "))
    return list(dict.fromkeys(match[1] or match[2] for match in found if match))
