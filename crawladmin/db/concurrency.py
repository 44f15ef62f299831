"""How writers keep out of each other's way on PostgreSQL. On SQLite there is only ever one.

A transaction takes its locks in this order, so that none can deadlock:

1. its shift's row, or the installation's;
2. a crawl's row, which guards all else that belongs to the crawl (several crawls: by rising id);
3. the advisory lock for adding hosts.

A host's row is written by the shift that leases it. Any other write to a host, and any write to a queue
without its crawl's lock, skips rows that are locked.
"""

from enum import IntEnum

from django.conf import settings
from django.db import InterfaceError, InternalError, OperationalError, connection

from crawladmin.db import sql

# The database is busy, full, restarting or out of reach, or it ended our session.
OUTAGES = (OperationalError, InterfaceError, InternalError)
_LIMIT_EXCEEDED = "54"
_LOCK_SPACE = 0x63726177  # keeps our advisory locks apart from those of other programs


class LeaseLost(Exception):
    pass


class AdvisoryLock(IntEnum):
    MIGRATE = 1
    ADD_HOSTS = 2
    INDEX_OWNER = 3


def is_shared() -> bool:
    return connection.vendor == "postgresql"


def is_outage(error: BaseException) -> bool:
    """PostgreSQL reports a value too long for its index in the same way, and that never passes."""
    state = getattr(error.__cause__, "sqlstate", None) or ""
    return isinstance(error, OUTAGES) and not state.startswith(_LIMIT_EXCEEDED)


def acquire(lock: AdvisoryLock) -> None:
    """Takes the advisory lock, and holds it until the transaction ends."""
    if is_shared():
        sql.run("SELECT pg_advisory_xact_lock(%s, %s)", _LOCK_SPACE, lock.value)


def lock_crawl(crawl_id: int) -> None:
    """Locks a crawl's row until the transaction ends. It is SQL, since this package knows no model."""
    if is_shared():
        sql.run("SELECT 1 FROM crawls_crawl WHERE id = %s FOR NO KEY UPDATE", crawl_id)


def unless_locked(table: str) -> str:
    """Returns the clause by which a SELECT locks the table's rows, and skips those already locked."""
    return f" FOR NO KEY UPDATE OF {table} SKIP LOCKED" if is_shared() else ""


def cut_off_frozen_shifts() -> int:
    """Ends the transactions of fetch workers that have been silent for a whole lease, to free their locks.

    The server's own timeout for idle transactions misses a worker that froze in the middle of a statement.
    """
    if not is_shared():
        return 0
    return sql.run(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE datname = current_database() AND usename = current_user AND application_name LIKE %s "
        "AND xact_start IS NOT NULL AND wait_event_type = 'Client' "
        "AND state_change < clock_timestamp() - make_interval(secs => %s)",
        *("crawladmin fetch-%", settings.LEASE_SECONDS),
    )
