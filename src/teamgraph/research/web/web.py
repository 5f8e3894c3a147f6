"""The web as a source."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from httpx2 import AsyncBaseTransport, AsyncHTTPTransport

from teamgraph.documents import Passage
from teamgraph.errors import UsageError
from teamgraph.research.excerpts import Excerpt
from teamgraph.research.web.addresses import Resolver, system_resolver
from teamgraph.research.web.errors import WebError, brief
from teamgraph.research.web.fetching import Fetcher
from teamgraph.research.web.pages import Pages
from teamgraph.research.web.reading import read
from teamgraph.research.web.searching import MOST_RESULTS, Search, addresses_for, keyless_search
from teamgraph.runs.background import in_thread, wait_for

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

_LONGEST_QUERY = 400


class _Results(NamedTuple):
    pages: Pages
    failures: list[str]


class Web:
    """Searches the web and reads public pages. Queries and addresses leave the machine.

    `search` takes a query and gives addresses, best first; the default needs the "web" extra. The first `pages` of
    them are read. `max_bytes` limits each page, and `seconds` the search and then each page. A tool gives at most
    `passages`. `resolve` gives a host's IP addresses, and `transport` makes what connects to one.
    """

    def __init__(
        self,
        search: Search | None = None,
        *,
        pages: int = 5,
        passages: int = 6,
        max_bytes: int = 10_000_000,
        seconds: float = 20,
        resolve: Resolver = system_resolver,
        transport: Callable[[], AsyncBaseTransport] = AsyncHTTPTransport,
    ) -> None:
        if search is not None and not callable(search):
            raise UsageError(f"search must be a function from a query to a list of addresses, not {search!r}.")
        for name, limit in {"pages": pages, "passages": passages, "max_bytes": max_bytes, "seconds": seconds}.items():
            if not 0 < limit < math.inf:
                raise UsageError(f"{name} must be a finite number above 0, not {limit}.")
        if pages > MOST_RESULTS:
            raise UsageError(f"pages can be at most {MOST_RESULTS}, not {pages}.")
        self._search = search or keyless_search()
        self._fetcher = Fetcher(max_bytes, resolve, transport)
        self._pages, self._passages, self._seconds = pages, passages, seconds

    def as_tools(self) -> list[BaseTool]:
        """`search_web` and `read_page`. The model reads the passages; the artifact carries them to `Citations`."""
        from teamgraph.research.web.tools import passage_tool

        async def search_web(query: str) -> tuple[list[Passage], list[str]]:
            """Search the web by keywords, and get the most relevant passages of the top pages."""
            pages, failures = await self._results(query)
            found = await in_thread(pages.search, query[:_LONGEST_QUERY], self._passages)
            return found, failures if found else ["Nothing found on the web. Try other words.", *failures]

        async def read_page(url: str, query: str = "") -> tuple[list[Passage], list[str]]:
            """Read a public web page or PDF: its passages that best match the query, or with no query, its start."""
            page = await self._read(url)
            if found := await in_thread(lambda: Pages(page).search(query[:_LONGEST_QUERY], self._passages)):
                return found, []
            start = page[: self._passages]
            notes = ["Nothing on the page matches the query, so this is its start."] if query.strip() else []
            if len(start) < len(page):
                notes.append(f"These are the first {len(start)} passages of {len(page)}. A query finds the others.")
            return start, notes

        return [passage_tool(search_web), passage_tool(read_page)]

    def select(self, question: str) -> list[Excerpt]:
        """Runs of sentences from the top pages that answer the question; none when they do not say.

        Raises `WebError` when the search fails, or finds only pages that cannot be read.
        """
        from teamgraph.research.selection import select

        pages = wait_for(self._results(question)).pages
        return select(pages, question) if pages.passages(limit=1) else []

    async def _results(self, query: str) -> _Results:
        if not (query := " ".join(query.split())[:_LONGEST_QUERY]):
            raise WebError("The query is empty. Give some words to search for.")
        try:
            addresses = await asyncio.wait_for(addresses_for(query, self._search), self._seconds)
        except TimeoutError as error:
            raise WebError(f"The search took more than {self._seconds:g} seconds.") from error
        outcomes = await asyncio.gather(*map(self._read, addresses[: self._pages]), return_exceptions=True)
        passages: list[Passage] = []
        failures: list[str] = []
        for outcome in outcomes:
            if isinstance(outcome, WebError):
                failures.append(str(outcome))
            elif isinstance(outcome, BaseException):
                raise outcome
            else:
                passages += outcome
        if failures and not passages:
            raise WebError(" ".join(["The search found only pages that could not be read.", *failures]))
        return _Results(await in_thread(Pages, passages), failures)

    async def _read(self, address: str) -> list[Passage]:
        deadline = time.monotonic() + self._seconds
        try:
            async with asyncio.timeout(self._seconds):
                return await in_thread(read, await self._fetcher.fetch(address), deadline)
        except (WebError, TimeoutError) as error:
            cause = error if isinstance(error, WebError) else f"it took more than {self._seconds:g} seconds"
            raise WebError(f"{brief(address)} was not read: {cause}.") from error


def web_tools(search: Search | None = None) -> list[BaseTool]:
    """Short for `Web(search).as_tools()`."""
    return Web(search).as_tools()
