"""News of runs between processes, by NOTIFY. It has no replay, so it only ever hastens what the tables say."""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from psycopg import sql

from teamgraph.errors import StoreError
from teamgraph.store.engine import Json
from teamgraph.store.postgres.connections import Connections

_PAYLOAD_BYTES = 7900
_GATHERING_SECONDS = 0.03
_MOST_WAITING = 10_000
# The place of each part keeps equal parts from being folded into one.
_NOTIFY = """
    SELECT pg_notify(%s, place || ' ' || %s || ' ' || part)
    FROM unnest(%s::text[]) WITH ORDINALITY AS parts (part, place)
"""


class Announcer:
    """Sends all runs' news together, and apart from their writes: transactions that notify commit one at a time."""

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._waiting: deque[Json] = deque(maxlen=_MOST_WAITING)
        self._woken, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="teamgraph-news", daemon=True)
        self._thread.start()

    def add(self, news: Json) -> None:
        self._waiting.append(news)
        self._woken.set()

    def close(self) -> None:
        self._closed.set()
        self._woken.set()
        self._thread.join(1)

    def _work(self) -> None:
        while self._waiting or not self._closed.is_set():
            self._woken.wait(0 if self._closed.is_set() else None)
            self._woken.clear()
            if news := [self._waiting.popleft() for _ in range(len(self._waiting))]:
                self._send(json.dumps(news, separators=(",", ":")))
            self._closed.wait(_GATHERING_SECONDS)

    def _send(self, text: str) -> None:
        parts = [text[at : at + _PAYLOAD_BYTES] for at in range(0, len(text), _PAYLOAD_BYTES)]
        values = (self._connections.schema, str(len(parts)), parts)
        with suppress(StoreError):
            self._connections.run(lambda connection: connection.execute(_NOTIFY, values))


@contextmanager
def listening(connections: Connections, hear: Callable[[list[Json]], None]) -> Iterator[None]:
    closed, ready = threading.Event(), threading.Event()

    def listen() -> None:
        while not closed.is_set():
            with suppress(StoreError, ValueError), connections.separate() as connection:
                connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(connections.schema)))
                ready.set()
                parts: list[str] = []
                while not closed.is_set():
                    # One transaction's notifications arrive together and in order.
                    for notification in connection.notifies(timeout=1):
                        place, count, part = notification.payload.split(" ", 2)
                        parts = [*parts, part] if place != "1" else [part]
                        if place == count:
                            hear(json.loads("".join(parts)))
            closed.wait(0.5)

    threading.Thread(target=listen, name="teamgraph-listener", daemon=True).start()
    ready.wait(1)
    try:
        yield
    finally:
        closed.set()
