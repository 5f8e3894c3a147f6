"""An open store: its queries, which run off the event loop, and the holding of its threads."""

import asyncio
import atexit
import json
import os
import threading
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamgraph.errors import StoreError
from teamgraph.store.engine import Claim, Engine, Session, Statement
from teamgraph.store.lines import Lines
from teamgraph.store.location import Location, located
from teamgraph.store.schema import damaged
from teamgraph.store.sqlite.engine import Sqlite
from teamgraph.store.writer import Writer

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver


_POLL_SECONDS = 0.03
_NETWORK_POLL_SECONDS = 0.2


class Database:
    """With no engine it lives in memory. Holding a thread gives a copy, through which the holder must write."""

    def __init__(self, engine: Engine | None = None) -> None:
        self.engine = engine or Sqlite(None)
        self.name = self.engine.name
        self.in_memory = engine is None
        self.users = 0
        self.stoppers: dict[str, list[Callable[[], None]]] = {}
        """What stops each run that is live in this process."""
        self.polled = 0.0
        """When it was last asked whether another process has cancelled one of them."""
        self.unnamed: OrderedDict[str, None] = OrderedDict()
        """Finished threads in memory that nobody named, oldest first."""
        self.confirm_hold: Callable[[], None] = lambda: None
        """Raises if the thread that this copy holds has passed to another process."""
        self._session: Session = self.engine
        self._lines = Lines()
        self._writers = [Writer(self.engine.sync) for _ in range(self.engine.lanes)]

    def close(self) -> None:
        for writer in self._writers:
            writer.close()
        self.engine.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.engine.rows(query, values)

    def write(self, *statements: Statement) -> None:
        self._session.write([statement for statement in statements if statement[1]])
        self._settle()

    def decoded(self, text: str) -> Any:
        try:
            return json.loads(text)
        except ValueError as error:
            raise damaged(self.name, error) from error

    @property
    def saver(self) -> BaseCheckpointSaver[Any]:
        from teamgraph.store.saver import AsyncSaver

        saver = self._session.saver()
        return saver if self.in_memory else AsyncSaver(saver, self.call, self._settle)

    async def call[**P, T](self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run queries in their turn, off the event loop. They finish even if the caller is cancelled."""
        if self.in_memory:
            return function(*args, **kwargs)
        writer = min(self._writers, key=Writer.backlog)
        return await asyncio.wrap_future(writer.submit(partial(function, *args, **kwargs)))

    def soon(self, function: Callable[[], None]) -> None:
        if self._writers:
            self._writers[0].soon(function)

    @asynccontextmanager
    async def hold(self, thread: str) -> AsyncIterator[Database]:
        with self._lines.place(thread) as turn:
            if not turn.done():
                await asyncio.wrap_future(turn)
            held, claim = self._claiming(thread)
            try:
                while not await held.call(claim.take):  # noqa: ASYNC110
                    await asyncio.sleep(_NETWORK_POLL_SECONDS if self.engine.networked else _POLL_SECONDS)
                yield held
            finally:
                await held.call(claim.release)

    @contextmanager
    def hold_if_free(self, thread: str) -> Iterator[Database | None]:
        with self._lines.place(thread) as turn:
            held, claim = self._claiming(thread)
            try:
                yield held if turn.done() and claim.take() else None
            finally:
                claim.release()

    def is_held(self, thread: str) -> bool:
        return thread in self._lines or self.engine.is_held(thread)

    def in_order(self, thread: str) -> Database:
        """With one writer, so that a step's events are on disk before its checkpoint, and messages keep their order."""
        ordered = copy(self)
        ordered._writers = self._writers and [self._writers[hash(thread) % len(self._writers)]]
        return ordered

    def _claiming(self, thread: str) -> tuple[Database, Claim]:
        held = self.in_order(thread)
        held._session = claim = self.engine.claim(thread)
        held.confirm_hold = claim.confirm
        return held, claim

    def _settle(self) -> None:
        """Put a write on the disk, unless a writer made it and so will."""
        if not any(writer.is_here for writer in self._writers):
            self.engine.sync()


_open: dict[Location, Database] = {}
_opening = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open.clear)


@contextmanager
def opened(store: str | os.PathLike[str] | Database, *, create: bool = True) -> Iterator[Database]:
    """Shared by all who use the store now. A file is closed between runs, and a server's connections are kept."""
    if isinstance(store, Database):
        yield store
        return
    location = located(store)
    with _opening:
        if location not in _open:
            _close_unused()
            _open[location] = Database(_engine(location, create))
        database = _open[location]
        database.users += 1
    try:
        yield database
    finally:
        with _opening:
            database.users -= 1
            if not database.users and not database.engine.networked:
                _open.pop(location).close()


def _engine(location: Location, create: bool) -> Engine:
    if isinstance(location, Path):
        return Sqlite(location, create=create)
    from teamgraph.store.postgres.engine import Postgres

    return Postgres(location, create=create)


@atexit.register
def _close_unused() -> None:
    for location in [location for location, database in _open.items() if not database.users]:
        with suppress(StoreError):
            _open.pop(location).close()
