"""Holding a thread by a lease. A lock would stay with a frozen process, and be lost in a restart of the server."""

import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from psycopg import Connection

from teamgraph.errors import StoreError, StoreLost
from teamgraph.store.postgres.connections import Connections

LEASE_SECONDS = 8
_RENEWAL_SECONDS = 1.5
_LOST = f"This process was silent for over {LEASE_SECONDS} s, and another has taken over its thread."
# By the server's clock. Nobody can renew while it is down, so after a restart each lease starts afresh.
_NOW = "extract(epoch FROM clock_timestamp())"
_LAPSED = f"greatest(renewed, extract(epoch FROM pg_postmaster_start_time())) < {_NOW} - {LEASE_SECONDS}"
_TAKE = f"""
    INSERT INTO leases VALUES (%(thread)s, %(process)s, %(token)s, {_NOW}) ON CONFLICT (thread) DO NOTHING
"""
_RENEW = f"UPDATE leases SET renewed = {_NOW} WHERE thread = ANY(%s) AND token = ANY(%s) RETURNING token"
_HOLDER = f"SELECT token, process, {_LAPSED} FROM leases WHERE thread = %(thread)s"
_END_TRANSACTIONS = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name = %s AND xact_start IS NOT NULL AND usename = current_user AND pid <> pg_backend_pid()
"""
# This lock lets the lease be renewed, and keeps it from being removed, until the write has committed.
_FENCE = "SELECT 1 FROM leases WHERE thread = %(thread)s AND token = %(token)s FOR KEY SHARE"


class Leases:
    """Renews this process's leases, from a thread that no blocked event loop holds up."""

    def __init__(self, connections: Connections) -> None:
        self.connections = connections
        self.held: set[Lease] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._keep_renewing, name="teamgraph-leases", daemon=True).start()

    def is_held(self, thread: str) -> bool:
        found = self.connections.run(lambda connection: connection.execute(_HOLDER, {"thread": thread}).fetchone())
        return bool(found and not found[2])

    def close(self) -> None:
        self._closed.set()

    def renew(self) -> None:
        held, began = self.held.copy(), time.time()
        values = [lease.thread for lease in held], [lease.token for lease in held]
        renewed = set(self.connections.run(lambda connection: connection.execute(_RENEW, values).fetchall()))
        for lease in held:
            lease.lost = (lease.token,) not in renewed
            lease.safe_until = began + LEASE_SECONDS

    def _keep_renewing(self) -> None:
        while not self._closed.wait(_RENEWAL_SECONDS):
            with suppress(StoreError):
                if self.held:
                    self.renew()


class Lease:
    def __init__(self, leases: Leases, thread: str) -> None:
        self.thread, self.token = thread, secrets.token_hex(8)
        self.lost, self.safe_until = False, 0.0
        self._leases, self._connections = leases, leases.connections
        self._values = {"thread": thread, "token": self.token, "process": self._connections.process}

    def take(self) -> bool:
        self.safe_until = time.time() + LEASE_SECONDS
        if taken := self._connections.run(self._take):
            self._leases.held.add(self)
        return taken

    def confirm(self) -> None:
        if time.time() > self.safe_until:
            self._leases.renew()
        if self.lost:
            raise StoreLost(_LOST)

    def release(self) -> None:
        if self in self._leases.held:
            self._leases.held.remove(self)
            delete = "DELETE FROM leases WHERE thread = %(thread)s AND token = %(token)s"
            with suppress(StoreError):  # Then it lapses.
                self._connections.run(lambda connection: connection.execute(delete, self._values))

    def fenced[T](self, write: Callable[[Connection[Any]], T]) -> T:
        """Write in a transaction that commits only if the thread is still ours."""

        def transact(connection: Connection[Any]) -> T:
            with connection.transaction():
                if not connection.execute(_FENCE, self._values).fetchall():
                    raise StoreLost(_LOST)
                return write(connection)

        return self._connections.run(transact)

    def _take(self, connection: Connection[Any]) -> bool:
        while not connection.execute(_TAKE, self._values).rowcount:
            for token, process, lapsed in connection.execute(_HOLDER, self._values).fetchall():
                # It is ours if the connection broke just as it was taken.
                if token == self.token or not lapsed:
                    return bool(token == self.token)
                # A holder that was frozen in a write still has the row locked.
                connection.execute(_END_TRANSACTIONS, (process,))
                connection.execute(f"DELETE FROM leases WHERE thread = %(thread)s AND {_LAPSED}", self._values)
        return True
