"""A run's events for one reader, from any point, with no gap and no repeat.

Events are read from the store, never from the live run: one that was sent before it was stored could be lost in a
crash, and its number given to another.
"""

import asyncio
import time
from bisect import bisect_right
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from teamgraph.runs.events import Event
from teamgraph.serve.feed import Feed
from teamgraph.serve.ledger import MOVING
from teamgraph.serve.service import Service
from teamgraph.store.queries import RunRow

CURSOR = r"^([0-9]{1,15}(\.[0-9]{1,15}\.[0-9]{1,15})?)?$"
_QUIET_SECONDS = 10


@dataclass
class Cursor:
    seq: int = 0
    piece: int = 0
    """The number of the last piece that has followed that event."""
    answered: int = 0
    """How many characters of the answer have been sent."""

    @classmethod
    def parse(cls, text: str) -> Cursor:
        return cls(*map(int, text.split("."))) if text else cls()

    def __str__(self) -> str:
        return f"{self.seq}.{self.piece}.{self.answered}" if self.piece or self.answered else str(self.seq)

    def past(self, event: Event) -> tuple[str, Event]:
        if event.kind in ("text", "answer"):
            self.piece = max(self.piece, event.number)
            self.answered += len(event.text) if event.kind == "answer" else 0
        else:
            self.seq, self.piece = event.seq, 0
            if event.kind in ("run_start", "run_end"):
                self.answered = 0
        return str(self), event


async def follow(service: Service, run: str, cursor: Cursor) -> AsyncIterator[list[tuple[str, Event]]]:
    """Batches of events with their ids, until the run or the server stops. An empty one says that all is quiet."""
    with service.watch.feed_of(run) as elsewhere:
        feed, heard, stale = elsewhere, time.monotonic(), True
        while True:
            feed = service.dispatcher.feeds.get(run) or (elsewhere if feed.closed and stale else feed)
            changed, last = feed.changed, service.stopped
            batch: list[tuple[str, Event]] = []
            if stale or feed.closed or feed.seq > cursor.seq:
                row, events = await service.ledger.database.call(service.ledger.news, run, cursor.seq)
                # Reading ahead of the news would pass over the pieces that are on their way.
                due = [event for event in events if stale or feed.closed or event.seq <= feed.seq]
                last |= row.status not in MOVING and len(due) == len(events)
                for event in due:
                    batch += _pieces(feed, cursor)
                    batch += map(cursor.past, [*_rest_of_answer(row, event, cursor), event])
            batch += _pieces(feed, cursor)
            if batch or time.monotonic() - heard > _QUIET_SECONDS:
                heard = time.monotonic()
                yield batch
            if last:
                return
            in_step = feed is not elsewhere and feed.seq == cursor.seq > 0 and not feed.closed
            with suppress(TimeoutError):
                async with asyncio.timeout(_QUIET_SECONDS if in_step else feed.patience):
                    await changed.wait()
            stale = not changed.is_set()


def _pieces(feed: Feed, cursor: Cursor) -> Iterator[tuple[str, Event]]:
    """A piece has the `seq` of the event before it."""
    at = bisect_right(feed.pieces, (cursor.seq, cursor.piece), key=lambda piece: (piece.seq, piece.number))
    while at < len(feed.pieces) and (piece := feed.pieces[at]).seq == cursor.seq:
        # After a part of the answer that this server never heard, the rest waits for the run's end.
        if piece.kind == "text" or piece.data["at"] == cursor.answered:
            yield cursor.past(piece)
        at += 1


def _rest_of_answer(row: RunRow, event: Event, cursor: Cursor) -> list[Event]:
    """For a reader that came late, or whose run was at work in another process."""
    if event.kind != "run_end" or event.data["status"] != "done" or row.turn is None:
        return []
    rest = row.turn["messages"][-1]["content"][cursor.answered :]
    return [replace(event, seq=cursor.seq, kind="answer", data={"text": rest, "at": cursor.answered})] if rest else []
