"""Headings as names: a title without its number or subtitle, and the identifiers in a signature."""

import re

_NUMBER = re.compile(r"^(?:(?:Chapter )?\d+|Appendix [A-Z]|[A-Z]\.\d+)(?:\.\d+)*\. |^\d+(?:\.\d+)+ ")
_SIGNATURE = re.compile(r"(?:[a-z]+ )?@?([\w.]+)\(.*\)(?: (?:→|->) .+)?|(?:[a-z]+ )?@?([A-Za-z_]\w*(?:\.\w+)+)")


def title(heading: str) -> str:
    """Of "19.2. json — JSON encoder and decoder", only "json"."""
    return re.split(" [—–] ", unnumbered(heading))[0]


def unnumbered(heading: str) -> str:
    return _NUMBER.sub("", heading)


def identifiers(heading: str) -> list[str]:
    """What an entry in a programming reference describes; nothing for an ordinary heading."""
    found = (_SIGNATURE.fullmatch(signature) for signature in heading.split("; "))
    return list(dict.fromkeys(match[1] or match[2] for match in found if match))


def own_name(heading: str) -> str:
    """The title; or, of "os.path.join(a, b)", only "join"."""
    names = identifiers(heading)
    return names[0].rpartition(".")[2] if names else title(heading)


def qualified(headings: tuple[str, ...]) -> list[str]:
    """The identifiers of the last heading, with a bare method put after its class: "dict.get" for "get(key)"."""
    names = [name for heading in headings[-1:] for name in identifiers(heading)]
    owners = [name for heading in headings[-2:-1] for name in identifiers(heading)]
    return [f"{owners[0]}.{name}" if owners and "." not in name else name for name in names]
