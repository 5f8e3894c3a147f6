"""Question sets in SQuAD's JSON layout, such as XQuAD, as folders of documents."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Question:
    text: str
    answers: tuple[str, ...]


@dataclass(frozen=True)
class Paragraph:
    text: str
    """On one line, with single spaces."""
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class Article:
    title: str
    paragraphs: tuple[Paragraph, ...]

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "_", self.title) + ".md"

    def line_of(self, paragraph: Paragraph) -> int:
        """Where `write_articles` puts the paragraph."""
        return 3 + 2 * self.paragraphs.index(paragraph)


def load_articles(path: str | Path) -> list[Article]:
    return [
        Article(article["title"].replace("_", " "), tuple(map(_paragraph, article["paragraphs"])))
        for article in json.loads(Path(path).read_text(encoding="utf-8"))["data"]
    ]


def write_articles(articles: Iterable[Article], folder: Path) -> Path:
    """One Markdown file for each article."""
    folder.mkdir(parents=True, exist_ok=True)
    for article in articles:
        blocks = [f"# {article.title}", *(paragraph.text for paragraph in article.paragraphs)]
        (folder / article.file_name).write_text("\n\n".join(blocks) + "\n", encoding="utf-8")
    return folder


def _paragraph(fields: dict) -> Paragraph:
    questions = (
        Question(_one_line(asked["question"]), tuple(_one_line(answer["text"]) for answer in asked["answers"]))
        for asked in fields["qas"]
    )
    return Paragraph(_one_line(fields["context"]), tuple(questions))


def _one_line(text: str) -> str:
    return " ".join(text.replace("\ufeff", "").split())
