"""A store in PostgreSQL, which many machines can share."""

from teamgraph.lazy import require_extra

require_extra("postgres", "A PostgreSQL store", "psycopg", "psycopg_pool")
