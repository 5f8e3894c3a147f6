"""HTML: the text that a reader sees, without the navigation around it."""

from collections.abc import Iterator
from itertools import count, groupby

from selectolax.lexbor import LexborHTMLParser, LexborNode

from teamgraph.documents.chunks import Block, Heading, Kind
from teamgraph.documents.readers import UnreadableError
from teamgraph.documents.readers.text import decode

_BOILERPLATE = """
    template, svg, iframe, button, select, nav, body > header:not(:has(h1)), footer,
    [hidden], [aria-hidden=true], [role=navigation], [role=search], [role=contentinfo], [role=complementary],
    .headerlink, .toctree-wrapper, .indextable, .breadcrumb, .breadcrumbs, div.footer, div#footer,
    .navheader, .navfooter, .docnav, .nav-panel, div.toc, .indexdiv, div.sidebar:not(:has(.titlepage))
"""
# The title of a box starts no section: what follows the box is not part of it.
_BOX_TITLES = ":is(aside, .note, .tip, .warning, .caution, .important, .admonition) > :is(h3, h4, h5, h6)"
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CONTAINERS = frozenset({
    "address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl", "dt",
    "fieldset", "figcaption", "figure", "form", "header", "hr", "li", "main", "ol", "p", "pre", "section",
    "summary", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul", *_HEADINGS,
})  # fmt: skip
_ANY_CONTAINER = ", ".join(_CONTAINERS)
_STRUCTURE = ", ".join([*_HEADINGS, "pre", "table", "ul", "ol", "dl"])
_TERM_LEVEL = 7


def read(data: bytes) -> Iterator[Block | Heading]:
    page = LexborHTMLParser(decode(data))
    if (title := page.css_first("head > title")) and not page.css_first("h1"):
        yield Heading(title.text(), 0)
    page.strip_tags(["script", "style", "noscript"])
    if not (page.body and page.body.text().strip()):
        raise UnreadableError("it has no text; if scripts fill the page, print it to PDF")
    # Innermost first, so that no node is touched after its parent has gone.
    for node in reversed(page.css(_BOILERPLATE)):
        node.decompose(recursive=False)
    for node in page.css("br"):
        node.replace_with("\n")
    if main := page.css_first("main, [role=main]") or page.body:
        yield from _Walk({node.mem_id for node in page.css(_BOX_TITLES)}).children(main, _TERM_LEVEL)


class _Walk:
    def __init__(self, captions: set[int]) -> None:
        self._captions, self._numbers = captions, count(1)

    def children(self, parent: LexborNode, term_level: int) -> Iterator[Block | Heading]:
        inline: list[LexborNode] = []
        for node in parent.iter(include_text=True):
            if node.tag in _CONTAINERS or (node.is_element_node and node.css_first(_ANY_CONTAINER)):
                yield from self._text(inline, "prose")
                inline = []
                yield from self._element(node, term_level)
            elif not node.is_comment_node:
                inline.append(node)
        yield from self._text(inline, "prose")

    def _element(self, node: LexborNode, term_level: int) -> Iterator[Block | Heading]:
        tag = "p" if node.mem_id in self._captions else node.tag
        if tag in _HEADINGS:
            yield Heading(node.text(), _HEADINGS[tag], _anchor(node))
        elif tag == "dl" and any(child.tag == "dt" and child.id for child in node.iter()):
            yield from self._entries(node, term_level + 1)
        elif tag == "pre":
            if code := node.text().strip("\n").rstrip():
                yield Block(code, next(self._numbers), "code")
        elif tag == "tr" and not node.css_first(_STRUCTURE):
            yield from self._text(list(node.iter()), "row")
        elif tag == "li" and not node.css_first(_STRUCTURE):
            yield from self._text([node], "item")
        elif tag == "p":
            yield from self._text([node], "prose")
        else:
            yield from self.children(node, term_level)

    def _entries(self, glossary: LexborNode, level: int) -> Iterator[Block | Heading]:
        """An entry of a reference or glossary, which can be linked to, is a section in all but name."""
        for are_terms, run in groupby(glossary.iter(), lambda node: node.tag == "dt"):
            nodes = list(run)
            if are_terms:  # Several in a row share one definition.
                yield Heading("; ".join(term.text().strip() for term in nodes), level, nodes[0].id or "")
            else:
                for definition in nodes:
                    yield from self.children(definition, level)
        yield Heading("", level)  # What follows belongs to the enclosing section again.

    def _text(self, nodes: list[LexborNode], kind: Kind) -> Iterator[Block]:
        text = " ".join((" | " if kind == "row" else "").join(node.text() for node in nodes).split())
        if text.strip("| ") and not _only_links(nodes, text):
            yield Block(text, next(self._numbers), kind, "\n\n" if kind == "prose" else "\n")


def _only_links(nodes: list[LexborNode], text: str) -> bool:
    """Menus, tables of contents and indexes that are not marked as such. An address spelt out is none of these."""
    if text.startswith(("http://", "https://")):
        return False
    linked = "".join(link.text() for node in nodes if node.is_element_node for link in node.css("a[href]"))
    return bool(linked) and sum(map(str.isalnum, linked)) >= 0.9 * sum(map(str.isalnum, text))


def _anchor(heading: LexborNode) -> str:
    """Its own, or that of a wrapper which starts with it."""
    if not heading.id and (mark := heading.css_first("a[id], a[name]")):
        return mark.id or mark.attributes.get("name") or ""
    node = heading
    while not node.id and (parent := node.parent) and parent.tag != "body":
        if parent.tag != "section" and _follows_text(node):
            break
        node = parent
    return node.id or ""


def _follows_text(node: LexborNode) -> bool:
    while previous := node.prev:
        if (node := previous).text().strip():
            return True
    return False
