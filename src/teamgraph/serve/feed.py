"""What a live run says that the store does not keep: pieces of text, and the news that there is more to read."""

import asyncio
from contextlib import suppress

from teamgraph.runs.events import Event


class Feed:
    def __init__(self) -> None:
        self.pieces: list[Event] = []
        self.seq = 0
        """Of the latest event, which may not be stored yet."""
        self.ended = asyncio.Event()
        self.changed = asyncio.Event()
        """Set once, and then replaced."""
        self._loop = asyncio.get_running_loop()

    def add(self, event: Event) -> None:
        """Safe from a tool's thread."""
        if event.kind in ("text", "answer"):
            self.pieces.append(event)
        self.seq = event.seq
        with suppress(RuntimeError):  # That thread can outlive the loop.
            self._loop.call_soon_threadsafe(self.wake)

    def wake(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()

    def close(self) -> None:
        self.ended.set()
        self.wake()
