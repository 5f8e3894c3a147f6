"""A searchable file or folder."""

import os
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamgraph.documents.index import Index
from teamgraph.documents.listing import Listing, list_documents
from teamgraph.documents.markers import cited_text
from teamgraph.documents.passage import Passage
from teamgraph.documents.readers import READERS
from teamgraph.documents.updating import update
from teamgraph.documents.words import terms
from teamgraph.errors import UsageError

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

MAX_QUERY_CHARACTERS = 10_000
MAX_QUERY_TERMS = 100

# A folder with no more entries than this is checked before every search.
_SMALL_FOLDER = 500
# These match nearly every passage, which is slow, or are rare in documents yet say nothing of the topic.
_QUESTION_WORDS = frozenset(
    terms("a an and are as at be by can did do does for from how i in is it of on or that the to was were")
    + terms("what when where which who whom why with")
)
_HOW_TO_CITE = (
    "Each passage comes under a marker in square brackets. "
    "Copy that marker, unchanged, after every fact that you take from the passage."
)


class Documents:
    """A file or folder of Markdown, text, reStructuredText, HTML, PDF, DOCX and CSV.

    It is indexed when made. The index is cached, and only files that changed are read again.
    """

    path: Path
    skipped: dict[str, str]
    """The files that could not be read, each with the cause."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not os.fspath(path):
            raise UsageError("The path to the documents is empty. Pass a file or a folder.")
        self.path = Path(os.path.realpath(Path(path).expanduser()))
        self._folder = self.path if self.path.is_dir() else self.path.parent
        self._lock = threading.RLock()
        self._index: Index
        self._problems: dict[str, str] = {}
        self._indexed: dict[str, str] | None = None
        self._next_check = 0.0
        self.refresh()

    def __repr__(self) -> str:
        return f"Documents({str(self.path)!r})"

    def refresh(self) -> None:
        """Bring the index up to date now. Searching does so too: in a large folder, every few seconds."""
        with self._lock:
            started = time.monotonic()
            listing = list_documents(self.path)
            pause = 0 if listing.entries <= _SMALL_FOLDER else max(2, 20 * (time.monotonic() - started))
            if self._indexed is None:
                self._index = Index(self.path, self._folder)
            if listing.stamps != self._indexed or not all(listing.stamps.values()):
                update(self._index, self._folder, listing)
                self._indexed, self._problems = listing.stamps, self._index.problems()
            self.skipped = dict(sorted((listing.skipped | self._problems).items()))
            if not self._index.size():
                raise UsageError(self._why_empty(listing))
            self._next_check = time.monotonic() + pause

    def search(self, query: str, k: int = 5) -> list[Passage]:
        """The `k` passages that best match the query, best first. The query is words, never syntax."""
        if k < 1:
            raise UsageError(f"k is the number of passages to find, so it must be at least 1, not {k}.")
        words = list(dict.fromkeys(terms(query[:MAX_QUERY_CHARACTERS])))
        words = [word for word in words if word not in _QUESTION_WORDS] or words
        with self._lock:
            if time.monotonic() >= self._next_check:
                self.refresh()
            if len(words) > MAX_QUERY_TERMS:
                absent = self._index.rarity("")
                present = [word for word in words if self._index.rarity(word) < absent]
                words = sorted(present, key=self._index.rarity)[-MAX_QUERY_TERMS:]
            return self._index.search(words, min(k, 2**31)) if words else []

    def rarity(self, terms: Iterable[str]) -> dict[str, float]:
        """The inverse document frequency of each of these `terms()`: above 0, and highest if it is absent."""
        with self._lock:
            return {term: self._index.rarity(term) for term in terms}

    def passages(self, path: str | None = None, *, limit: int | None = None) -> list[Passage]:
        """The passages of one file, or of all, in reading order."""
        with self._lock:
            if time.monotonic() >= self._next_check:
                self.refresh()
            return self._index.passages(path, limit)

    def as_tool(self, *, name: str = "search_documents", description: str | None = None, k: int = 5) -> BaseTool:
        """A LangChain tool. The model reads the best `k` passages; the artifact carries them to `Citations`."""
        from langchain_core.tools import StructuredTool

        def search(query: str) -> tuple[str, dict[str, Any]]:
            found = self.search(query, k)
            content = cited_text(found) or "Nothing found in the documents. Try other words."
            return content, {"passages": [passage.to_dict() for passage in found]}

        return StructuredTool.from_function(
            search,
            name=name,
            description=f"{description or 'Search the documents by keywords.'} {_HOW_TO_CITE}",
            response_format="content_and_artifact",
        )

    def _why_empty(self, listing: Listing) -> str:
        causes = [f"{path}: {cause}" for path, cause in list(self.skipped.items())[:3]]
        if len(self.skipped) > 3:
            causes.append(f"{len(self.skipped) - 3} more could not be read")
        if len(listing.stamps) > len(self._problems):
            causes.append("Pages that hold only links are passed over")
        if listing.left_out:
            counts = ", ".join(f"{count} {cause}" for cause, count in listing.left_out.items())
            causes.append(f"Left out: {counts}")
        return (
            f"There is nothing to search in {self.path}. {'. '.join(causes) or 'The folder is empty'}. "
            f"Kinds of file that are read: {', '.join(READERS)}."
        )
