"""What differs between SQLite and PostgreSQL. The tables and the queries on them do not."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

Json = dict[str, Any]
Statement = tuple[str, Sequence[Sequence[Any]]]
"""SQL with `?` for its values, and the values for each time that it is run."""


class Session(Protocol):
    """A way to write to a store."""

    def write(self, statements: Sequence[Statement]) -> None:
        """All or nothing. It may be repeated after a lost connection."""

    def saver(self) -> BaseCheckpointSaver[Any]: ...


class Claim(Session, Protocol):
    """One holder's claim on a thread. Its writes fail once the thread has passed to another."""

    def take(self) -> bool:
        """Whether the thread was free."""

    def confirm(self) -> None:
        """Raise if the thread has passed to another. It is quick unless this process has been silent."""

    def release(self) -> None:
        """Does nothing if it was not taken."""


class Engine(Session, Protocol):
    name: str
    """For messages, so it has no password. It is empty in memory."""
    lanes: int
    """How many queries can usefully run at once."""
    networked: bool
    """Whether other processes hear what is announced."""

    def rows(self, query: str, values: Sequence[Any]) -> list[Any]: ...

    def claim(self, thread: str) -> Claim: ...

    def is_held(self, thread: str) -> bool: ...

    def sync(self) -> None:
        """Put what was committed on the disk."""

    def scrub(self) -> None:
        """Overwrite what was deleted, as far as the database can."""

    def announce(self, news: Json) -> None:
        """Tell the listeners soon. News may be lost."""

    def listening(self, hear: Callable[[list[Json]], None]) -> AbstractContextManager[object]:
        """`hear` is called on another thread."""

    def close(self) -> None: ...
