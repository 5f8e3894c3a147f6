"""Which passages answer a question, judged by a reranker and by how much of the question they mention.

The weights were tuned with benchmarks/report_quality.py; docs/report-quality.md says on what.
"""

import re
from dataclasses import dataclass, replace

import numpy as np

from teamgraph.documents import Documents, Passage, terms
from teamgraph.models.cores import judged
from teamgraph.models.reranker import ENGLISH, ENGLISH_EMBEDDER, MULTILINGUAL, Reranker
from teamgraph.research.definitions import defines, is_glossary_entry
from teamgraph.research.excerpts import sentences_of
from teamgraph.research.headings import own_name, qualified, unnumbered
from teamgraph.research.language import has_chinese, is_chinese, keywords, names, topic

WIDE_SEARCH = 200
_SEARCHED = 60
_COPIES = 4
_MOST_DEFINITIONS = 6
_MOST_READ = 30
# In a large folder many passages share the question's words, and the reranker is taken in by them. There an
# embedder picks what the reranker reads, and has an equal vote. This rarity stands for about 1,500 passages.
_LARGE_FOLDER = 8.0
_MOST_EMBEDDED = 80
_MOST_READ_AFTER_EMBEDDING = 12
# A folder this small is read whole, which finds answers in other words and in the other language.
_SMALL_FOLDER = 40
_LEAST_COVERAGE = 0.3
_COMMON = 2.0  # The rarity of a word that stands in about one passage of seven.
_ASKS_HOW = re.compile(r"how (?:do|can|should|to)\b", re.I)
_ASKS_WHAT_IT_IS = re.compile(r"what(?:['’]s| is| are) (?!the |our )|define\b|explain\b", re.I)
_PLACE = re.compile(r"(?:\b(?:section|chapter|clause|article|rule|step|table|figure)|§|第)\s?\d[\d.]*", re.I)
_ASKS_WHAT = re.compile(r"what(?:['’]s| is| are| does| do(?! (?:I|we|you) ))\b", re.I)
_IDENTIFIER = re.compile(r"(?=.*[._])[a-z]\w+(?:\.\w{2,})*", re.I)
_DEPRECATED = re.compile(r"^Deprecated since", re.M)
_HISTORY = re.compile(r"what.?s.?new|change.?log|release.?notes", re.I)
_ASKS_FOR_HISTORY = re.compile(r"\b(?:versions?|release[ds]?|new in|added|changed|introduced|removed)\b|\d\.\d|版本")


@dataclass(frozen=True)
class _Judge:
    reranker: Reranker
    coverage: float
    """What mentioning the whole question adds to the reranker's score."""
    strictness: float
    """Scales the bar that the sum must reach."""


_ENGLISH = _Judge(ENGLISH, coverage=18, strictness=1)
_ENGLISH_IN_LARGE_FOLDER = _Judge(ENGLISH, coverage=6, strictness=0.16)
_CHINESE = _Judge(MULTILINGUAL, coverage=14, strictness=0.65)
# A larger folder holds better near misses, and is likelier to put the answer in the question's own words.
# Its size is given as the rarity of an unknown word: these are about 15, 120, 330 and 20,000 passages.
_BAR_BY_SIZE = {3.5: 0.5, 5.5: 8.0, 6.5: 8.5, 10.6: 16.5}
# Once one passage clears the bar, the answer may well stand in one that falls this much short.
_SLACK = 2
_DOUBT_PER_RARITY = 0.7
_UNKNOWN_NAME = 9
_BAR_ACROSS_LANGUAGES = 0
_SURE = 4


class Question:
    """One question, put to one collection of documents."""

    def __init__(self, documents: Documents, text: str, subject: str | None = None) -> None:
        self.documents, self.text = documents, text
        self._subject, self._asks_what_it_is = subject or text, bool(subject and _ASKS_WHAT_IT_IS.match(text))
        self._chinese = is_chinese(text)
        self._weights = documents.rarity(keywords(self._subject))
        self._unknown = documents.rarity([""])[""]
        self._embeds = not self._chinese and self._unknown > _LARGE_FOLDER
        self._judge = _CHINESE if self._chinese else _ENGLISH_IN_LARGE_FOLDER if self._embeds else _ENGLISH
        bar = np.interp(self._unknown, list(_BAR_BY_SIZE), list(_BAR_BY_SIZE.values()))
        self._bar = self._judge.strictness * float(bar)

    def found(self, most: int = _SEARCHED) -> list[Passage]:
        """Of the copies of a passage, as in a manual's translations or versions, only one."""
        found = self.documents.search(topic(self._subject), most * _COPIES) if self._weights else []
        copies: dict[tuple[str, str], list[Passage]] = {}
        for passage in found:
            copies.setdefault((passage.path.rpartition("/")[2], passage.text), []).append(passage)
        return [max(each, key=lambda passage: self.coverage(passage.path)) for each in copies.values()][:most]

    def answers(self) -> list[Passage]:
        """The passages that seem to hold the answer, best first."""
        if not self._weights or self._asks_of_the_unknown():
            return []
        pool = self.documents.passages(limit=_SMALL_FOLDER + 1)
        if len(pool) > _SMALL_FOLDER:
            few = self._most_alike(self.found(_MOST_EMBEDDED)) if self._embeds else self._promising(self.found())
            pool = list(dict.fromkeys(few + self._definitions()))
        margins = judged(self._margin, [passage for passage in pool if not self._is_foreign(passage)])
        answered = any(margin > 0 for margin in margins.values())
        native = [passage for passage, margin in margins.items() if answered and margin > -_SLACK]
        if native and not self._chinese:
            # English alone never needs the larger, multilingual model.
            return sorted(native, key=self.rank, reverse=True)
        to_beat = max([_BAR_ACROSS_LANGUAGES, *map(self.score, native)])
        foreign = [passage for passage in pool if self._is_foreign(passage) and self.score(passage) > to_beat]
        return sorted(foreign or native, key=self.rank, reverse=True)

    def score(self, passage: Passage, text: str | None = None) -> float:
        """The models' opinion of a passage, or of a piece of it, on the reranker's scale."""
        reranker = MULTILINGUAL if self._is_foreign(passage) else self._judge.reranker
        score = reranker.score(self.text, _headed(passage, text))
        if self._embeds and not text and not self._is_foreign(passage):
            return score / 2 + 20 * (self._likeness(passage) - 0.5)
        return score

    def rank(self, passage: Passage) -> float:
        """Orders passages that all answer: one headed by the topic first, an entry in a changelog last."""
        historic = _HISTORY.search(passage.path) or _DEPRECATED.search(passage.text)
        outdated = historic and not _ASKS_FOR_HISTORY.search(self.text)
        shows_how = _ASKS_HOW.match(self.text) and any(kind == "code" for kind, _, _ in passage.blocks)
        return (
            self.score(passage)
            + 4 * self.coverage(_whole(passage))
            + (2 * self._names_heading(passage) if self._embeds else 3 * self.coverage(" ".join(passage.heading)))
            + (7 if is_glossary_entry(passage.heading, self._subject) else 4 * self._holds_definition(passage))
            + 1 * bool(shows_how)
            - 2.5 * bool(outdated)
        )

    def is_doubtful(self, passage: Passage) -> bool:
        """In a large folder, only about half of the reports made of such passages hold the answer."""
        return self._embeds and not self._is_foreign(passage) and self.score(passage) < _SURE

    def is_defined_by(self, sentence: str) -> bool:
        return self._asks_what_it_is and defines(sentence, self._subject)

    def coverage(self, text: str) -> float:
        """The share of the question's keywords that the text mentions, weighted by their rarity."""
        present = set(terms(text))
        return sum(weight for term, weight in self._weights.items() if term in present) / sum(self._weights.values())

    def under_same_heading(self, passage: Passage) -> list[Passage]:
        """In the document's order, this one among them."""
        found = [other for other in self.documents.passages(passage.path) if other.heading == passage.heading]
        return found if passage in found else [passage]  # The file may have changed since the search.

    def _asks_of_the_unknown(self) -> bool:
        """The words of `any_value` stand all over a manual that has no such function."""
        asked = [name for name in names(self.text) if _IDENTIFIER.fullmatch(name) and _ASKS_WHAT.match(self.text)]
        return any(not any(_spells(p, name) for p in self.documents.search(name, WIDE_SEARCH)) for name in asked)

    def _holds_definition(self, passage: Passage) -> bool:
        return any(self.is_defined_by(s.text) for s in sentences_of(passage) if s.kind == "prose")

    def _definitions(self) -> list[Passage]:
        """The search ranks a definition no higher than a passing mention, so it is looked for further down."""
        found = self.found(WIDE_SEARCH) if self._asks_what_it_is else []
        return list(filter(self._holds_definition, found))[:_MOST_DEFINITIONS]

    def _promising(self, found: list[Passage]) -> list[Passage]:
        """The reranker is slow, so it reads only what mentions nearly as much as the best."""
        coverage = {passage: self.coverage(_whole(passage)) for passage in found}
        floor = 0.55 * max(coverage.values(), default=0)
        # Across languages only names are shared, so a low coverage says nothing.
        found = [p for p in found if coverage[p] >= _LEAST_COVERAGE or self._is_foreign(p)]
        order = {
            passage: coverage[passage] + self.coverage(" ".join(passage.heading[-1:])) / 3 - place / 100
            for place, passage in enumerate(found)
        }
        return sorted((p for p in found if coverage[p] >= floor), key=lambda p: -order[p])[:_MOST_READ]

    def _most_alike(self, found: list[Passage]) -> list[Passage]:
        likeness = judged(self._likeness, found)
        order = {p: 20 * likeness[p] + 3 * self.coverage(_whole(p)) + self._names_heading(p) for p in found}
        return sorted(found, key=lambda p: -order[p])[:_MOST_READ_AFTER_EMBEDDING]

    def _names_heading(self, passage: Passage) -> float:
        """The share of the heading's own name that the question uses, which tells `cancel` from `uncancel`."""
        words = keywords(own_name(passage.heading[-1])) if passage.heading else []
        return sum(word in self._weights for word in words) / max(len(words), 1)

    def _likeness(self, passage: Passage) -> float:
        return ENGLISH_EMBEDDER.likeness(self.text, _headed(passage))

    def _margin(self, passage: Passage) -> float:
        whole = _whole(passage)
        strength = self.score(passage) + self._judge.coverage * self.coverage(whole) - self._doubt(passage)
        return strength - self._bar

    def _doubt(self, passage: Passage) -> float:
        """The reranker takes Berlin's hotel limit for Tokyo's, so a name that is missing counts against."""
        # Nor is "version 17" in a passage that stands in, or points to, section 17.4.
        bare = replace(passage, heading=tuple(map(unnumbered, passage.heading)), text=_PLACE.sub("", passage.text))
        present = set(terms(_whole(passage if _PLACE.search(self.text) else bare)))
        doubt = 0.0
        for name in names(self.text):
            rarest = max(self.documents.rarity(set(terms(name)) - present).values(), default=0)
            if rarest >= self._unknown:
                return _UNKNOWN_NAME
            if rarest > _COMMON or ("." in name and not _spells(passage, name)):
                doubt = _DOUBT_PER_RARITY * self._unknown
        return doubt

    def _is_foreign(self, passage: Passage) -> bool:
        return not has_chinese(_whole(passage)) if self._chinese else is_chinese(passage.text)


def _spells(passage: Passage, name: str) -> bool:
    """The index knows "3.14" only as 3 and 14, and "Path.walk" as "path" and "walk"."""
    ending = ".".join(name.lower().split(".")[-2:])
    described = any(found.lower().endswith(ending) for found in qualified(passage.heading))
    return described or ending in f"{passage.path} {_whole(passage)}".lower()


def _headed(passage: Passage, text: str | None = None) -> str:
    """What the models read."""
    return ". ".join([*dict.fromkeys(passage.heading[:1] + passage.heading[-1:]), text or passage.text])


def _whole(passage: Passage) -> str:
    return " ".join([passage.path.rpartition(".")[0], *passage.heading, passage.text])
