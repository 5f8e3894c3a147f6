"""Within a process, a thread's runs take their turns in the order of their coming."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress


class Lines:
    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._lines: dict[str, deque[Future[None]]] = {}

    def __contains__(self, thread: str) -> bool:
        return thread in self._lines

    @contextmanager
    def place(self, thread: str) -> Iterator[Future[None]]:
        """The future is done once all who came earlier have left. Safe from any event loop."""
        turn: Future[None] = Future()
        with self._guard:
            line = self._lines.setdefault(thread, deque())
            line.append(turn)
            if len(line) == 1:
                turn.set_result(None)
        try:
            yield turn
        finally:
            with self._guard:
                line.remove(turn)
                if line:
                    # The first in line may have its turn already, or have just given up.
                    with suppress(InvalidStateError):
                        line[0].set_result(None)
                else:
                    del self._lines[thread]
