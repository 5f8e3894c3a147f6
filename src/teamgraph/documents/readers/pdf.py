"""PDF: the text layer page by page, under the headings of its bookmarks."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

from pypdfium2 import PdfDocument, PdfiumError  # type: ignore[import-untyped]

from teamgraph.documents.chunks import Block, Heading
from teamgraph.documents.readers import UnreadableError

_PDFIUM = threading.Lock()  # The library must not be entered by two threads, even for different files.
_LINE_END_HYPHEN = re.compile("[\x02\ufffe]")


def read(data: bytes) -> list[Block | Heading]:
    try:
        with _PDFIUM, closing(PdfDocument(data)) as document:
            parts = list(_parts(document))
    except PdfiumError as error:
        if "password" in str(error):
            raise UnreadableError("it has a password; save a copy without one") from error
        raise
    if not any(isinstance(part, Block) for part in parts):
        raise UnreadableError("it has no text layer; if it is a scan, run it through OCR first")
    return parts


def _parts(document: PdfDocument) -> Iterator[Block | Heading]:
    bookmarks = defaultdict(list)
    for bookmark in document.get_toc():
        if target := bookmark.get_dest():
            bookmarks[target.get_index()].append(Heading(bookmark.get_title(), bookmark.level))
    for index in range(len(document)):
        with closing(document[index]) as page:
            text = page.get_textpage().get_text_range()
        text = _LINE_END_HYPHEN.sub("", text).replace("\r\n", "\n")
        for heading in bookmarks[index]:
            # The section starts at the line that holds its title, after any number; else with the page.
            title = r"\s*".join(map(re.escape, heading.text.split()))
            if found := re.search(rf"^[\d. ]*{title} *$", text, re.MULTILINE):
                yield from _block(text[: found.start()], index)
                text = text[found.end() :]
            yield heading
        yield from _block(text, index)


def _block(text: str, page_index: int) -> list[Block]:
    return [Block(text.strip(), page_index + 1)] if text.strip() else []
