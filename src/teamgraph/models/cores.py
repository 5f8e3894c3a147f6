"""How the small models use the processor: each text on one core, and several texts at once."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

# Beyond this, the threads mostly wait for the interpreter.
_MOST_CORES = 4
_guard = threading.Lock()
_limit = ExitStack()
_users = 0
_controller = cache(ThreadpoolController)


@contextmanager
def one_core() -> Iterator[None]:
    """BLAS's threads spin as they wait for one another, which is many times slower on a machine with other work.

    The setting is the whole process's, so it is put back when the last user leaves.
    """
    global _users
    with _guard:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _guard:
            _users -= 1
            if not _users:
                _limit.close()


def judged[T](judge: Callable[[T], float], texts: Sequence[T]) -> dict[T, float]:
    # The first may download a model, and Python waits for a pool's threads even after Ctrl-C.
    first = list(map(judge, texts[:1]))
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MOST_CORES)) as pool:
        return dict(zip(texts, [*first, *pool.map(judge, texts[1:])], strict=True))
