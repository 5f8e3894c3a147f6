"""One part of a report in the making: the sentences taken so far, within the limit on words."""

import re
from collections.abc import Callable
from dataclasses import replace

from teamgraph.documents import Passage, terms
from teamgraph.research.excerpts import Excerpt, sentences_of
from teamgraph.research.language import word_count
from teamgraph.research.quoting import quoted

MOST_WORDS = 150
_CLIPPED_WORDS = 100
_CAPTION_WORDS = 5


class Draft:
    def __init__(self) -> None:
        self._taken: dict[Passage, set[int]] = {}
        self._without_examples: set[Passage] = set()

    @property
    def excerpts(self) -> list[Excerpt]:
        """Passages in the order they were first drawn on, and their sentences in the document's order."""
        return self._runs(self._taken)

    def taken(self, passage: Passage) -> set[int]:
        return self._taken.get(passage, set())

    def has_said(self, excerpt: Excerpt) -> bool:
        """Whether a sentence already taken says nearly the same, as a copy of a document does."""
        words = set(terms(excerpt.text))
        taken = (set(terms(sentence.text)) for run in self.excerpts for sentence in run.sentences)
        return any(len(words & other) >= 0.8 * len(words | other) for other in taken)

    def add(self, *excerpts: Excerpt) -> bool:
        """Take all of these if they fit and repeat nothing, and say whether they did."""
        if any(map(self._repeats, excerpts)):
            return False
        wanted = dict(self._taken)
        for excerpt in excerpts:
            wanted[excerpt.passage] = wanted.get(excerpt.passage, set()) | set(excerpt.positions)
        # Counted as the reader will see it, with headings, column names and markers.
        fits = word_count(quoted(self._runs(wanted))) <= MOST_WORDS
        if fits:
            self._taken = wanted
        return fits

    def add_without_examples(self, *excerpts: Excerpt) -> bool:
        """The words that lead up to an example often hold the answer, even where the example has no room."""
        passage = excerpts[-1].passage
        if any(sentences_of(passage)[position].kind == "code" for position in self.taken(passage)):
            return False
        self._without_examples.add(passage)
        if not (added := self.add(*excerpts)):
            self._without_examples.remove(passage)
        return added

    def _runs(self, taken: dict[Passage, set[int]]) -> list[Excerpt]:
        excerpts: list[Excerpt] = []
        for passage, positions in taken.items():
            firsts = sorted(position for position in positions if position - 1 not in positions)
            lasts = sorted(position for position in positions if position + 1 not in positions)
            omits = passage in self._without_examples
            excerpts += (Excerpt(passage, *run, omits_examples=omits) for run in zip(firsts, lasts, strict=True))
        return excerpts

    def _repeats(self, excerpt: Excerpt) -> bool:
        """Manuals print one example, or one caveat, in several places."""
        elsewhere = [terms(s.text) for run in self.excerpts if run.passage != excerpt.passage for s in run.sentences]
        return any(len(words := terms(s.text)) > _CAPTION_WORDS and words in elsewhere for s in excerpt.sentences)


def clipped(excerpt: Excerpt, worth: Callable[[str], float]) -> Excerpt:
    """The worthiest stretch of a sentence that is too long by itself, as in an unpunctuated transcript."""
    words = list(re.finditer(r"[^\s\u3000-\u9fff]+|\S", excerpt.text))
    stretches = [
        (words[first].start(), words[min(first + _CLIPPED_WORDS, len(words)) - 1].end())
        for first in range(0, len(words), _CLIPPED_WORDS // 4)
    ]
    # Judged by its middle, so that the words asked about come with what follows them.
    return replace(excerpt, clip=max(stretches, key=lambda span: _worth(excerpt.text[slice(*span)], worth)))


def _worth(text: str, worth: Callable[[str], float]) -> float:
    return worth(text) + worth(text[: len(text) * 2 // 3])
