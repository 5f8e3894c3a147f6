"""A run's events for one reader, from any point, with no gap and no repeat.

Events are read from the store, never from the live run: one that was sent before it was stored could be lost in a
crash, and its number given to another.
"""

import asyncio
import time
from bisect import bisect_left
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from teamgraph.runs.events import Event
from teamgraph.serve.feed import Feed
from teamgraph.serve.ledger import MOVING
from teamgraph.serve.service import Service
from teamgraph.store.queries import RunRow

CURSOR = r"^([0-9]{1,15}(\.[0-9]{1,15}\.[0-9]{1,15})?)?$"
_QUIET_SECONDS = 10
# Another process cannot wake a reader.
_POLL_SECONDS = 0.25


@dataclass
class Cursor:
    seq: int = 0
    pieces: int = 0
    """How many pieces have followed that event."""
    answered: int = 0
    """How many characters of the answer have been sent."""

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        return cls(*map(int, text.split("."))) if text else cls()

    def __str__(self) -> str:
        return f"{self.seq}.{self.pieces}.{self.answered}" if self.pieces or self.answered else str(self.seq)

    def past(self, event: Event) -> tuple[str, Event]:
        if event.kind in ("text", "answer"):
            self.pieces += 1
            self.answered += len(event.text) if event.kind == "answer" else 0
        else:
            self.seq, self.pieces = event.seq, 0
            if event.kind in ("run_start", "run_end"):
                self.answered = 0
        return str(self), event


async def follow(service: Service, run: str, cursor: Cursor) -> AsyncIterator[list[tuple[str, Event]]]:
    """Batches of events with their ids, until the run or the server stops. An empty one says that all is quiet."""
    feed: Feed | None = None
    heard, stale = time.monotonic(), True
    while True:
        feed = service.dispatcher.feeds.get(run) or feed
        changed = feed.changed if feed else asyncio.Event()
        last = service.stopped
        batch: list[tuple[str, Event]] = []
        if stale or not feed or feed.seq > cursor.seq or feed.ended.is_set():
            row, events = await service.ledger.database.call(service.ledger.news, run, cursor.seq)
            last |= row.status not in MOVING
            for event in events:
                batch += _pieces(feed, cursor)
                batch += map(cursor.past, [*_rest_of_answer(row, event, cursor), event])
        batch += _pieces(feed, cursor)
        if batch or time.monotonic() - heard > _QUIET_SECONDS:
            heard = time.monotonic()
            yield batch
        if last:
            return
        in_step = feed and feed.seq == cursor.seq > 0 and not feed.ended.is_set()
        with suppress(TimeoutError):
            async with asyncio.timeout(_QUIET_SECONDS if in_step else _POLL_SECONDS):
                await changed.wait()
        stale = not changed.is_set()


def _pieces(feed: Feed | None, cursor: Cursor) -> Iterator[tuple[str, Event]]:
    """A piece has the number of the event before it."""
    pieces: Sequence[Event] = feed.pieces if feed else ()
    at = bisect_left(pieces, cursor.seq, key=lambda piece: piece.seq) + cursor.pieces
    while at < len(pieces) and pieces[at].seq == cursor.seq:
        yield cursor.past(pieces[at])
        at += 1


def _rest_of_answer(row: RunRow, event: Event, cursor: Cursor) -> list[Event]:
    """For a reader that came late, or whose run was at work in another process."""
    if event.kind != "run_end" or event.data["status"] != "done" or row.turn is None:
        return []
    rest = row.turn["messages"][-1]["content"][cursor.answered :]
    return [replace(event, seq=cursor.seq, kind="answer", data={"text": rest})] if rest else []
