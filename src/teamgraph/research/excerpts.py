"""A run of a passage's sentences, and the shortest run that can be read alone."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from teamgraph.documents import Passage
from teamgraph.research.language import word_count

_LONGEST_EXAMPLE = 100
_CODE = re.compile(r">>>|```|~~~")
_ITEM = re.compile(r"[-*+•]\s+|\d{1,3}[.)]\s+|\d{1,3}、")
# After an example, the sentence that led up to it may go on.
_CARRIES_ON = re.compile(r"[a-z]+(?:[ ,:]|$)")
_EXAMPLE_ABOVE = re.compile(
    r"\b(?:above|previous|preceding) (?:example|code|script|snippet)|\b(?:example|code|script|snippet) above\b"
    r"|\bthis example\b(?!.*:$)|上例|上面的(?:例子|示例|代[码碼])",
    re.I | re.S,
)
# A line such as "Note", or the term of a definition, belongs to what follows it.
_CAPTION = re.compile(r"(?:\S+(?<!:) ){0,4}\S{0,40}(?:[\w)]|[a-z]\])", re.ASCII)
_POINTS_BACK = re.compile(
    r"^\(|^\W*(?:it(?! is (?:\w+ ){1,3}(?:to|that)\b)|its|they|their|he|his|she|her|this|that"
    r"|these|those|such|both|and|second|third|(?:first|finally|next)(?=,)|now|here|notice"
    r"|but|or|so|then|thus|hence|however|therefore|otherwise|instead|also|another|other|similarly|likewise"
    r"|alternatively|conversely|nevertheless|nonetheless|consequently|furthermore|moreover|additionally|again"
    r"|previously|(?:note|recall) that (?:this|these|it)"
    r"|in (?:addition|contrast|other words|particular|(?:this|that|either|both) \w+)|as a result"
    r"|for (?:example|instance|this \w+)|on the other hand|either way|if (?:so|not)|the same)\b"
    r"|^(?:\w+ ){1,3}(?:either(?= is)|these|those)\b|^(?:one|the (?:first|second|other|reverse)) is\b"
    r"|\bthe (?:former|latter|above)\b|\bas (?:before|\w+ (?:above|earlier))\b"
    r"|\b(?:do|does|did|doing|solves) (?:this|so)\b|^as it\b"
    r"|^(?:[它他她其这這那该該此但而]|因此|所以|然而|不[过過]|另外|同[样樣]|例如|否[则則]|[随隨之][后後])|前者|[后後]者|上述",
    re.I,
)


class Sentence(NamedTuple):
    kind: str
    """One of "prose", "code", "row" and "item"."""
    text: str
    start: int
    paragraph: int

    @property
    def is_long_example(self) -> bool:
        return self.kind == "code" and word_count(self.text) > _LONGEST_EXAMPLE


@dataclass(frozen=True, slots=True)
class Excerpt:
    passage: Passage
    first: int
    """Counted from 0."""
    last: int
    """Inclusive."""
    clip: tuple[int, int] | None = None
    """The characters to show of a single sentence that is too long."""
    omits_examples: bool = False
    """For want of room, its examples are pointed to and not shown."""
    doubtful: bool = False
    """It comes closest to the question, but not close."""

    @property
    def positions(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        return sentences_of(self.passage)[self.first : self.last + 1]

    @property
    def text(self) -> str:
        """Exactly as it stands in the document."""
        first, last = self.sentences[0], self.sentences[-1]
        return self.passage.text[first.start : last.start + len(last.text)]

    @property
    def is_broken(self) -> bool:
        """Whether it announces something that does not follow, or speaks of an example that it lacks."""
        before_any_code = takewhile(lambda sentence: sentence.kind != "code", self.sentences)
        return _announces(self.sentences[-1]) or any(_EXAMPLE_ABOVE.search(s.text) for s in before_any_code)

    @property
    def marker(self) -> str:
        return self.passage.marker(self.first + 1, self.last + 1)


@lru_cache(maxsize=256)
def sentences_of(passage: Passage) -> tuple[Sentence, ...]:
    """The passage's sentences, of which a code block, a table row and a list item are one each."""
    found: list[Sentence] = []
    position = paragraph = 0
    for start, end in passage.sentences():
        text = passage.text[start:end]
        declared = (kind for kind, first, stop in passage.blocks if first <= start < stop)
        kind = next(declared, None) or _apparent_kind(text)
        paragraph += passage.text.count("\n", position, start) > 1
        found.append(Sentence(kind, text, start, paragraph))
        position = end
    return tuple(found)


def _apparent_kind(text: str) -> str:
    if _CODE.match(text):
        return "code"
    return "row" if text.startswith("|") else "item" if _ITEM.match(text) else "prose"


def points_back(sentence: Sentence) -> bool:
    """Whether it leans on the sentence before, as with "the former" or an opening "It"."""
    return sentence.kind == "prose" and bool(_POINTS_BACK.search(sentence.text))


def _points_forward(sentence: Sentence) -> bool:
    return _announces(sentence) or (sentence.kind == "prose" and bool(_CAPTION.fullmatch(sentence.text)))


def _announces(sentence: Sentence) -> bool:
    return sentence.kind != "code" and sentence.text.rstrip("*_").endswith((":", "："))


def self_contained(passage: Passage, position: int) -> Excerpt:
    """The sentence with its antecedent or lead-in, and with the example or list that it announces."""
    sentences = sentences_of(passage)
    first = last = position
    if _EXAMPLE_ABOVE.search(sentences[position].text):
        first = max((n for n in range(position) if sentences[n].kind == "code"), default=position)
    while first and _needs_previous(sentences, first):
        first -= 1
    while last + 1 < len(sentences) and _needs_next(sentences, last):
        last += 1
    if sentences[position].kind != "row" == sentences[last].kind:
        # A row can be quoted alone, but a table that is announced comes whole.
        last += len(list(takewhile(lambda sentence: sentence.kind == "row", sentences[last + 1 :])))
    return Excerpt(passage, first, last)


def _needs_previous(sentences: tuple[Sentence, ...], position: int) -> bool:
    sentence, previous = sentences[position], sentences[position - 1]
    if sentence.kind == "row":
        return False
    if sentence.kind == "item":
        return previous.kind == "item" or _points_forward(previous)
    return sentence.kind == "code" or _needs_next(sentences, position - 1) or points_back(sentence)


def _needs_next(sentences: tuple[Sentence, ...], position: int) -> bool:
    sentence, following = sentences[position], sentences[position + 1]
    if sentence.kind == "code":
        return following.kind == "prose" and bool(_CARRIES_ON.match(following.text))
    return _points_forward(sentence) or sentence.kind == following.kind == "item"
