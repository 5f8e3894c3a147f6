"""A document's own markup, rewritten as Markdown that shows text and code and does nothing else."""

import re
from collections.abc import Iterator
from textwrap import dedent

from markdown_it import MarkdownIt

from teamgraph.documents import Passage, escape_markdown
from teamgraph.documents.sources import ticks_around
from teamgraph.research.excerpts import Sentence

# With HTML off, "<name>" stays the text that its author meant.
_MARKDOWN = MarkdownIt("commonmark", {"html": False})
_QUOTE_MARKS = re.compile(r"^[ \t]*(?:> ?)+", re.M)
_RST_INLINE = re.compile(
    r"``(?P<literal>.+?)``"
    r"|(?P<role>:[\w:]+:)?`[!~]?(?P<label>[^`]+?)(?: <[^`]+>)?`_{0,2}"
    r"|(?<![\w*])(?P<stars>\*{1,2})(?P<stressed>\w[^*]*)(?P=stars)(?![\w*])"
)
_RST_DIRECTIVE = re.compile(r"^\.\. ([\w:-]+)::")
_FENCED = re.compile(r"(`{3,}|~{3,}) *([\w+#-]*).*\n(?s:(.*?))(?:\n[ \t]*\1[`~]*)?")
_BREAK_IN_CHINESE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\s*\n\s*(?=[\u3000-\u9fff\uff00-\uffef])")


def inline(text: str, path: str) -> str:
    """Prose on one line. Links and emphasis become their words, and code stays code."""
    text = _BREAK_IN_CHINESE.sub("", text)
    if path.lower().endswith((".md", ".markdown")):
        pieces = _markdown_pieces(" ".join(_QUOTE_MARKS.sub("", text).split()))
    elif path.lower().endswith((".rst", ".rst.txt")):
        pieces = _rst_pieces(" ".join(text.split()))
    else:
        return escape_markdown(text)
    written, plain = "", ""
    for is_code, piece in pieces:
        if is_code:
            written, plain = written + _escaped(plain) + code_span(piece), ""
        else:
            plain += piece
    return (written + _escaped(plain)).strip()


def code_span(code: str) -> str:
    ticks, pad = ticks_around(code, at_least=1), " " * ("`" in code)
    return f"{ticks}{pad}{' '.join(code.split())}{pad}{ticks}"


def code_block(sentence: Sentence, passage: Passage) -> str:
    margin = passage.text[: sentence.start].rpartition("\n")[2]
    code, language = dedent(margin + sentence.text if margin.isspace() else sentence.text), ""
    if fenced := _FENCED.fullmatch(code):
        language, code = fenced[2], fenced[3]
    ticks = ticks_around(code, at_least=3)
    return f"{ticks}{language}\n{code}\n{ticks}"


def _escaped(text: str) -> str:
    """Keeps the spaces at either end, which set it apart from the code beside it."""
    return text.replace(text.strip(), escape_markdown(text), 1)


def _markdown_pieces(text: str) -> Iterator[tuple[bool, str]]:
    for token in _MARKDOWN.parseInline(text)[0].children or []:
        yield token.type == "code_inline", token.content


def _rst_pieces(text: str) -> Iterator[tuple[bool, str]]:
    text = _RST_DIRECTIVE.sub(lambda found: f"{found[1].capitalize()}:", text)
    text, position = re.sub(r" ?::$", ":", text), 0
    for found in _RST_INLINE.finditer(text):
        yield False, text[position : found.start()]
        is_code = bool(found["literal"] or (found["role"] and found["role"] not in (":ref:", ":term:")))
        yield is_code, found["literal"] or found["label"] or found["stressed"]
        position = found.end()
    yield False, text[position:]
