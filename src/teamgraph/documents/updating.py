"""Bringing an index up to date with its folder."""

import multiprocessing
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from teamgraph.documents.index import Entry, Index, prepare
from teamgraph.documents.listing import Listing

_BATCH_FILES = 200
_BATCH_BYTES = 2_000_000
# With less to read than this, starting processes costs more than it saves and a progress bar only flickers.
_LARGE_JOB_BYTES = 8_000_000
_MAX_WORKERS = 4


def update(index: Index, folder: Path, listing: Listing) -> None:
    with index.writing:
        stored = index.stamps()
        index.forget_statistics()
        index.remove(stored.keys() - listing.stamps.keys())
        changed = {
            path: listing.sizes[path]
            for path, stamp in listing.stamps.items()
            if not stamp or stamp != stored.get(path)
        }
        if sum(changed.values()) < _LARGE_JOB_BYTES:
            for batch in _batches(changed):
                index.store(_prepare_all(folder, batch), listing.stamps)
            return
        from teamgraph.terminal import progress_bar

        with progress_bar(f"Indexing {len(changed):,} files", len(changed)) as advance:
            for entries in _in_parallel(folder, _batches(changed)):
                index.store(entries, listing.stamps)
                advance(len(entries))


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for path in sorted(sizes):
        batch.append(path)
        size += sizes[path]
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _prepare_all(folder: Path, paths: list[str]) -> list[Entry]:
    return [prepare(folder, path) for path in paths]


def _in_parallel(folder: Path, batches: Iterator[list[str]]) -> Iterator[list[Entry]]:
    if multiprocessing.current_process().daemon:  # Such a process may not have children.
        yield from (_prepare_all(folder, batch) for batch in batches)
        return
    # Unlike the standard pool, loky does not run the user's script again in each worker.
    from loky import ProcessPoolExecutor, cpu_count  # type: ignore[import-untyped]

    workers = min(cpu_count(), _MAX_WORKERS)
    with ProcessPoolExecutor(workers) as pool:
        # Readers stay only a little ahead of the writer, so that memory does not grow with the folder.
        waiting = deque(pool.submit(_prepare_all, folder, batch) for batch in islice(batches, 2 * workers))
        while waiting:
            entries = waiting.popleft().result()
            waiting.extend(pool.submit(_prepare_all, folder, batch) for batch in islice(batches, 1))
            yield entries
