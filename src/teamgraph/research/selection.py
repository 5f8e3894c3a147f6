"""Choosing the sentences that answer a question, or none."""

from teamgraph.documents import Documents, Passage
from teamgraph.models.reranker import ENGLISH, MULTILINGUAL
from teamgraph.research.excerpts import Excerpt, self_contained, sentences_of
from teamgraph.research.language import is_chinese, topic, word_count

MOST_WORDS = 150


def select(documents: Documents, question: str) -> list[Excerpt]:
    """Runs of sentences that answer one part of a question; none when the documents do not say."""
    reranker = MULTILINGUAL if is_chinese(question) else ENGLISH

    def score(passage: Passage, text: str) -> float:
        return reranker.score(question, ". ".join([*passage.heading[-2:], text]))

    best = max(documents.search(topic(question), 10), key=lambda p: score(p, p.text), default=None)
    if best is None or score(best, best.text) < 0:
        return []
    sentences = sentences_of(best)
    chosen: set[int] = set()
    for position in sorted(range(len(sentences)), key=lambda n: -score(best, sentences[n].text)):
        run = self_contained(best, position)
        wanted = chosen | set(range(run.first, run.last + 1))
        if sum(word_count(sentences[n].text) for n in wanted) <= MOST_WORDS:
            chosen = wanted
    firsts = sorted(n for n in chosen if n - 1 not in chosen)
    lasts = sorted(n for n in chosen if n + 1 not in chosen)
    return [Excerpt(best, first, last) for first, last in zip(firsts, lasts, strict=True)]
