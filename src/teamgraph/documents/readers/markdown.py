"""Markdown, quoted as its source."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from teamgraph.documents.chunks import Block, Heading, Kind
from teamgraph.documents.readers.text import Lines, decode

# Only headings need their inline markup parsed.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
_INLINE = MarkdownIt("commonmark")
_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:)(?:.*\n){1,100}?---$", re.MULTILINE)
_KINDS: dict[str, Kind] = {
    "paragraph_open": "prose",
    "html_block": "prose",
    "fence": "code",
    "code_block": "code",
    "tr_open": "row",
}


def read(data: bytes) -> Iterator[Block | Heading]:
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), decode(data))
    source = Lines(text)
    tokens = _BLOCKS.parse(text)
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            yield Heading(_plain(tokens[position + 1].content), int(token.tag[1]))
        elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            continue
        elif token.map and (kind := _KINDS.get(token.type)):
            # The rule under a table's header belongs with the header.
            rule = tokens[position - 1].type == "thead_open"
            yield source.block(token.map[0], token.map[1] + rule, kind)


def _plain(title: str) -> str:
    if not re.search(r"[*_`\[<&\\]", title):
        return title
    pieces = _INLINE.parseInline(title)[0].children or []
    return "".join(piece.content for piece in pieces if piece.type in ("text", "code_inline"))
