"""An answer's Markdown as a terminal shows it, a finished block at a time."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from teamgraph.documents.sources import Source
from teamgraph.terminal import printable

_ENDED_BY_A_BLANK_LINE = ("paragraph_open", "heading_open", "table_open", "blockquote_open")
_JSON = re.compile(r'\s*(\{|\[\s*["{\[])')
_LANGUAGE = re.compile(r" *[A-Za-z\d+#-]+ *")
# As in __init__, 2*3*4, COUNT(*) and build/*/*.o.
_NO_EMPHASIS = re.compile(r"__|[A-Za-z\d]\*+[A-Za-z\d]|\(\*\)|/\*|\*/")
_CODE_OR_ESCAPED_BACKSLASH = re.compile(r"\\[\\`]|`[^`]*`")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "file://"))


# What is turned off stays in the text as it was written. Rich would drop it.
_PARSER = _Parser("js-default").disable(["image", "reference", "strikethrough"])


class Rendering:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._held = ""

    def feed(self, piece: str) -> list[Text]:
        """The blocks that this piece finishes."""
        self._held += printable(piece)
        lines = self._held.count("\n")
        # Parsing a long list again at each of its lines would fall behind the model.
        return self._finished() if "\n" in piece and (lines < 50 or lines % 50 < piece.count("\n")) else []

    def close(self, sources: Sequence[Source]) -> list[Text]:
        """With `sources`, the last block is their list, which code wrote: there a link's label says where it goes."""
        self._held += "\n"
        blocks = self._finished()
        return [*blocks, self._block(self._held, sources)] if self._held.strip() else blocks

    def _finished(self) -> list[Text]:
        *lines, rest = self._held.split("\n")
        tokens: list[Token] = []
        _PARSER.block.parse("\n".join(lines), _PARSER, {}, tokens)
        blocks = [(token.map[0], token.type) for token in tokens if token.level == 0 and token.map]
        if not blocks:
            return []
        starts = [start for start, _ in blocks]
        if blocks[-1][1] in _ENDED_BY_A_BLANK_LINE and not lines[-1].strip():
            starts.append(len(lines))
        self._held = "\n".join([*lines[starts[-1] :], rest])
        return [self._block("\n".join(lines[start:end])) for start, end in pairwise(starts)]

    def _block(self, source: str, sources: Sequence[Source] = ()) -> Text:
        plain = Text(source.strip("\n"))
        if _JSON.match(source) or source.startswith("+ "):  # As in a diff, where a bullet would hide the sign.
            return plain
        labelled = {unquote(each.url) for each in sources}
        markdown = Markdown("", code_theme="ansi_dark")
        markdown.parsed = _PARSER.parse(source)
        if any(_has_bare_backslash(token.content) for token in markdown.parsed if token.type == "inline"):
            return plain
        for token in markdown.parsed:
            token.children = token.children and list(_inline(token, labelled))
        lines = self._console.render_lines(markdown, pad=False)
        texts = [Text.assemble(*((part.text, part.style or "") for part in line)) for line in lines]
        for text in texts:
            text.rstrip()
        filled = [number for number, text in enumerate(texts) if text] or [0]
        rendered = Text("\n").join(texts[filled[0] : filled[-1] + 1])
        # Markdown drops a row's spare cells and renumbers lists, and Rich cuts what does not fit a column.
        kept = "".join([rendered.plain, *_unseen(markdown.parsed, labelled)])
        return plain if _letters(html.unescape(source)) - _letters(kept) else rendered


def _has_bare_backslash(line: str) -> bool:
    """As a Windows path or a regular expression has. Its other backslashes are then no escapes either."""
    return bool(re.search(r"\\[^\W_]", _CODE_OR_ESCAPED_BACKSLASH.sub("", line)))


def _inline(line: Token, labelled: set[str]) -> Iterator[Token]:
    address, literal = "", _NO_EMPHASIS.search(line.content)
    for token in line.children or ():
        token.content = printable(token.content)  # An entity may have stood for a control character.
        if token.type == "softbreak":
            token.type = "hardbreak"
        elif token.tag in ("em", "strong") and literal:
            token = _text(token.markup)
        elif token.type == "link_open":
            address = str(token.attrs["href"])
        yield token
        if token.type == "link_close" and token.markup != "autolink" and unquote(address) not in labelled:
            yield _text(f" ({address})")


def _text(content: str) -> Token:
    return Token("text", "", 0, content=content)


def _unseen(tokens: Sequence[Token], labelled: set[str]) -> Iterator[str]:
    """What is meant to be left out: the language of code, and the addresses of sources."""
    for token in tokens:
        if token.type == "fence" and _LANGUAGE.fullmatch(token.info):
            yield token.info
        addresses = (str(child.attrs.get("href", "")) for child in token.children or ())
        yield from (address for address in addresses if unquote(address) in labelled)


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, text))
