"""Bringing an index up to date with its folder."""

from pathlib import Path

from teamgraph.documents.index import Index, prepare
from teamgraph.documents.listing import Listing


def update(index: Index, folder: Path, listing: Listing) -> None:
    with index.writing:
        stored = index.stamps()
        index.forget_statistics()
        index.remove(stored.keys() - listing.stamps.keys())
        changed = sorted(
            path for path, stamp in listing.stamps.items() if not stamp or stamp != stored.get(path)
        )
        for start in range(0, len(changed), 100):
            index.store([prepare(folder, path) for path in changed[start : start + 100]], listing.stamps)
