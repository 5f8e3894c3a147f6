"""A run of a passage's sentences, and the shortest run that can be read alone."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from teamgraph.documents import Passage

_CODE = re.compile(r">>>|```|~~~")
_ITEM = re.compile(r"[-*+•]\s+|\d{1,3}[.)]\s+|\d{1,3}、")
_POINTS_BACK = re.compile(
    r"^\W*(?:it(?! is (?:\w+ ){1,3}(?:to|that)\b)|its|they|their|he|his|she|her|this|that"
    r"|these|those|such|both|and"
    r"|but|or|so|then|thus|hence|however|therefore|otherwise|instead|also|another|other|similarly|likewise"
    r"|alternatively|conversely|nevertheless|nonetheless|consequently|furthermore|moreover|additionally|again"
    r"|in (?:addition|contrast|other words|particular|(?:this|that|either|both) \w+)|as a result"
    r"|for (?:example|instance|this \w+)|on the other hand|if (?:so|not)|the same)\b"
    r"|\bthe (?:former|latter|above|previous example|preceding example)\b|\b(?:as|example|code) above\b"
    r"|^(?:[它他她其这這那该該此但而]|因此|所以|然而|不[过過]|另外|同[样樣]|例如|否[则則]|[随隨之][后後])|前者|[后後]者|上述",
    re.I,
)


class Sentence(NamedTuple):
    kind: str
    """One of "prose", "code", "row" and "item"."""
    text: str
    start: int
    opens_paragraph: bool


@dataclass(frozen=True, slots=True)
class Excerpt:
    passage: Passage
    first: int
    """Counted from 0."""
    last: int
    """Inclusive."""

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return sentences_of(self.passage)[self.first : self.last + 1]

    @property
    def text(self) -> str:
        """Exactly as it stands in the document."""
        first, last = self.sentences[0], self.sentences[-1]
        return self.passage.text[first.start : last.start + len(last.text)]

    @property
    def marker(self) -> str:
        return self.passage.marker(self.first + 1, self.last + 1)


@lru_cache(maxsize=256)
def sentences_of(passage: Passage) -> tuple[Sentence, ...]:
    """The passage's sentences, of which a code block, a table row and a list item are one each."""
    found: list[Sentence] = []
    position = 0
    for start, end in passage.sentences():
        text = passage.text[start:end]
        declared = (kind for kind, first, stop in passage.blocks if first <= start < stop)
        kind = next(declared, None) or _apparent_kind(text)
        opens = not found or passage.text.count("\n", position, start) > 1
        found.append(Sentence(kind, text, start, opens))
        position = end
    return tuple(found)


def _apparent_kind(text: str) -> str:
    if _CODE.match(text):
        return "code"
    return "row" if text.startswith("|") else "item" if _ITEM.match(text) else "prose"


def points_back(sentence: Sentence) -> bool:
    """Whether it leans on the sentence before, as with "the former" or an opening "It"."""
    return sentence.kind == "prose" and bool(_POINTS_BACK.search(sentence.text))


def points_forward(sentence: Sentence) -> bool:
    return sentence.kind != "code" and sentence.text.rstrip("*_").endswith((":", "："))


def self_contained(passage: Passage, position: int) -> Excerpt:
    """The sentence with its antecedent or lead-in, and with the example or list that it announces."""
    sentences = sentences_of(passage)
    first = last = position
    while first and _needs_previous(sentences, first):
        first -= 1
    while last + 1 < len(sentences) and _needs_next(sentences, last):
        last += 1
    return Excerpt(passage, first, last)


def _needs_previous(sentences: tuple[Sentence, ...], position: int) -> bool:
    sentence, previous = sentences[position], sentences[position - 1]
    if sentence.kind == "row":
        return False
    if sentence.kind == "item":
        return previous.kind == "item" or points_forward(previous)
    # After an example, a small letter carries on the sentence that led up to it.
    resumes = previous.kind == "code" and sentence.text[0].islower()
    return sentence.kind == "code" or resumes or points_forward(previous) or points_back(sentence)


def _needs_next(sentences: tuple[Sentence, ...], position: int) -> bool:
    sentence, following = sentences[position], sentences[position + 1]
    return points_forward(sentence) or sentence.kind == following.kind == "item"
