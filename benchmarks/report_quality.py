"""How often a report made without a key holds the answer, and says "not found" when there is none.

    python -m benchmarks.report_quality xquad.en.json xquad.zh.json
    python -m benchmarks.report_quality xquad.en.json xquad.zh.json --sample 60 --ways team bm25

Articles alternate between a tuning half and a measured half. Each question of the half is put to three
folders: all the articles, one that lacks the question's article, and one that lacks only its paragraph.
"""

import argparse
import random
import re
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.squad import Article, Question, load_articles, write_articles
from teamgraph.documents import Citations, Documents, Source
from teamgraph.research.draft import MOST_WORDS
from teamgraph.research.language import word_count
from teamgraph.research.prompts import wording
from teamgraph.research.quoting import quoted
from teamgraph.research.selection import select

ANSWERABLE, NO_ARTICLE, NO_PARAGRAPH = "Answer in the report", "Refused, no article", "Refused, no paragraph"
ARTICLE_FOLDS = 4


@dataclass(frozen=True)
class Report:
    body: str
    """Without the closing note and the list of sources. Empty for "not found"."""
    sources: Sequence[Source] = ()

    @property
    def shown(self) -> str:
        """What a reader sees, less headings: an article's title must not count as an answer."""
        return re.sub(r"\\(.)|^(?:\*\*|#).*", r"\1", self.body, flags=re.M)


Reporter = Callable[[str], Report]


def by_selection(documents: Documents) -> Reporter:
    def report(question: str) -> Report:
        excerpts, citations = select(documents, question), Citations()
        citations.add(excerpt.passage for excerpt in excerpts)
        body = citations.feed(quoted(excerpts) + "\n").strip()
        return Report(body, citations.sources)

    return report


def by_team(documents: Documents) -> Reporter:
    from teamgraph.research import research_team

    team = research_team(documents)

    def report(question: str) -> Report:
        result = team.run(question)
        body = re.split(r"^## (?:Sources|来源|來源)$", result.answer, flags=re.M)[0]
        body = body.replace(wording(question).quoted, "")
        return Report(body if result.sources else "", result.sources)

    return report


def by_bm25(documents: Documents) -> Reporter:
    """The best passages of the search, cut off at the limit on words."""

    def report(question: str) -> Report:
        text = "\n\n".join(passage.text for passage in documents.search(question))
        while (excess := word_count(text) - MOST_WORDS) > 0:
            text = text[:-excess]
        return Report(text.replace("\\", "\\\\"))

    return report


WAYS = {"selection": by_selection, "team": by_team, "bm25": by_bm25}


def trials(articles: list[Article], half: list[Article]) -> Iterator[tuple[str, list[Article], list[Question]]]:
    """What is measured, the folder's articles, and the questions to put to it."""

    def questions(some: list[Article], paragraphs: slice) -> list[Question]:
        return [q for article in some for p in article.paragraphs[paragraphs] for q in p.questions]

    yield ANSWERABLE, articles, questions(half, slice(None))
    for fold in range(ARTICLE_FOLDS):
        gone = half[fold::ARTICLE_FOLDS]
        yield NO_ARTICLE, [a for a in articles if a not in gone], questions(gone, slice(None))
    for n in range(max(len(article.paragraphs) for article in half)):
        kept = [replace(a, paragraphs=a.paragraphs[:n] + a.paragraphs[n + 1 :]) if a in half else a for a in articles]
        yield NO_PARAGRAPH, kept, questions(half, slice(n, n + 1))


def is_verbatim(source: Source, folder: Path) -> bool:
    """Whether the quotation stands on the lines that its citation names."""
    numbers = [int(number) for number in re.findall(r"\d+", source.location)]
    lines = (folder / source.path).read_text(encoding="utf-8").split("\n")
    return source.quote in "\n".join(lines[numbers[0] - 1 : numbers[-1]])


def measure(data: Path, way: str, half_name: str, sample: int | None) -> str:
    articles = load_articles(data)
    half = articles[half_name == "measured" :: 2]
    asked = [question for article in half for p in article.paragraphs for question in p.questions]
    if sample:
        asked = random.Random(0).sample(asked, sample)
    wanted = set(map(id, asked))  # A few questions occur twice.
    right: dict[str, list[bool]] = defaultdict(list)
    verbatim, words, seconds = [], [], []
    for name, kept, questions in trials(articles, half):
        with TemporaryDirectory() as folder:
            reporter = WAYS[way](Documents(write_articles(kept, Path(folder))))
            for question in (question for question in questions if id(question) in wanted):
                started = time.perf_counter()
                report = reporter(question.text)
                if name == ANSWERABLE:
                    seconds.append(time.perf_counter() - started)
                    words.append(word_count(report.body))
                    right[name].append(any(answer in report.shown for answer in question.answers))
                else:
                    right[name].append(not report.body)
                verbatim += (is_verbatim(source, Path(folder)) for source in report.sources)
    shares = (f"{statistics.mean(outcomes):.1%}" for outcomes in right.values())
    lengths = f"{statistics.median(words):.0f} / {max(words)}"
    quotations, median = f"{sum(verbatim)} of {len(verbatim)}", f"{statistics.median(seconds):.2f}"
    return " | ".join([data.name, way, str(len(asked)), *shares, quotations, lengths, median])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="+", help="files in SQuAD's JSON layout")
    parser.add_argument("--half", choices=["measured", "tuning"], default="measured")
    parser.add_argument("--ways", choices=WAYS, nargs="+", default=["selection", "bm25"])
    parser.add_argument("--sample", type=int, help="ask only this many questions, drawn with a fixed seed")
    options = parser.parse_args()
    columns = [ANSWERABLE, NO_ARTICLE, NO_PARAGRAPH, "Verbatim", "Words, median / most", "Median seconds"]
    print("Data", "Way", "Questions", *columns, sep=" | ")
    for data in options.data:
        for way in options.ways:
            print(measure(data, way, options.half, options.sample), flush=True)


if __name__ == "__main__":
    main()
