"""Choosing the sentences that answer a question, or none."""

from dataclasses import replace
from itertools import groupby

from teamgraph.documents import Documents, Passage
from teamgraph.research.draft import Draft, clipped
from teamgraph.research.excerpts import Excerpt, self_contained, sentences_of
from teamgraph.research.focus import Focus
from teamgraph.research.headings import qualified
from teamgraph.research.language import word_count
from teamgraph.research.matching import Question
from teamgraph.research.sections import opening, sections_about, subject_of

__all__ = ["Excerpt", "select"]

_LONGEST_QUESTION = 600
_MOST_PASSAGES = 3
# In the reranker's units, which run from about -11 to 11.
_SECTION_BONUS = 4
_CLOSE = 2.5


def select(documents: Documents, text: str) -> list[Excerpt]:
    """Runs of sentences that answer one part of a question; none when the documents do not say."""
    text = " ".join(text.split())[:_LONGEST_QUESTION]
    subject = subject_of(text)
    question = Question(documents, text, subject)
    answers = question.answers()
    if sections := sections_about(question, subject) if subject else []:
        section = max(sections, key=lambda section: question.rank(section[0]))
        rivals = [question.rank(passage) for passage in answers if passage not in section]
        named_in_full = any("." in name and name in text for name in qualified(section[0].heading))
        if named_in_full or all(rival < question.rank(section[0]) + _SECTION_BONUS for rival in rivals):
            return _overview(section) or _focused(question, section[:1])
    excerpts = _focused(question, answers) if answers else []
    doubtful = all(question.is_doubtful(excerpt.passage) for excerpt in excerpts)
    return [replace(excerpt, doubtful=doubtful) for excerpt in excerpts]


def _overview(section: list[Passage]) -> list[Excerpt]:
    """An introduction from its top; or, where there is none to speak of, the start of each subsection."""
    draft = Draft()
    introduction = opening(section)
    firsts = [next(group) for _, group in groupby(section, lambda passage: passage.heading)]
    is_reference = any(qualified(passage.heading) for passage in firsts[1:])
    if len(firsts) == 1 or is_reference or len(section) > 12 or sum(word_count(p.text) for p in introduction) > 80:
        runs = (self_contained(p, n) for p in introduction for n in range(len(sentences_of(p))))
        for run in runs:
            if run.is_broken or run.text.startswith("See also") or not draft.add(run):
                break
        return draft.excerpts
    position = 0
    while firsts := [
        passage
        for passage in firsts
        if position < len(sentences_of(passage)) and draft.add(self_contained(passage, position))
    ]:
        position += 1
    return draft.excerpts


def _focused(question: Question, passages: list[Passage]) -> list[Excerpt]:
    """The best sentences of the best passage and, as the reranker often errs, of those that come close."""
    close = [p for p in passages if question.rank(p) > question.rank(passages[0]) - _CLOSE]
    focuses = [Focus(question, passage) for passage in close[:_MOST_PASSAGES]]
    best, *others = [focus for focus in focuses if focus.is_readable] or focuses[:1]
    draft = Draft()
    if not (best.add_core(draft) or best.add_bare_core(draft)):
        return [clipped(best.core, question.coverage)]
    best.add_short_context(draft)
    others = [other for other in others if not draft.has_said(other.core) and other.add_core(draft)]
    for other in others:
        other.add_short_context(draft)
    for focus in best, *others:
        focus.add_context(draft)
    best.add_neighbours(draft)
    return _in_reading_order(question, draft.excerpts)


def _in_reading_order(question: Question, excerpts: list[Excerpt]) -> list[Excerpt]:
    """The best section first, and within a section the document's own order."""
    order = dict.fromkeys(p for excerpt in excerpts for p in question.under_same_heading(excerpt.passage))
    return [excerpt for passage in order for excerpt in excerpts if excerpt.passage == passage]
