"""A question that leans on earlier turns, made to stand alone: the researcher is code, and reads only its task."""

import re
from collections.abc import Sequence

from teamgraph.research.language import capitalised, is_chinese, keywords, names
from teamgraph.research.pronouns import leans_back, resolved

_PREPOSITION = r"(?:in|for|on|at|with|from|to|during|after|before)"
_OPENER = re.compile(r"^(?:(?:and|also|so|then|ok(?:ay)?|thanks)\b[,.!]?\s*|(?:那[么麼]|另外|还有|還有)[，,]?)+", re.I)
_ELLIPSIS = re.compile(
    rf"(?:and )?(?:(?:what|how) about |(?<=and )|(?={_PREPOSITION} (?-i:[A-Z\d])))"
    rf"(?:({_PREPOSITION}) )?(\S+(?: \S+){{0,3}}?)"
    r"|那?[么麼]?()(\w{1,12})呢",
    re.I,
)
_ASKS = re.compile(r"\b(?:how|what|which|who|when|where|why|is|are|do|does|can)\b", re.I)
_MARKED = re.compile(r"[`\"“]|\b[A-Z]{2}")
_LONGEST = 300
ASKS_OF_NO_THING = r"(?:怎[么麼样樣]|如何|在哪[里裡]?|向[谁誰])\w{2}"
"""As "怎么申请" does, which names nothing to apply for."""
_LACKS_OBJECT = re.compile(rf"{ASKS_OF_NO_THING}[？?]?")


def leaned_on(question: str, earlier: Sequence[str]) -> str | None:
    """The latest of the earlier questions that stands alone, if this one does not."""
    if not (earlier and _leans(question)):
        return None
    return next((each for each in reversed(earlier) if not _leans(each)), None)


def standalone(question: str, previous: str) -> str:
    asked = _OPENER.sub("", question)
    if swap := _swap(question):
        return _with_swap(previous, *swap)
    if leans_back(asked) and (alone := resolved(asked, previous)):
        return capitalised(alone)
    return f"{previous} {question}"


def _leans(question: str) -> bool:
    if len(question) > _LONGEST:
        return False
    asked = _OPENER.sub("", question)
    lacks_topic = 0 < len(asked.split()) < 5 and not _has_topic(asked)
    return bool(_swap(question) or leans_back(asked) or lacks_topic)


def _has_topic(asked: str) -> bool:
    return bool((keywords(asked) or _MARKED.search(asked)) and not _LACKS_OBJECT.fullmatch(asked))


def _swap(question: str) -> tuple[str, str] | None:
    """Of "And in Lisbon?", the preposition and what follows it."""
    found = _ELLIPSIS.fullmatch(question.rstrip("?？."))
    if not found or _ASKS.search(thing := found[2] or found[4]) or leans_back(thing) or not keywords(thing):
        return None
    return (found[1] or "").lower(), thing


def _with_swap(previous: str, preposition: str, thing: str) -> str:
    if is_chinese(previous) or is_chinese(thing):
        return f"{thing}是什么？"
    stem = previous.rstrip("?. ")
    if names(f"about {thing}") and len(old := names(stem)) == 1:
        return previous.replace(old[0], thing)
    if preposition:
        return f"{stem} {preposition} {thing}?"
    return f"What is {thing}?"
