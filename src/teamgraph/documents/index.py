"""The cached full-text index of one file or folder, in SQLite FTS5."""

import hashlib
import json
import math
import os
import sqlite3
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from filelock import FileLock

from teamgraph.documents.passage import Passage
from teamgraph.documents.readers import read_file
from teamgraph.documents.words import VERSIONS, spaced_terms, terms
from teamgraph.errors import UsageError
from teamgraph.folders import cache_folder

# The terms arrive stemmed and spaced, so the "ascii" tokenizer only has to split them.
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT, problem TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, path, location, text, details);
    CREATE INDEX IF NOT EXISTS passages_by_path ON passages (path);
    CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5 (heading, text, content='', tokenize='ascii');
    CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (search, 'row');
"""
_COLUMNS = "path, location, text, details"
_HEADING_WEIGHT = 2.0


class Entry(NamedTuple):
    """A file, read and ready to store."""

    path: str
    problem: str | None
    rows: list[tuple[str, str, str, str, str]]
    """Location, text and details; then the terms of the heading and of the text."""


def prepare(folder: Path, path: str) -> Entry:
    found = read_file(folder, path)
    if isinstance(found, str):
        return Entry(path, found, [])
    rows = []
    for passage in found:
        details = json.dumps([passage.heading, passage.url, passage.blocks])
        rows.append((passage.location, passage.text, details, *_terms(passage)))
    return Entry(path, None, rows)


def _terms(passage: Passage) -> tuple[str, str]:
    name = passage.path.rpartition("/")[2].rpartition(".")[0]
    heading = terms(" ".join(passage.heading))
    heading += [term for term in terms(name) if term not in heading]
    return " ".join(heading), spaced_terms(passage.text)


@cache
def _format() -> bytes:
    """Names all that decides an index's content, so that an upgrade never meets an older one's terms."""
    code = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(code + VERSIONS.encode()).digest()


def _connect(file: Path) -> sqlite3.Connection:
    database = sqlite3.connect(file, timeout=60, check_same_thread=False)
    try:
        database.executescript(_SCHEMA)
    except sqlite3.DatabaseError as error:
        database.close()
        if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        file.unlink()  # It is only a cache.
        return _connect(file)
    return database


class Index:
    """For one thread at a time. Hold `writing` to change it: other processes may share the file."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._folder_url = folder.as_uri().rstrip("/")
        self._weights: dict[str, float] = {}
        self._size: int | None = None
        name = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        try:
            file = cache_folder("documents") / f"{name}-{_format().hex()[:8]}.sqlite"
            self.writing = FileLock(file.with_name(f"{name}.lock"))
            with self.writing:
                for outdated in file.parent.glob(f"{name}-*"):
                    if not outdated.name.startswith(file.name):
                        with suppress(OSError):
                            outdated.unlink()
                self._database = _connect(file)
        except (OSError, sqlite3.Error) as error:
            raise UsageError(
                f"The index cannot be kept ({error}). Set TEAMGRAPH_CACHE to a folder that you can write to."
            ) from error
        weakref.finalize(self, self._database.close)

    def stamps(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT path, stamp FROM files"))

    def problems(self) -> dict[str, str]:
        return dict(self._database.execute("SELECT path, problem FROM files WHERE problem IS NOT NULL"))

    def size(self) -> int:
        """How many passages there are."""
        if self._size is None:
            self._size = int(self._database.execute("SELECT count(*) FROM passages").fetchone()[0])
        return self._size

    def forget_statistics(self) -> None:
        self._weights, self._size = {}, None

    def store(self, entries: Iterable[Entry], stamps: dict[str, str]) -> None:
        """All or nothing, so that an interrupted run leaves a sound index and keeps its earlier batches."""
        with self._database as database:
            passages, searchable = [], []
            (last,) = database.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
            for path, problem, rows in entries:
                self._delete(path)
                database.execute("INSERT INTO files VALUES (?, ?, ?)", (path, stamps[path], problem))
                for row in rows:
                    last += 1
                    passages.append((last, path, *row[:3]))
                    searchable.append((last, *row[3:]))
            database.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", passages)
            database.executemany("INSERT INTO search (rowid, heading, text) VALUES (?, ?, ?)", searchable)

    def remove(self, paths: Iterable[str]) -> None:
        with self._database:
            for path in paths:
                self._delete(path)

    def _delete(self, path: str) -> None:
        database = self._database
        if database.execute("DELETE FROM files WHERE path = ?", (path,)).rowcount:
            # The index keeps no copy of the terms, which halves its size, so it is told what to forget.
            rows = database.execute(f"SELECT id, {_COLUMNS} FROM passages WHERE path = ?", (path,)).fetchall()
            database.executemany(
                "INSERT INTO search (search, rowid, heading, text) VALUES ('delete', ?, ?, ?)",
                [(number, *_terms(self._passage(row))) for number, *row in rows],
            )
            database.execute("DELETE FROM passages WHERE path = ?", (path,))

    def search(self, words: Iterable[str], k: int) -> list[Passage]:
        # A term holds only letters and digits, so in quotation marks it is never FTS5 syntax.
        rows = self._database.execute(
            f"""SELECT {_COLUMNS} FROM passages JOIN (
                    SELECT rowid, bm25(search, {_HEADING_WEIGHT}, 1) AS score FROM search
                    WHERE search MATCH ? ORDER BY score LIMIT ?
                ) AS best ON id = best.rowid ORDER BY score, path, id""",
            (" OR ".join(f'"{word}"' for word in words), k),
        )
        return [self._passage(row) for row in rows]

    def rarity(self, term: str) -> float:
        if term not in self._weights:
            if len(self._weights) > 100_000:
                self._weights.clear()
            (holders,) = self._database.execute(
                "SELECT coalesce(max(doc), 0) FROM vocabulary WHERE term = ?", (term,)
            ).fetchone()
            self._weights[term] = math.log(1 + (self.size() - holders + 0.5) / (holders + 0.5))
        return self._weights[term]

    def passages(self, path: str | None, limit: int | None) -> list[Passage]:
        where = "" if path is None else "WHERE path = :path"
        rows = self._database.execute(
            f"SELECT {_COLUMNS} FROM passages {where} ORDER BY path, id LIMIT :n",
            {"path": path, "n": -1 if limit is None else limit},
        )
        return [self._passage(row) for row in rows]

    def _passage(self, row: Iterable[Any]) -> Passage:
        path, location, text, details = row
        heading, anchor, blocks = json.loads(details)
        url = f"{self._folder_url}/{quote(path)}" + (f"#{quote(anchor, safe='=')}" if anchor else "")
        return Passage(path, location, text, tuple(heading), url, tuple(map(tuple, blocks)))
