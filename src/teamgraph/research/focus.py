"""The sentences of one passage that bear on a question, and what must be quoted with them."""

from functools import cached_property

from teamgraph.documents import Passage
from teamgraph.research.draft import Draft
from teamgraph.research.excerpts import Excerpt, points_back, self_contained, sentences_of
from teamgraph.research.headings import identifiers
from teamgraph.research.language import word_count
from teamgraph.research.matching import Question
from teamgraph.research.tables import spelled_out

_SHORT_PARAGRAPH = 60
_THIN = 4  # Words: "For example:" says nothing by itself.


class Focus:
    def __init__(self, question: Question, passage: Passage) -> None:
        self._question, self._passage = question, passage
        self._sentences = sentences_of(passage)
        self._scores = list(map(self._score, range(len(self._sentences))))
        self._best = self._scores.index(max(self._scores))
        self.core = Excerpt(passage, self._best, self._best)

    def add_core(self, draft: Draft) -> bool:
        """The best sentence with all that it leans on, or not at all.

        Wording does not show every reference back, so it comes from the start of its paragraph if that is near.
        """
        needed = [*self._definition(), *self._readable(self._best)]
        before = [n for n in self._paragraph if n < self._best]
        is_near = sum(word_count(self._sentences[n].text) for n in before) <= _SHORT_PARAGRAPH
        lead_up = [run for n in before for run in self._readable(n)]
        return (is_near and draft.add(*needed, *lead_up)) or draft.add(*needed)

    @property
    def is_readable(self) -> bool:
        return not self_contained(self._passage, self._best).is_broken

    def add_bare_core(self, draft: Draft) -> bool:
        """The best sentence with as much of what it leans on as fits."""
        passage, best, whole = self._passage, self._best, self_contained(self._passage, self._best)
        if self.core.sentences[0].kind != "code" and draft.add_without_examples(whole):
            return True
        if self.core.sentences[0].kind == "item":
            return draft.add(Excerpt(passage, whole.first, whole.first), self.core) or draft.add(self.core)
        spans = [(first, whole.last) for first in range(whole.first, best + 1)]
        spans += [(best, last) for last in reversed(range(best, whole.last))]
        return any(draft.add(Excerpt(passage, *span)) for span in spans)

    def add_short_context(self, draft: Draft) -> None:
        """The core's paragraph if it is short, since a lone sentence reads badly."""
        if sum(word_count(self._sentences[n].text) for n in self._paragraph) <= _SHORT_PARAGRAPH:
            self._add(draft, self._paragraph)

    def add_neighbours(self, draft: Draft) -> None:
        """The next paragraph, and the one before if it opens the section. Any other would lack its context."""
        number = self._sentences[self._best].paragraph
        for neighbour in [0, 2] if number == 1 and not self._before else [number + 1]:
            positions = self._positions_in(neighbour)
            if all(map(self._stands_whole, positions)):
                draft.add(*(run for n in positions for run in self._readable(n)))

    def add_context(self, draft: Draft) -> None:
        """The core's paragraph, an example that directly follows, and any lone sentence between two runs."""
        self._add(draft, self._paragraph)
        taken = draft.taken(self._passage)
        for position, sentence in enumerate(self._sentences):
            start = self_contained(self._passage, position).first
            example = sentence.kind == "code" and not taken.isdisjoint((start - 1, start))
            gap = sentence.kind != "row" and {position - 1, position + 1} <= taken
            if (example or gap) and self._stands_whole(position):
                self._add(draft, [position])

    def _add(self, draft: Draft, positions: list[int]) -> None:
        for position in sorted(positions, key=lambda n: abs(n - self._best) - self._scores[n]):
            if self_contained(self._passage, position).is_broken:
                continue
            runs = self._readable(position)
            says_something = position in self._paragraph and word_count(self._sentences[position].text) >= _THIN
            if not draft.add(*runs) and says_something and runs[-1].last > position:
                draft.add_without_examples(*runs)

    def _stands_whole(self, position: int) -> bool:
        run = self_contained(self._passage, position)
        return not (run.is_broken or any(sentence.is_long_example for sentence in run.sentences))

    def _score(self, position: int) -> float:
        text = spelled_out(self._passage, position)
        run = self_contained(self._passage, position)
        # An example repeats the question's words more than it explains them, as do its caption and remarks on it.
        thin = word_count(text) < _THIN or any(s.kind == "code" for s in self._sentences[run.first : position + 1])
        score = self._question.score(self._passage, text) + 4 * self._question.coverage(text)
        return score + 4 * self._question.is_defined_by(text) - 2 * thin - 4 * run.is_broken

    @cached_property
    def _paragraph(self) -> list[int]:
        return self._positions_in(self._sentences[self._best].paragraph)

    def _positions_in(self, paragraph: int) -> list[int]:
        return [n for n, s in enumerate(self._sentences) if s.paragraph == paragraph and s.kind != "row"]

    @cached_property
    def _before(self) -> list[Passage]:
        """The earlier passages under the same heading."""
        section = self._question.under_same_heading(self._passage)
        return section[: section.index(self._passage)]

    def _definition(self) -> list[Excerpt]:
        """An entry in a programming reference says what the thing is for only in its first sentence."""
        if not any(map(identifiers, self._passage.heading[-1:])):
            return []
        first = self_contained([*self._before, self._passage][0], 0)
        return [first] if word_count(first.text) < _SHORT_PARAGRAPH and not first.is_broken else []

    def _readable(self, position: int) -> list[Excerpt]:
        """The sentence with what it leans on, even where that is the end of the passage before."""
        run = self_contained(self._passage, position)
        if run.first or not points_back(run.sentences[0]) or not self._before:
            return [run]
        return [self_contained(self._before[-1], len(sentences_of(self._before[-1])) - 1), run]
