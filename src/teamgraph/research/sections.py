"""Questions that ask about a topic as a whole, which the section of that name answers from its top."""

import re
from itertools import takewhile
from pathlib import PurePosixPath

from teamgraph.documents import Passage
from teamgraph.research.headings import qualified, title
from teamgraph.research.language import keywords
from teamgraph.research.matching import WIDE_SEARCH, Question

_OVERVIEW = re.compile(
    r"what (?:does|do) (?:the|our) \w+ say (?:about|on) (.+)|what (?:does|do) (.+) (?:do|mean|say|cover)"
    r"|how (?:does|do) (?!(?:I|we|you) )(.+) work|(?:what|who)(?:['’]s| is| are| was| were) (.+?)(?: used)?(?: for)?"
    r"|(?:please )?(?:summari[sz]e|describe|explain|outline|define|tell me about) (.+)"
    r"|(?:请问|請問)?(?:什[么麼]是|[请請]?(?:介[绍紹]|[总總][结結]|概述)(?:一下)?)(.+)"
    r"|(.+?)(?:是(?:做|干|幹)?什[么麼]的?|有哪些|是怎[么麼]?[样樣]的|有什[么麼]用)"
    r"|(?!(?:how|when|where|why|who|which|can|is|are|do|does) )(\S+(?: \S+){0,2})",
    re.I,
)
_RULES = re.compile(r"\b(?:polic(?:y|ies)|rules|guidelines)\b|政策|[规規]定|制度", re.I)
_KIND = re.compile(r"(?<=\w )(?:modules?|functions?|methods?|class(?:es)?|objects?|decorator)$|模[块塊]|函[数數]", re.I)
_MOST_SECTIONS = 8


def subject_of(question: str) -> str | None:
    """What an overview is asked of: "leave" in "What is our leave policy?". None for any other question."""
    found = _OVERVIEW.fullmatch(question.rstrip(".?!。？！"))
    if not found:
        return None
    subject = _bare(next(filter(None, found.groups())))
    return subject if keywords(subject) else None


def sections_about(question: Question, subject: str) -> list[list[Passage]]:
    """The sections that are named for the subject, each as its passages."""
    wanted = keywords(subject)
    # A policy is seldom headed by its bare name: "Training and development" is the training policy.
    loosely = bool(_RULES.search(question.text))
    places: dict[tuple[str, tuple[str, ...]], None] = {}
    for passage in question.found(WIDE_SEARCH):
        headings = passage.heading or (PurePosixPath(passage.path).stem,)
        for depth, heading in enumerate(headings, 1):
            if _names(headings[:depth], wanted) or (loosely and set(wanted) <= set(keywords(heading))):
                places[passage.path, passage.heading[:depth]] = None
                break
    return [_section(question, *place) for place in list(places)[:_MOST_SECTIONS]]


def opening(section: list[Passage]) -> list[Passage]:
    """The passages before the section's next heading."""
    return list(takewhile(lambda passage: passage.heading == section[0].heading, section))


def _section(question: Question, path: str, heading: tuple[str, ...]) -> list[Passage]:
    return [p for p in question.documents.passages(path) if p.heading[: len(heading)] == heading]


def _names(headings: tuple[str, ...], wanted: list[str]) -> bool:
    if paths := [identifier.split(".") for identifier in qualified(headings)]:
        # "deque" and "collections.deque" both name `collections.deque(iterable)`.
        return any(keywords(".".join(path[start:])) == wanted for path in paths for start in range(len(path)))
    return set(keywords(_bare(title(headings[-1])))) == set(wanted)


def _bare(name: str) -> str:
    return _KIND.sub("", _RULES.sub("", name).strip())
