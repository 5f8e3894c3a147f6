"""From a query to the addresses of pages."""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from itertools import islice

from teamgraph.errors import UsageError
from teamgraph.redaction import redacted
from teamgraph.research.web.errors import WebError, brief
from teamgraph.runs.background import in_thread

Search = Callable[[str], Iterable[str] | Awaitable[Iterable[str]]]
"""Takes a query, and gives addresses, best first."""

MOST_RESULTS = 20


def keyless_search() -> Search:
    try:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException
    except ImportError as error:
        raise UsageError(
            'Web search needs the "web" extra. Install it with: pip install ".[web]". '
            "Or pass your own function: Web(search=...)."
        ) from error

    def search(query: str) -> list[str]:
        try:
            return [result["href"] for result in DDGS().text(query)]
        except DDGSException as error:
            if str(error) == "No results found.":  # The library has no other way to say so.
                return []
            raise

    return search


async def addresses_for(query: str, search: Search) -> list[str]:
    """Each page once, in the search's order."""
    try:
        results = await in_thread(search, query)
        if inspect.isawaitable(results):
            results = await results
        # A generator does its work only now.
        found: list[str] = [] if isinstance(results, str) else await in_thread(list, islice(results, MOST_RESULTS))
    except Exception as error:
        # An error from a search service may quote the key that it was sent.
        raise WebError(f"The search failed: {brief(redacted(f'{type(error).__name__}: {error}'))}") from error
    if isinstance(results, str) or not all(isinstance(address, str) for address in found):
        raise UsageError(f"The search function must return a list of addresses, as strings, not {brief(results)}.")
    return list(dict.fromkeys(address.partition("#")[0] for address in found))
