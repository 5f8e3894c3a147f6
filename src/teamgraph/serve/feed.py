"""What a live run says that the store does not keep: pieces of text, and the news that there is more to read."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from teamgraph.runs.background import soon_on
from teamgraph.runs.events import Event
from teamgraph.store.engine import Engine, Json

_POLL_SECONDS = 0.25
# News can be lost, as when a worker dies between a write and its announcement.
_ANNOUNCED_POLL_SECONDS = 2


class Feed:
    def __init__(self, patience: float = _POLL_SECONDS) -> None:
        self.patience = patience
        """How long a reader that hears nothing waits before it looks in the store."""
        self.pieces: list[Event] = []
        self.seq = 0
        """Of the latest event, which may not be stored yet."""
        self.closed = False
        self.changed, self.stopped = asyncio.Event(), asyncio.Event()
        """Each is set once, and then replaced."""
        self._loop = asyncio.get_running_loop()

    def add(self, event: Event) -> None:
        """Safe from a tool's thread."""
        if event.number:
            self.pieces.append(event)
        self.seq = event.seq
        soon_on(self._loop, self.wake)

    def wake(self, *, stopped: bool = False) -> None:
        self.changed.set()
        self.changed = asyncio.Event()
        if stopped:
            self.stopped.set()
            self.stopped = asyncio.Event()

    def close(self) -> None:
        self.closed = True
        self.wake(stopped=True)


class Watch:
    """Feeds for runs that may be at work in another process, for as long as somebody here reads them."""

    def __init__(self, engine: Engine, local: Mapping[str, Feed]) -> None:
        self._engine, self._local = engine, local
        self._feeds: dict[str, Feed] = {}
        self._readers: Counter[str] = Counter()
        self._loop = asyncio.get_running_loop()

    def listening(self) -> AbstractContextManager[object]:
        return self._engine.listening(partial(soon_on, self._loop, self._pass_on))

    @contextmanager
    def feed_of(self, run: str) -> Iterator[Feed]:
        patience = _ANNOUNCED_POLL_SECONDS if self._engine.networked else _POLL_SECONDS
        self._readers[run] += 1
        try:
            yield self._feeds.setdefault(run, Feed(patience))
        finally:
            self._readers[run] -= 1
            if not self._readers[run]:
                del self._readers[run], self._feeds[run]

    def close(self) -> None:
        for feed in self._feeds.values():
            feed.close()

    def _pass_on(self, news: list[Json]) -> None:
        for each in news:
            if local := self._local.get(each["run"]):
                local.wake()
            # A worker that was frozen may wake with old news.
            if (feed := self._feeds.get(each["run"])) and each["seq"] >= feed.seq:
                feed.pieces += [Event.from_dict(each["run"], piece) for piece in each["pieces"]]
                feed.seq = each["seq"]
                feed.wake(stopped=each["stopped"])
