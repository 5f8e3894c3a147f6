"""Runs the async core for sync callers, also where an event loop is already running, as in a notebook."""

import asyncio
import os
import queue
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import aclosing, contextmanager, suppress
from contextvars import copy_context
from typing import Any

# One lasting loop, since model clients keep connections that belong to the loop that opened them.
_shared: list[asyncio.AbstractEventLoop] = []
_starting = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.clear)


def _new_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    # Sync models and tools wait in these threads, and the default of a few per core would queue parallel steps.
    loop.set_default_executor(ThreadPoolExecutor(256, "teamgraph-tool"))

    def serve() -> None:
        while not loop.is_closed():
            # asyncio lets these out of any task, such as an async tool, and every waiting run would then hang.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()
                loop.close()

    threading.Thread(target=serve, name="teamgraph", daemon=True).start()
    return loop


def shared_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        if not _shared:
            _shared.append(_new_loop())
        return _shared[0]


@contextmanager
def _loop() -> Iterator[asyncio.AbstractEventLoop]:
    if threading.current_thread().name != "teamgraph":
        yield shared_loop()
        return
    # An async tool made a sync call, and so blocks the shared loop.
    spare = _new_loop()
    try:
        yield spare
    finally:
        spare.call_soon_threadsafe(spare.stop)


@contextmanager
def _started[T](coroutine: Coroutine[Any, Any, T]) -> Iterator[Future[T]]:
    """Leaving early, as Ctrl-C does, cancels the work and waits until it has been put away."""
    outcome: Future[T] = Future()
    tasks: list[asyncio.Task[T]] = []
    context = copy_context()

    def report(task: asyncio.Task[T]) -> None:
        if error := asyncio.CancelledError() if task.cancelled() else task.exception():
            outcome.set_exception(error)
        else:
            outcome.set_result(task.result())

    def start() -> None:
        tasks.append(loop.create_task(coroutine, context=context))
        tasks[0].add_done_callback(report)

    with _loop() as loop:
        loop.call_soon_threadsafe(start)
        try:
            yield outcome
        finally:
            if not outcome.done():
                loop.call_soon_threadsafe(lambda: tasks[0].cancel())
                wait([outcome], timeout=30)


def wait_for[T](coroutine: Coroutine[Any, Any, T]) -> T:
    with _started(coroutine) as outcome:
        # Windows delivers Ctrl-C only between waits.
        while not wait([outcome], timeout=0.2).done:
            pass
        return outcome.result()


def iterate[T](make: Callable[[], AsyncGenerator[T]]) -> Generator[T]:
    items: queue.SimpleQueue[tuple[T] | None] = queue.SimpleQueue()

    async def pump() -> None:
        async with aclosing(make()) as source:
            async for item in source:
                items.put((item,))

    with _started(pump()) as outcome:
        outcome.add_done_callback(lambda _: items.put(None))
        while True:
            try:
                item = items.get(timeout=0.2)
            except queue.Empty:
                continue
            if item is None:
                outcome.result()
                return
            yield item[0]


def is_running_here(loop: asyncio.AbstractEventLoop) -> bool:
    try:
        return asyncio.get_running_loop() is loop
    except RuntimeError:
        return False


def soon_on(loop: asyncio.AbstractEventLoop, function: Callable[..., object], *args: Any) -> None:
    """From any thread, in order. Does nothing once the loop is closed, since a tool's thread can outlive it."""
    with suppress(RuntimeError):
        # The thread-safe way writes to a socket, which adds up over a stream's pieces.
        (loop.call_soon if is_running_here(loop) else loop.call_soon_threadsafe)(function, *args)


async def in_thread[T](function: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    """Run a user's sync code. Unlike a pool's thread, one that hangs delays neither other work nor exit."""
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def work() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except (StopIteration, SystemExit) as error:  # These would hang or stop the event loop.
            outcome.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=copy_context().run, args=(work,), name="teamgraph-tool", daemon=True).start()
    return await asyncio.wrap_future(outcome)
