"""Indexing, reopening and searching, beside bare SQLite FTS5 on the same text.

python -m benchmarks.indexing --files 1000 10000

The files are generated Markdown of 10 kB each, with words as unevenly common as in real prose.
Bare FTS5 gets one row for each paragraph, and stems with its own tokenizer. Needs Linux or macOS.
"""

import argparse
import multiprocessing
import os
import random
import resource
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from itertools import accumulate
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from teamgraph.documents import Documents

FILE_SIZE = 10_000


def generate(folder: Path, files: int) -> list[str]:
    """Write the files, and return queries about them."""
    chance = random.Random(0)
    words = ["".join(chance.choices(ascii_lowercase, k=chance.randint(3, 9))) for _ in range(50_000)]
    draw = partial(chance.choices, words, cum_weights=list(accumulate(1 / n for n in range(1, 50_001))))
    for number in range(files):
        blocks: list[str] = []
        while sum(map(len, blocks)) < FILE_SIZE - 200:
            if len(blocks) % 5 == 0:
                blocks.append("## " + " ".join(draw(k=3)))
            blocks.append(" ".join(" ".join(draw(k=15)).capitalize() + "." for _ in range(4)))
        file = folder / str(number // 100) / f"{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n\n".join(blocks))
    return [" ".join(draw(k=6)) for _ in range(50)]


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def timed_index(action: Callable[[], object]) -> dict[str, float]:
    """Processor time, with that of any workers, is what still compares on a busy machine."""
    before = sum(os.times()[:4])
    return {"index": seconds(action), "cpu": sum(os.times()[:4]) - before}


def bare(folder: Path, queries: list[str]) -> dict[str, float]:
    with closing(sqlite3.connect(folder.with_name("bare.sqlite"))) as database:

        def index() -> None:
            database.execute("CREATE VIRTUAL TABLE search USING fts5 (text, tokenize='porter unicode61')")
            rows = ((text,) for file in folder.rglob("*.md") for text in file.read_text().split("\n\n"))
            with database:
                database.executemany("INSERT INTO search VALUES (?)", rows)

        def search(query: str) -> None:
            match = " OR ".join(f'"{word}"' for word in query.split())
            database.execute("SELECT text FROM search(?) ORDER BY rank LIMIT 5", (match,)).fetchall()

        return {**timed_index(index), "search": _median(search, queries)}


def ours(folder: Path, queries: list[str]) -> dict[str, float]:
    os.environ["TEAMGRAPH_CACHE"] = str(folder.with_name("cache"))
    return {
        **timed_index(lambda: Documents(folder)),
        "reopen": seconds(lambda: Documents(folder)),
        "search": _median(Documents(folder).search, queries),
        "memory": _peak_megabytes(resource.RUSAGE_SELF),
        "worker": _peak_megabytes(resource.RUSAGE_CHILDREN),
    }


def _median(search: Callable[[str], object], queries: list[str]) -> float:
    return statistics.median(seconds(partial(search, query)) for query in queries)


def _peak_megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def compare(files: int) -> str:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "documents")
        queries = generate(folder, files)
        base = bare(folder, queries)
        # A fresh process, so that its peak memory and its caches belong to this size alone.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            own = process.submit(ours, folder, queries).result()
    return (
        f"| {files:,} | {own['index']:.1f} s | {base['index']:.1f} s | {own['index'] / base['index']:.1f} "
        f"| {own['cpu']:.1f} s | {base['cpu']:.1f} s "
        f"| {own['reopen'] * 1000:.0f} ms | {own['search'] * 1000:.1f} ms | {base['search'] * 1000:.1f} ms "
        f"| {own['memory']:.0f} MB | {own['worker']:.0f} MB |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", nargs="+", type=int, default=[1000, 10_000])
    sizes = parser.parse_args().files
    print("| Files | Index | Bare | Ratio | CPU | Bare | Reopen | Search | Bare | Peak memory | Each worker |")
    print("|---" * 11 + "|")
    for size in sizes:
        print(compare(size), flush=True)
