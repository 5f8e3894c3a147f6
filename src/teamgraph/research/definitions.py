"""Sentences that say what something is. A reranker rates them no higher than any other that names the thing."""

import re

from teamgraph.research.language import keywords

_BEFORE_COPULA = re.compile(r"(?:(?:In|On) [\w ]+, )?(.{1,60}?) (?:is|are|means|refers? to) (?!\w+ed\b|also\b)")
_AFTER_NAMING = re.compile(
    r"\b(?:called|known as|termed|as) (?:an? |the )?[“\"]([\w -]{1,40})|\b(?:called|known as) ([\w -]{1,40})[.,;:]"
)
_KINDS = frozenset(keywords("object type class function method module"))
_GLOSSARY = re.compile(r"glossary|definitions|terminology", re.I)


def is_glossary_entry(heading: tuple[str, ...], subject: str) -> bool:
    return any(map(_GLOSSARY.search, heading[:-1])) and keywords(heading[-1]) == keywords(subject)


def defines(sentence: str, subject: str) -> bool:
    """As "A tide is …" and "… is called a tide." do for "tides"."""
    sentence, wanted = " ".join(sentence.split()), keywords(subject)
    found = [_BEFORE_COPULA.match(sentence), *_AFTER_NAMING.finditer(sentence)]
    named = (keywords(match[match.lastindex or 0]) for match in found if match)
    return any(words[: len(wanted)] == wanted and _KINDS.issuperset(words[len(wanted) :]) for words in named)
