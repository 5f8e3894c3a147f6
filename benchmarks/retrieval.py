"""How often search finds the paragraph that answers a question.

python -m benchmarks.retrieval xquad.en.json xquad.zh.json
"""

import argparse
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.squad import Article, Paragraph, Question, load_articles, write_articles
from teamgraph.documents import Documents, Passage


def is_right(passage: Passage, article: Article, paragraph: Paragraph, question: Question) -> bool:
    """A long paragraph is divided, and then only a part that holds the answer counts."""
    lines = [int(number) for number in re.findall(r"\d+", passage.location)]
    return (
        passage.path == article.file_name
        and lines[0] <= article.line_of(paragraph) <= lines[-1]
        and (paragraph.text in passage.text or any(answer in passage.text for answer in question.answers))
    )


def measure(data: Path, folder: Path) -> str:
    articles = load_articles(data)
    documents = Documents(write_articles(articles, folder))
    hits = [
        [is_right(passage, article, paragraph, question) for passage in documents.search(question.text)]
        for article in articles
        for paragraph in article.paragraphs
        for question in paragraph.questions
    ]
    first, five = (sum(any(found[:k]) for found in hits) / len(hits) for k in (1, 5))
    return f"{data.name}: {len(hits)} questions, first {first:.1%}, among the first five {five:.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, help="files in SQuAD's JSON layout")
    for data in parser.parse_args().data:
        with TemporaryDirectory() as scratch:
            os.environ["TEAMGRAPH_CACHE"] = f"{scratch}/cache"
            print(measure(data, Path(scratch, "articles")))
