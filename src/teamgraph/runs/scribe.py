"""Writes a live run to its store."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from teamgraph.runs.events import Event, Log
from teamgraph.store import queries
from teamgraph.store.database import Database
from teamgraph.store.engine import Json
from teamgraph.store.queries import RunRow


class Scribe:
    def __init__(self, database: Database, row: RunRow, log: Log) -> None:
        self.stored = len(log.events)
        self.taken: Sequence[str] = ()
        """Orders to drop with the next save."""
        self._database, self._row, self._log = database, row, log
        self._due = False
        # Another server may be streaming a run that one has accepted.
        self._relays = database.engine.networked and row.owner is not None
        self._pieces: deque[Event] = deque()

    def hear(self, event: Event) -> None:
        """A listener that stores events in the background."""
        if event.number and self._relays:
            self._pieces.append(event)
        if not self._due and (self._pieces or self.stored < len(self._log.events)):
            self._due = True
            self._database.soon(self._store_events)

    async def flush(self) -> None:
        await self._database.call(self._store_events)

    async def save(self, state: list[Any] | None = None) -> None:
        def save() -> None:
            events, pieces = self._unwritten()
            queries.save_run(self._database, self._row, events, state, self.taken, pieces)
            self.stored += len(events)
            self.taken = ()

        await self._database.call(save)

    def _store_events(self) -> None:
        self._due = False
        events, pieces = self._unwritten()
        queries.add_events(self._database, self._row.id, events, pieces)
        self.stored += len(events)

    def _unwritten(self) -> tuple[list[Json], list[Json]]:
        # The pieces first, so that none is later than the events.
        pieces = [self._pieces.popleft() for _ in range(len(self._pieces))]
        events = [event.to_dict() for event in self._log.events[self.stored :]]
        return events, [piece.to_dict() | {"number": piece.number} for piece in pieces]
