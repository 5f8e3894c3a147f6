"""Looking at a store from outside."""

import os
import sqlite3
from contextlib import closing

import psycopg


def is_postgres(store):
    return os.fspath(store).startswith("postgresql://")


def sql(store, statement, *values):
    if not is_postgres(store):
        with closing(sqlite3.connect(store)) as connection, connection:
            return connection.execute(statement, values).fetchall()
    url, _, schema = os.fspath(store).partition("?schema=")
    with psycopg.connect(url, options=f"-csearch_path={schema}") as connection:
        cursor = connection.execute(statement.replace("?", "%s"), values or None)
        return cursor.fetchall() if cursor.description else []


def contents(folder):
    """Every file and folder below it, with the files' bytes."""
    return {path: path.read_bytes() if path.is_file() else b"" for path in folder.rglob("*")}


def everything_in(store):
    """The bytes of its folder's files, or of its tables' cells."""
    if not is_postgres(store):
        return list(contents(store.location.parent).values())
    tables = sql(store, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1")
    cells = (cell for (table,) in tables for row in sql(store, f"SELECT * FROM {table}") for cell in row)
    return [cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells]


def holds(store, text):
    return any(text.encode() in data for data in everything_in(store))
