"""The store's tables, in SQL that SQLite and PostgreSQL both accept."""

# Entry n takes a store from format n to format n + 1. Released entries never change.
MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE teamgraph_format (version INTEGER NOT NULL)",
        "INSERT INTO teamgraph_format VALUES (0)",
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            thread TEXT NOT NULL,
            position INTEGER,
            team TEXT NOT NULL,
            task TEXT NOT NULL,
            status TEXT NOT NULL,
            reason TEXT,
            cancel INTEGER NOT NULL DEFAULT 0,
            created DOUBLE PRECISION NOT NULL,
            setup TEXT NOT NULL,
            outcome TEXT,
            turn TEXT,
            owner TEXT,
            request_key TEXT,
            digest TEXT
        )""",
        "CREATE UNIQUE INDEX runs_by_thread ON runs (thread, position)",
        "CREATE INDEX runs_by_age ON runs (created)",
        "CREATE INDEX runs_by_owner ON runs (owner, created) WHERE owner IS NOT NULL",
        "CREATE UNIQUE INDEX runs_by_key ON runs (owner, request_key) WHERE request_key IS NOT NULL",
        "CREATE INDEX runs_by_digest ON runs (owner, digest) WHERE digest IS NOT NULL",
        "CREATE TABLE orders (run TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, name))",
        """CREATE TABLE events (
            run TEXT NOT NULL,
            seq INTEGER NOT NULL,
            body TEXT NOT NULL,
            PRIMARY KEY (run, seq)
        )""",
        "CREATE TABLE thread_states (thread TEXT PRIMARY KEY, updates TEXT NOT NULL)",
    ],
]
