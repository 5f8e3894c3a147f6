"""Pages that have been read, searchable like a folder of documents."""

import math
from collections import Counter
from collections.abc import Iterable

from teamgraph.documents import Documents, Passage, terms
from teamgraph.research.language import keywords

# BM25's usual constants, which the index of a folder uses too.
_SATURATION = 1.2
_LENGTH_EFFECT = 0.75


class Pages(Documents):
    """Held in memory and never indexed on disk, so that nothing is left of what was read."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.skipped = {}
        # A word in a heading counts twice.
        self._counts = {p: Counter(terms(" ".join([*p.heading, *p.heading, p.text]))) for p in passages}
        self._holders = Counter(term for counts in self._counts.values() for term in counts)
        self._usual_length = sum(map(Counter.total, self._counts.values())) / max(len(self._counts), 1) or 1

    def __repr__(self) -> str:
        return f"Pages({len(self._counts)} passages)"

    def refresh(self) -> None:
        """Pages are read once, and do not change."""

    def search(self, query: str, k: int = 5) -> list[Passage]:
        weights = self.rarity(keywords(query) or terms(query))
        scores = {passage: self._score(counts, weights) for passage, counts in self._counts.items()}
        return sorted(filter(scores.get, scores), key=lambda passage: -scores[passage])[:k]

    def rarity(self, terms: Iterable[str]) -> dict[str, float]:
        return {term: math.log((len(self._counts) + 1) / (self._holders[term] + 0.5)) for term in terms}

    def passages(self, path: str | None = None, *, limit: int | None = None) -> list[Passage]:
        return [passage for passage in self._counts if path in (None, passage.path)][:limit]

    def _score(self, counts: Counter[str], weights: dict[str, float]) -> float:
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * counts.total() / self._usual_length)
        return sum(weight * counts[term] / (counts[term] + damping) for term, weight in weights.items())
