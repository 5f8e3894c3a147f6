"""Looking at a store's files from outside."""

import sqlite3
from contextlib import closing


def sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def contents(folder):
    """Every file and folder below it, with the files' bytes."""
    return {path: path.read_bytes() if path.is_file() else b"" for path in folder.rglob("*")}


def holds(folder, text):
    return any(text.encode() in data for data in contents(folder).values())
